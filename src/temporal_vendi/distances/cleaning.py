"""What a log holds that is not behaviour: repeated rows, a held last state and wild values."""

from dataclasses import dataclass

import numpy as np

from temporal_vendi.core.checks import listed
from temporal_vendi.core.episodes import Episodes

_WILD = 10  # times as far from the middle as most episodes ever get
_MOST_SPIKES = 2  # wild states in an episode that is otherwise sound
_CREEP = 2.5  # a move of at most this many rounding units
_CHUNK = 65_536


@dataclass(frozen=True, eq=False)
class Reach:
    """middle, usual: (d,) a robust centre, and how far from it most episodes get.

    farthest: (N, d) how far each episode gets.
    """

    middle: np.ndarray
    usual: np.ndarray
    farthest: np.ndarray


def reach(episodes: Episodes) -> Reach:
    starts = episodes.offsets[:-1]
    low = np.minimum.reduceat(episodes.states, starts).astype(np.float64)
    high = np.maximum.reduceat(episodes.states, starts).astype(np.float64)
    middle = np.median((low + high) / 2, axis=0)
    farthest = np.maximum(high - middle, middle - low)
    return Reach(middle, np.quantile(farthest, 0.75, axis=0, method="lower"), farthest)


def without_spikes(episodes: Episodes) -> tuple[Episodes, list[str]]:
    """Each lone wild state replaced by its neighbour, and warnings that name the episodes."""
    if episodes.states.ndim == 1:
        return episodes, []
    found = reach(episodes)
    # A dimension that is idle in most episodes, such as a contact force, may still move in some.
    limit = np.maximum(_WILD * found.usual, found.usual.max())
    wild = np.flatnonzero((found.farthest > limit).any(axis=1) & (limit > 0).all())
    if not len(wild):
        return episodes, []
    episodes, spikes, diverged = episodes.with_states(episodes.states.copy()), [], []
    for number in wild.tolist():
        episode = episodes[number]
        beyond = (np.abs(episode - found.middle) > limit).any(axis=1)
        steps, sound = np.flatnonzero(beyond), np.flatnonzero(~beyond)
        if len(steps) > _MOST_SPIKES or len(steps) >= len(sound):
            diverged.append(episodes.name(number))
        else:
            spikes.append(f"{episodes.name(number)} (step {steps[0]})")
            episode[steps] = episode[sound[np.maximum(np.searchsorted(sound, steps) - 1, 0)]]
    warnings = []
    if spikes:
        warnings.append(
            f"a wild value in {listed(spikes)} was replaced by the state next to it: check the "
            "log there"
        )
    if diverged:
        warnings.append(
            f"{listed(diverged)} went over {_WILD} times as far as most episodes do: leave out "
            "any that diverged, as they count as behaviour"
        )
    return episodes, warnings


def without_repeats(episodes: Episodes) -> Episodes:
    """The episodes less the rows that only repeat the one before.

    A repeat stays after a move of a rounding unit or two, since slow motion looks like that once
    it is rounded, and so does waiting on a grid. A grid episode's last state is kept only once.
    """
    states = episodes.states.reshape(len(episodes.states), -1)
    new = np.ones(len(states), bool)
    new[1:] = (states[1:] != states[:-1]).any(axis=1)
    new[episodes.offsets[:-1]] = True
    if new.all():
        return episodes
    arrivals = np.flatnonzero(new)
    first = np.isin(arrivals, episodes.offsets)
    crept = ~first if episodes.states.ndim == 1 else _crept(states, arrivals, first)
    on_grid = np.array_equal(crept, ~first)
    crept[:-1] |= first[:-1] & crept[1:]  # a start is judged by the move away from it
    if on_grid:
        crept &= ~np.append(first[1:], True)
    kept = new | crept[np.cumsum(new) - 1]
    return Episodes(episodes.states[kept], np.append(0, np.cumsum(kept))[episodes.offsets])


def _crept(states: np.ndarray, arrivals: np.ndarray, first: np.ndarray) -> np.ndarray:
    """For each arrival, whether the move to it was as small as moves get in every dimension."""
    moved = arrivals[~first]
    parts = np.array_split(moved, 1 + len(moved) // _CHUNK)

    def sizes(part: np.ndarray) -> np.ndarray:
        return np.abs(states[part] - states[part - 1]).astype(np.float64)

    units = np.min([s.min(axis=0, where=s > 0, initial=np.inf) for s in map(sizes, parts)], axis=0)
    crept = np.zeros(len(arrivals), bool)
    crept[~first] = np.concatenate([(sizes(part) <= _CREEP * units).all(axis=1) for part in parts])
    return crept
