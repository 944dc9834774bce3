"""How new one episode is beside those seen so far, for a user's own training loop."""

from __future__ import annotations

import math
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from temporal_vendi.core import limits
from temporal_vendi.core.checks import check_integer
from temporal_vendi.core.episodes import Episodes, Frames, Symbols, Trajectories, listed_episodes
from temporal_vendi.distances.base import Distance, FunctionDistance, covers, encode_episodes
from temporal_vendi.distances.default.distance import AutoDistance, fit_open_ended, is_continuous
from temporal_vendi.distances.euclidean import SquaredDistance
from temporal_vendi.distances.graph import GraphDistance, extended, on_joint_graph
from temporal_vendi.distances.resolve import DistanceLike, resolve_distance
from temporal_vendi.distances.strings import StringDistance
from temporal_vendi.distances.transitions import is_discrete
from temporal_vendi.gak.engine import Gak
from temporal_vendi.gak.matrices import Similarities
from temporal_vendi.io.load import as_trajectories
from temporal_vendi.metric.options import Embedding, Options
from temporal_vendi.metric.problem import Problem, on_one_scale
from temporal_vendi.metric.sets import EpisodeSet, episode_sets, without_diverged

_BATCH = 256  # of the first episodes, which join together
_REMEASURED = 4  # of the nearest members, on a graph


class Archive:
    """Episodes seen so far, against which a new one gets a novelty from 0 to 1.

    The novelty is the TVS of the episode and the member most like it, less 1. The distance and
    sigma are fitted once, on the first episodes, so that all novelties are on one scale.

    The arguments that are not listed are those of `score`.

    Args:
        episodes: The first members. With none, the scale is fitted on the first that is added.
        capacity: The most members. Beyond it, the later of the two most alike is dropped.
    """

    def __init__(
        self,
        episodes: Trajectories = (),
        distance: DistanceLike = "auto",
        sigma: float | None = None,
        band: float | None = 0.2,
        *,
        capacity: int = 256,
        encoder: Embedding | None = None,
        timing: str | None = None,
        seed: int = 0,
    ) -> None:
        distance = distance.copy() if isinstance(distance, np.ndarray) else distance
        self._options = replace(Options.among(locals()), threads=1, progress=False)
        check_integer("capacity", capacity, 2)
        limits.check_matrix_side(capacity, "members", "lower the capacity")
        self._capacity = capacity
        self._scale: _Scale | None = None
        self._members: list[_Member] = []
        self._overlaps = np.zeros((0, 0))  # each member's similarity to those before it
        given = as_trajectories(episodes)
        given = given if isinstance(given, list) else list(listed_episodes(given))
        if given:
            self._extend(given)

    def __len__(self) -> int:
        return len(self._members)

    @property
    def distance(self) -> Distance | None:
        """The fitted distance, which puts another archive or a score on this scale."""
        return None if self._scale is None else self._scale.distance

    @property
    def sigma(self) -> float | None:
        """The kernel's bandwidth. Like `distance`, it is None while the archive is empty."""
        return None if self._scale is None else self._scale.sigma

    def novelty(self, episode: Any) -> float:
        """Measure how unlike every member an episode is. The archive stays as it was.

        Args:
            episode: States, state ids, strings or frames, of the same kind as the members.

        Returns:
            From 0 for a copy of a member, towards 1 for an episode that shares nothing with any.
            It is 1 while the archive is empty.
        """
        checked = self._checked([episode])
        if self._scale is None:
            return 1.0
        squared = self._scale.nearest(self._members, self._scale.member(checked)) ** 2
        return (1 - squared) / (1 + squared)

    def add(self, episode: Any) -> None:
        """Make an episode a member, so that it and those like it are no longer novel.

        Args:
            episode: As for `novelty`. It is copied.
        """
        self._extend([episode])

    def _checked(self, episodes: Trajectories) -> EpisodeSet:
        return episode_sets({"": episodes}, self._options, keep_diverged=True)[""]

    def _extend(self, episodes: Trajectories) -> None:
        checked = self._checked(episodes)
        scale = self._scale or _Scale.fit(checked, self._options)
        members, overlaps, count = self._members, self._overlaps, len(checked.episodes)
        for first in range(0, count, _BATCH):
            new = [scale.member(checked.take([k])) for k in range(first, count)[:_BATCH]]
            rows, logs = scale.rows(*scale.pooled(new + members), len(new), members)
            rows = np.roll(rows, -len(new), axis=1)
            members = members + [replace(m, log_self=log) for m, log in zip(new, logs, strict=True)]
            overlaps = np.vstack([np.pad(overlaps, ((0, 0), (0, len(new)))), rows])
            kept = _most_different(overlaps, self._capacity)
            members, overlaps = [members[k] for k in kept], overlaps[kept][:, kept]
        # Only now, so that an error changes nothing.
        self._scale, self._members, self._overlaps = scale, members, overlaps


def _most_different(overlaps: np.ndarray, capacity: int) -> list[int]:
    """The members that stay, given their (M, M) similarities below the diagonal.

    The later of the closest pair goes, so that a policy that drifts slowly leaves a trail. The last
    member stays whatever it is like, so that an episode is never novel just after it was added.
    """
    overlaps = np.where(np.tri(len(overlaps), k=-1, dtype=bool), overlaps, -1)[:-1]
    kept = list(range(len(overlaps) + 1))
    while len(kept) > capacity:
        later = int(overlaps.argmax()) // overlaps.shape[1]
        overlaps[later] = overlaps[:, later] = -1
        kept.remove(later)
    return kept


@dataclass(frozen=True, eq=False)
class _Member:
    """states: as the kernel takes them. log_self: their log GAK with themselves, once known.

    path: every state that it visited, in turn, if the distance is a graph of discrete states.
    """

    states: np.ndarray
    path: np.ndarray | None
    log_self: float = math.nan


@dataclass(frozen=True, eq=False)
class _Scale:
    """What the first episodes fix, and the kernel on that scale.

    kind: what an episode must hold, in words.
    """

    options: Options
    distance: Distance
    sigma: float
    even_length: int
    kind: str

    @classmethod
    def fit(cls, first: EpisodeSet, options: Options) -> _Scale:
        copies = first.episodes.distinct()[1]  # which have no say in the scale
        first = first.take(np.sort(np.unique(copies, return_index=True)[1]))
        first = without_diverged(first, options.distance)
        if isinstance(options.distance, str) and options.distance == "auto":
            distance = fit_open_ended(first.episodes, options.seed)
            distance.columns = tuple(first.columns)
            options = replace(options, distance=distance)
        (problem,) = on_one_scale({"": first}, options)
        kind = _kind(first.episodes)
        return cls(options, problem.distance, problem.sigma, problem.even_length, kind)

    @property
    def graph(self) -> GraphDistance | None:
        """The fitted one, if the distance is the time-to-reach between discrete states."""
        ground = self.distance.ground if isinstance(self.distance, AutoDistance) else self.distance
        return ground if isinstance(ground, GraphDistance) and ground.graph.scale is None else None

    def member(self, one: EpisodeSet) -> _Member:
        """An episode is described by itself, so that the others have no say in how."""
        episodes, distance, graph = one.episodes, self.distance, self.graph
        if (kind := _kind(episodes)) != self.kind:
            raise ValueError(f"the archive holds {self.kind}, and the episode holds {kind}")
        are_floats = episodes.states.dtype.kind == "f"
        if graph and are_floats and not (covers(graph, episodes) or is_discrete(episodes)):
            raise ValueError("the archive's states are discrete, and the episode's are not")
        if isinstance(distance, StringDistance):
            distance = resolve_distance(distance, episodes, self.options.seed)
        elif graph is distance and self.options.effective_timing == "ignore":
            distance = extended(graph, episodes)
        problem = Problem(one, self.options, distance, self.sigma, self.even_length, [])
        aligned, ground = problem.aligned
        if graph is not None:
            return _Member(aligned.states, episodes.without_pauses().states)
        if isinstance(distance, StringDistance) and isinstance(episodes, Symbols):
            return _Member(np.array([episodes.names[k] for k in aligned.states], object), None)
        return _Member(encode_episodes(aligned, ground).states, None)

    def nearest(self, old: list[_Member], new: _Member) -> float:
        """The new member's greatest similarity to an old one."""
        episodes, distance = self.pooled([new, *old])
        row = self.rows(episodes, distance, 1, old)[0][0, 1:]
        if self.graph is not None:  # which may have gained shortcuts since a `log_self` was taken
            closest = episodes.take([0, *np.argsort(row)[-_REMEASURED:] + 1])
            row = self.rows(closest, distance, 1, [])[0][0, 1:]
        return float(row.max())

    def pooled(self, members: list[_Member]) -> tuple[Episodes, Distance]:
        """The episodes and the distance that go into the kernel."""
        episodes, distance = Episodes.pack([m.states for m in members]), self.distance
        if self.graph is not None:
            paths = Episodes.pack([m.path for m in members if m.path is not None])
            return on_joint_graph(episodes, self.graph.graph, paths)
        if isinstance(distance, StringDistance):
            return episodes, FunctionDistance(distance.pairwise)
        distance = SquaredDistance() if is_continuous(distance) else copy(distance)
        vars(distance)["encode"] = np.asarray  # the members hold its codes already
        return episodes, distance

    def rows(
        self, episodes: Episodes, distance: Distance, count: int, known: list[_Member]
    ) -> tuple[np.ndarray, list[float]]:
        """(count, N) similarities of the first episodes to all, and the `log_self` of those.

        known: the members that follow them. In this order one compiled call takes all of those.
        """
        band, runtime = self.options.band, self.options.runtime
        gak = Gak(episodes, distance, self.sigma, band, runtime, False, math.inf, count)
        gak.assume_diagonal(gak.index[count:][: len(known)], np.array([m.log_self for m in known]))
        first, places = np.unique(gak.index[:count], return_inverse=True)
        matrix = Similarities(gak).between(first, np.arange(len(gak)))
        return matrix[places][:, gak.index], gak.diagonal(first)[places].tolist()


def _kind(episodes: Episodes) -> str:
    if isinstance(episodes, Symbols):
        return "strings"
    if episodes.states.ndim == 1:
        return "integer state ids"
    name = "frames with features" if isinstance(episodes, Frames) else "states"
    return f"{name} of width {episodes.states.shape[1]}"
