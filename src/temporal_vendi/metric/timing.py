"""Routes without their pace: each episode resampled evenly along the distance that it covers."""

import numpy as np

from temporal_vendi.core.episodes import Episodes
from temporal_vendi.distances.base import Distance, encode_episodes, symmetrised

TIMINGS = ("keep", "ignore")
_CHUNK = 64  # moves that are measured at once
_STRIDES = 16  # windows to an episode
_PACE_FACTOR = 1.25  # by which pace must raise a score to be worth a warning
_MANY_LOST = 0.01  # of the pairs; the score moves by about as much


def at_even_pace(episodes: Episodes, distance: Distance, length: int) -> Episodes:
    """Every episode at this length, made of its own states."""
    encoded = encode_episodes(episodes, distance)
    picks = [
        start + _even_picks(codes, distance, length)
        for start, codes in zip(episodes.offsets[:-1], encoded, strict=True)
    ]
    return Episodes(episodes.states[np.concatenate(picks)], np.arange(len(episodes) + 1) * length)


def _even_picks(codes: np.ndarray, distance: Distance, length: int) -> np.ndarray:
    moved = (codes[1:] != codes[:-1]).reshape(len(codes) - 1, codes[0].size).any(axis=1)
    arrivals = np.flatnonzero(np.concatenate([[True], moved]))
    if len(arrivals) == 1:
        return np.zeros(length, np.int64)
    progress = np.concatenate([[0], np.cumsum(_progress(codes[arrivals], distance))])
    return arrivals[
        np.searchsorted((progress[1:] + progress[:-1]) / 2, np.linspace(0, progress[-1], length))
    ]


def _progress(codes: np.ndarray, distance: Distance) -> np.ndarray:
    """(T - 1,) the ground that each move covers.

    Jitter on the spot adds path length without covering ground, so each move is measured as its
    share of the distance across a window around it.
    """
    reach = min(_CHUNK, len(codes) // (2 * _STRIDES))
    moves = np.arange(len(codes) - 1)
    tails, heads = np.maximum(moves - reach, 0), np.minimum(moves + 1 + reach, len(codes) - 1)
    spans = np.concatenate(
        [
            symmetrised(
                distance, codes[tails[k : k + _CHUNK]], codes[heads[k : k + _CHUNK]]
            ).diagonal()
            for k in range(0, len(moves), _CHUNK)
        ]
    )
    if np.isinf(spans).any():
        raise ValueError('timing="ignore" needs a finite distance between an episode\'s states')
    return spans / (heads - tails)


def pace_notes(lost: float, keep: float, ignore: float) -> tuple[list[str], list[str]]:
    """Warnings and details, from the share of pairs with no alignment and the two scores."""
    found = []
    if lost:
        found.append(
            f"{100 * lost:.3g}% of episode pairs differ in length by more than the band, so they "
            "have no alignment and count as wholly different"
        )
    if keep >= _PACE_FACTOR * ignore:
        found.append(f"pace drives the score: it is {keep:.2f}, and {ignore:.2f} for routes alone")
    elif lost < _MANY_LOST:
        return [], found
    return ["; ".join(found) + '. If pace is not behaviour, set timing to "ignore"'], []
