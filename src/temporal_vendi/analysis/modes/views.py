"""The two ways to compare episodes, by path and by gait, and the groups that each separates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from temporal_vendi.analysis.modes.curves import warped_gaps
from temporal_vendi.analysis.modes.separation import FEWEST, apart
from temporal_vendi.analysis.modes.signatures import Signatures, describe
from temporal_vendi.core.clustering import nearest

_GAIT_FLOOR = 0.1  # about a tenth more amplitude
_WOBBLES = 2  # two episodes of one gait can each be cut badly
_PLAIN = 0.5  # between gaits, or of an extent between paths
_RETRACED = 0.4  # of its extent: an episode with another this near is on a route
_CHUNK = 1024

Measure = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class View:
    """How the n sampled episodes of a set of N compare.

    gaps: (n, n). floors: (n,) the least gap that matters. sizes: (n,) a gap that is plain even
    with no repeats to go by. blind: (n,) bool, where this view would see only pace or phase.
    needs_peers: whether a few episodes among blind ones count as blind too.
    features: (N, m), whose distances are close to the gaps. measure: the gaps of any pairs of N.
    """

    gaps: np.ndarray
    floors: np.ndarray
    sizes: np.ndarray
    blind: np.ndarray
    needs_peers: bool
    features: np.ndarray
    measure: Measure

    def split(self, members: np.ndarray, strictness: float) -> list[np.ndarray]:
        """These sampled episodes in groups, every two of which are apart."""
        from scipy.cluster.hierarchy import fcluster, linkage

        if len(members) == 1 or self.blind[members].all():
            return [members]
        gaps = self.gaps[np.ix_(members, members)]
        if gaps.max() <= min(self.floors[members].min(), self.sizes[members].min()):
            return [members]
        tree = linkage(gaps[np.triu_indices(len(members), 1)], "average")
        if len(members) < FEWEST:
            labels = fcluster(tree, strictness * self.sizes[members].max(), "distance")
            return [members[labels == label] for label in np.unique(labels)]
        # Eight routes are no two clear halves, so a split also stands when one below it does.
        branches = [[member] for member in members[:, None]]
        for first, second in tree[:, :2].astype(int).tolist():
            groups = branches[first] + branches[second]
            whole = len(groups) == 2 and not self._apart(groups[0], groups[1], strictness)
            branches.append([np.concatenate(groups)] if whole else groups)
        return self._merged(branches[-1], strictness)

    def assign(self, episodes: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
        """For each of these episodes, the group with its nearest member. All index the N."""
        gaps = []
        for group in groups:
            closest = group[nearest(self.features[episodes], self.features[group])]
            gaps.append(self.measure(episodes, closest))
        return np.argmin(gaps, axis=0)

    def _merged(self, groups: list[np.ndarray], strictness: float) -> list[np.ndarray]:
        """Join the nearest two groups that are not apart, until none is left."""
        joinable = np.full((len(groups), len(groups)), np.inf)

        def test(i: int, k: int) -> None:
            if not self._apart(groups[i], groups[k], strictness):
                joinable[i, k] = self.gaps[np.ix_(groups[i], groups[k])].mean()

        for pair in combinations(range(len(groups)), 2):
            test(*pair)
        left = set(range(len(groups)))
        while np.isfinite(joinable.min()):
            kept, gone = divmod(int(joinable.argmin()), len(groups))
            groups[kept] = np.concatenate([groups[kept], groups[gone]])
            left.remove(gone)
            joinable[[kept, gone]] = joinable[:, [kept, gone]] = np.inf
            for other in left - {kept}:
                test(kept, other)
        return [groups[k] for k in sorted(left)]

    def _apart(self, first: np.ndarray, second: np.ndarray, strictness: float) -> bool:
        small, large = sorted((first, second), key=len)
        return len(small) + len(large) >= FEWEST and apart(
            self.gaps, self.floors, self.blind, self.needs_peers, small, large, strictness
        )


@dataclass(frozen=True, eq=False)
class Description:
    """What modes are found from. Each array has a row for each of N episodes.

    features: (N, m) for each view. cyclic: bool, which then picks the second view.
    views: those of a sample. rhythms: see `Signatures`. starts: on the scale of the first features.
    """

    features: list[np.ndarray]
    cyclic: np.ndarray
    views: Callable[[np.ndarray], Sequence[View]]
    rhythms: np.ndarray | None = None
    starts: np.ndarray | None = None


def describe_motion(points: list[np.ndarray], positions: int, walking: bool) -> Description:
    """Each episode is (T, d) coordinates. `positions` and `walking` are as in `Chart`."""
    signatures = describe(points, positions)
    paths = signatures.paths
    return Description(
        [paths.reshape(len(paths), -1), signatures.gaits],
        signatures.cyclic | walking,
        partial(_views, signatures, walking),
        signatures.rhythms,
        np.array([episode[0, :positions] for episode in points]) * np.sqrt(paths.shape[1]),
    )


def _views(signatures: Signatures, walking: bool, sample: np.ndarray) -> tuple[View, View]:
    """The path view and the gait view of the episodes at `sample`. Walking shows in both."""
    paths, gaits = signatures.paths, signatures.gaits
    extents, cyclic = signatures.extents[sample], signatures.cyclic[sample]
    by_path, by_gait = partial(warped_gaps, paths), partial(_straight_gaps, gaits)
    path_gaps = all_gaps(by_path, sample)
    neighbour = (path_gaps + np.diag(np.full(len(sample), np.inf))).min(axis=1)
    return (
        View(
            gaps=path_gaps,
            floors=signatures.grains[sample],
            sizes=_PLAIN * extents,
            blind=cyclic,
            needs_peers=True,
            features=paths.reshape(len(paths), -1),
            measure=by_path,
        ),
        View(
            gaps=all_gaps(by_gait, sample),
            floors=np.clip(_WOBBLES * signatures.wobbles[sample], _GAIT_FLOOR, _PLAIN),
            sizes=np.full(len(sample), _PLAIN),
            blind=~(cyclic | walking) & (neighbour <= _RETRACED * extents),
            needs_peers=False,
            features=gaits,
            measure=by_gait,
        ),
    )


def _straight_gaps(features: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    gaps = np.empty(len(first))
    for start in range(0, len(first), _CHUNK):
        part = slice(start, start + _CHUNK)
        gaps[part] = np.linalg.norm(features[first[part]] - features[second[part]], axis=1)
    return gaps


def all_gaps(measure: Measure, sample: np.ndarray) -> np.ndarray:
    gaps, (rows, columns) = np.zeros((len(sample),) * 2), np.tril_indices(len(sample), -1)
    gaps[rows, columns] = measure(sample[rows], sample[columns])
    return gaps + gaps.T
