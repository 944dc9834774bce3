"""The Sakoe-Chiba band: a cell is allowed when |i - j| <= floor(band * max(T, T'))."""

import numpy as np


def half_widths(lengths: np.ndarray, band: float | None) -> np.ndarray:
    """The band's half-width for a pair whose longer episode has each of these lengths."""
    # Without the 1e-9, 0.29 * 100 would round down to 28.
    return np.floor((1.0 if band is None else band) * lengths + 1e-9).astype(np.int64)


def lost_share(lengths: np.ndarray, band: float | None) -> float:
    """The share of pairs whose lengths differ by more than the band, which have no alignment."""
    lengths = np.sort(lengths)
    lost = np.searchsorted(lengths, lengths - half_widths(lengths, band)).sum()
    return float(lost / max(1, len(lengths) * (len(lengths) - 1) // 2))
