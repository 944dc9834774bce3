"""From episodes to modes, and how sure they are."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from temporal_vendi.analysis.modes.plans import describe_plans
from temporal_vendi.analysis.modes.views import Description, describe_motion
from temporal_vendi.core.clustering import nearest
from temporal_vendi.core.episodes import Episodes

_SAMPLE = 256, 768  # a quarter of the episodes, within these bounds, are compared pair by pair
_STRAYS = 32  # more of them in each view, for behaviours too rare to be in the sample
_REDRAWS = 12
_LEFT_OUT = 0.1  # of the sample, in a redraw
_STRICTNESS = 1.2  # redraws ask for up to this factor more or less separation


@dataclass(frozen=True, eq=False)
class Mode:
    """One behaviour: a group of episodes that is clearly apart from the others.

    Attributes:
        share: Its share of all the episodes, or of their weights.
        representative: The index of the episode that is most like the group's others.
        episodes: The indices of all its episodes.
        stability: From 0 to 1, how much of the mode is found again when episodes are left out and
            the test is made stricter or looser.
        mean_return: That of its episodes, if they record one.
        success_rate: The share of its episodes that succeeded, if they record that.
        group: The group that it is in, if `score` was given groups.
    """

    share: float
    representative: int
    episodes: np.ndarray = field(repr=False)
    stability: float = float("nan")
    mean_return: float | None = None
    success_rate: float | None = None
    group: Any = None


def _effective_count(labels: np.ndarray) -> float:
    return float(len(labels) ** 2 / np.square(np.bincount(labels)).sum())


class Grouping:
    """The modes of N episodes.

    labels: (N,) each episode's mode, from the largest. cyclic: bool, whether each mode is a gait.
    """

    @classmethod
    def of_points(
        cls, points: Episodes, seed: int, positions: int | None = None, walking: bool = False
    ) -> Self:
        """`positions` and `walking` are as in `Chart`. By default a path has every coordinate."""
        width = positions or points.states.shape[1]
        return cls(points, partial(describe_motion, positions=width, walking=walking), seed)

    @classmethod
    def of_plans(cls, ids: Episodes, seed: int, table: np.ndarray | None = None) -> Self:
        return cls(ids, partial(describe_plans, table=table), seed)

    def __init__(
        self, episodes: Episodes, describe: Callable[[list[np.ndarray]], Description], seed: int
    ) -> None:
        self._seed = seed
        order = episodes.fixed_order()
        self._rank = np.argsort(order)
        # Everything inside is in that order, so that the order given changes nothing.
        self._description = describe([episodes[k] for k in order])
        self._sample = _sample(self._description.features, np.random.default_rng(seed))
        self._views = self._description.views(self._sample)
        others = np.setdiff1d(np.arange(len(episodes)), self._sample)
        labels = self._labels(np.arange(len(self._sample)), others, 1.0)[self._rank]
        _, first, sizes = np.unique(labels, return_index=True, return_counts=True)
        self.labels = np.argsort(np.lexsort((first, -sizes)))[labels]
        self._sampled = order[self._sample]
        cycles = np.bincount(self.labels, self._description.cyclic[self._rank])
        self.cyclic = 2 * cycles > np.bincount(self.labels)

    @property
    def rhythms(self) -> np.ndarray:
        """(N, m): see `Signatures`."""
        assert self._description.rhythms is not None
        return self._description.rhythms[self._rank]

    def outline(self) -> tuple[np.ndarray, np.ndarray | None]:
        """(N, m) features of the episodes, and (N, d) their starts unless those are phases."""
        features, starts = self._description.features, self._description.starts
        if self.cyclic[self.labels].mean() > 0.5:
            return features[1][self._rank], None
        return features[0][self._rank], None if starts is None else starts[self._rank]

    @cached_property
    def modes(self) -> list[Mode]:
        found, own = [], self.labels[self._sampled]
        for label, cyclic in enumerate(self.cyclic.tolist()):
            members, sampled = np.flatnonzero(self.labels == label), np.flatnonzero(own == label)
            centre = self._views[cyclic].gaps[np.ix_(sampled, sampled)].sum(axis=1).argmin()
            matches = [_best_match(a == label, b) for a, b in self._redraws if label in a]
            share, stability = len(members) / len(self.labels), float(np.mean(matches))
            found.append(Mode(share, int(self._sampled[sampled[centre]]), members, stability))
        return found

    @cached_property
    def doubt(self) -> tuple[float, float]:
        """The factors by which redraws count fewer and more behaviours."""
        factors = sorted(_effective_count(b) / _effective_count(a) for a, b in self._redraws)
        return min(1.0, factors[0]), max(1.0, factors[-1])

    @cached_property
    def _redraws(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Our labels of most of the sample, and those found from that part alone."""
        rng, count, redraws = np.random.default_rng(self._seed), len(self._sample), []
        shuffled, own = rng.permutation(count), self.labels[self._sampled]
        left_out = int(_LEFT_OUT * count)
        for k, strictness in enumerate(np.geomspace(1 / _STRICTNESS, _STRICTNESS, _REDRAWS)):
            # Taking turns keeps every episode, and so every rare mode, in most of the redraws.
            kept = np.sort(np.roll(shuffled, k * count // 7)[left_out:])
            labels = self._labels(kept, kept[:0], strictness)
            redraws.append((own[kept], labels[self._sample[kept]]))
        return redraws

    def _labels(self, members: np.ndarray, others: np.ndarray, strictness: float) -> np.ndarray:
        """(N,) from splitting `members` of the sample, in either view, until neither can."""
        labels, count, waiting = np.full(len(self._rank), -1), 0, [(members, others)]
        while waiting:
            members, others = waiting.pop()
            splits = [(view, view.split(members, strictness)) for view in self._views]
            view, groups = min(splits, key=lambda split: sum(len(g) ** 2 for g in split[1]))
            if len(groups) == 1:
                labels[self._sample[members]] = labels[others] = count
                count += 1
            elif len(others):
                homes = view.assign(others, [self._sample[group] for group in groups])
                waiting += [(group, others[homes == k]) for k, group in enumerate(groups)]
            else:
                waiting += [(group, others) for group in groups]
        return labels


def _best_match(mode: np.ndarray, labels: np.ndarray) -> float:
    """The largest Jaccard index between the (n,) bool `mode` and a group of `labels`."""
    sizes = np.bincount(labels)
    shared = np.bincount(labels[mode], minlength=len(sizes))
    return float((shared / (sizes + mode.sum() - shared)).max())


def _sample(views: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """Random episodes, and then those that lie much farther from them than most do."""
    count = len(views[0])
    size = int(np.clip(count // 4, *_SAMPLE))
    if count <= size + _STRAYS:
        return np.arange(count)
    sample = rng.choice(count, size, replace=False)
    for features in views:
        closest = sample[nearest(features, features[sample])]
        gaps = np.linalg.norm(features - features[closest], axis=1)
        gaps[sample] = 0
        least = 2 * np.quantile(gaps, 0.9)
        strays, gaps = np.flatnonzero(gaps > least), gaps[gaps > least]
        for _ in range(_STRAYS):
            if gaps.max(initial=0) <= least:
                break
            sample = np.append(sample, strays[gaps.argmax()])
            gaps = np.minimum(gaps, np.linalg.norm(features[strays] - features[sample[-1]], axis=1))
    return np.sort(sample)
