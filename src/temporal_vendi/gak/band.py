"""The Sakoe-Chiba band: a cell is allowed when |i - j| <= floor(band * max(T, T'))."""

import numpy as np


def half_widths(lengths: np.ndarray, band: float | None) -> np.ndarray:
    """Find how far the band lets an alignment stray from the diagonal.

    Args:
        lengths: For each pair, the number of states in its longer episode.
        band: As in `score`.

    Returns:
        The largest |i - j| that is allowed, in the shape of `lengths`.
    """
    # Without the 1e-9, 0.29 * 100 would round down to 28.
    return np.floor((1.0 if band is None else band) * lengths + 1e-9).astype(np.int64)


def lost_share(lengths: np.ndarray, band: float | None) -> float:
    """Find how many pairs differ in length by more than the band, and so have no alignment.

    Args:
        lengths: (N,) the number of states in each episode.
        band: As in `score`.

    Returns:
        Their share of all pairs.
    """
    lengths = np.sort(lengths)
    lost = np.searchsorted(lengths, lengths - half_widths(lengths, band)).sum()
    return float(lost / max(1, len(lengths) * (len(lengths) - 1) // 2))
