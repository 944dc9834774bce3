"""Time-to-reach along the transitions that the episodes themselves made."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csgraph, csr_array

from temporal_vendi.core import limits
from temporal_vendi.core.checks import check_integer
from temporal_vendi.core.clustering import nearest, sample_states
from temporal_vendi.core.episodes import (
    Episodes,
    StateError,
    Trajectories,
    as_episodes,
    distinct_states,
)
from temporal_vendi.distances.base import Distance, check_width, fitted_on
from temporal_vendi.distances.euclidean import EuclideanDistance
from temporal_vendi.distances.table import TableDistance
from temporal_vendi.distances.transitions import (
    TransitionGraph,
    moves_of,
    observed_graph,
    shortest_paths,
)

_FAR_RADII = 3  # a state this many cell radii from every node is off the graph
_FAR_SHARE = 0.05  # of the states: more of them off the graph get a warning


class GraphDistance(TableDistance):
    """Shortest paths, in steps, on the observed transitions taken in both directions.

    It is exact for discrete states. Continuous ones are clustered into cells. Make one with `fit`.

    Args:
        graph: The nodes, and the time that each move between them takes.
        radius: A bound on the gap from nearly every fitted state to its cell's centre.
    """

    symmetric = True

    def __init__(self, graph: TransitionGraph, radius: float) -> None:
        limits.check_matrix_side(
            len(graph.nodes), "different states", "pass (T, d) states, which are clustered"
        )
        self.graph, self.moves, self.radius = graph, graph.moves, radius
        self._parts = csgraph.connected_components(graph.moves, directed=False)[1]
        self.table = shortest_paths(graph.moves)
        if graph.scale is not None and self._parts.any():
            self._bridge_parts(graph.nodes / graph.scale)

    @classmethod
    def fit(
        cls, trajectories: Trajectories, cells: int | None = None, seed: int = 0
    ) -> GraphDistance:
        """Build the graph of the episodes' transitions.

        Args:
            trajectories: Episodes that visit every discrete state that will be scored.
            cells: Forces (T, d) states into so many cells. Without it, they get up to 128.
            seed: For the clustering.

        Returns:
            The fitted distance.
        """
        if cells is not None:
            check_integer("cells", cells, 2)
            limits.check_matrix_side(cells, "cells", "ask for fewer")
        episodes = as_episodes(trajectories)
        graph, _ = observed_graph(episodes, cells, seed)
        exact = graph.scale is None
        radius = 0.0 if exact else float(np.quantile(_gaps(graph, episodes), 0.99))
        return fitted_on(cls(graph, radius), trajectories)

    def _bridge_parts(self, centres: np.ndarray) -> None:
        """Cells that no path joins get the straight line between them, at the usual speed."""
        straight = EuclideanDistance().between(centres, centres)
        edges = self.moves.tocoo()
        speed = np.median(straight[edges.row, edges.col] / edges.data) if edges.nnz else 1.0
        np.copyto(self.table, straight / speed, where=np.isinf(self.table))

    def encode(self, states: np.ndarray) -> np.ndarray:
        nodes = self.graph.nodes.reshape(len(self.graph.nodes), -1)
        states = check_width(states, nodes.shape[1], "this graph distance")
        if self.graph.scale is not None:
            return nearest(states, nodes, self.graph.scale)
        both = np.concatenate([nodes, states])
        _, index = distinct_states(both.ravel() if nodes.shape[1] == 1 else both)
        known = np.full(index.max() + 1, -1)
        known[index[: len(nodes)]] = np.arange(len(nodes))
        codes = known[index[len(nodes) :]]
        if (codes < 0).any():
            position = int(codes.argmin())
            raise StateError(
                position,
                f"state {states[position].squeeze().tolist()} was not among those that the graph "
                "distance was fitted on; fit it on episodes that include it",
            )
        return codes

    def warnings(self, episodes: Episodes) -> list[str]:
        found = []
        exact = self.graph.scale is None
        if self._parts.any():
            reading = "as unreachable" if exact else "by the straight line at the usual speed"
            found.append(
                f"the observed transitions form {self._parts.max() + 1} groups that never meet; "
                f"states in different groups are measured {reading}. If they can reach each other, "
                "add episodes that do, or give a distance of your own"
            )
        if not exact:
            far = (_gaps(self.graph, episodes) > _FAR_RADII * max(self.radius, 1)).mean()
            if far > _FAR_SHARE:
                found.append(
                    f"{far:.0%} of the states lie far from all those that the graph distance was "
                    "fitted on, so differences there are missed; fit it on these episodes too"
                )
        return found + fixed_dimension_warnings(episodes)


def fixed_dimension_warnings(episodes: Episodes) -> list[str]:
    low, high = episodes.bounds()
    fixed = np.flatnonzero((low == high).all(axis=0) & (np.ptp(low, axis=0) > 0))
    if episodes.states.ndim == 1 or not len(fixed):
        return []
    return [
        f"state dimensions {fixed.tolist()} differ between episodes but never change "
        "within one; if they are a goal or a setting, not behaviour, leave them out"
    ]


def _gaps(graph: TransitionGraph, episodes: Episodes) -> np.ndarray:
    """How far a sample of the states lie from their cells' centres, in steps."""
    assert graph.scale is not None
    states = sample_states(episodes, 4096, np.random.default_rng(0))
    states = states.reshape(len(states), -1)
    offsets = states - graph.nodes[nearest(states, graph.nodes, graph.scale)]
    return np.linalg.norm(offsets / graph.scale, axis=1)


def extended(distance: GraphDistance, episodes: Episodes) -> GraphDistance:
    """A graph of discrete states, with the moves of these episodes too if they visit new ones."""
    old = distance.graph
    if old.scale is not None or episodes.states.shape[1:] != old.nodes.shape[1:]:
        return distance
    nodes, index = distinct_states(np.concatenate([old.nodes, episodes.states]))
    if len(nodes) == len(old.nodes):
        return distance
    edges = np.column_stack(old.moves.nonzero())
    paths = Episodes.pack([*index[edges], *episodes.with_states(index[len(old.nodes) :])])
    grown = GraphDistance(TransitionGraph(nodes, moves_of(paths, len(nodes), False), None), 0.0)
    grown.sigma, grown.columns = distance.sigma, distance.columns
    return grown


def on_joint_graph(
    episodes: Episodes, graph: TransitionGraph, paths: Episodes
) -> tuple[Episodes, Distance]:
    """Episodes as node numbers, and their distance, on a discrete graph with the paths' moves too.

    No table is made, so measuring from a few of the states is cheap however many there are.
    """
    edges = graph.nodes[np.column_stack(graph.moves.nonzero()).ravel()]
    offsets = np.append(np.arange(0, len(edges), 2), len(edges) + paths.offsets)
    nodes, index = distinct_states(np.concatenate([edges, paths.states, episodes.states]))
    moves = moves_of(Episodes(index[: offsets[-1]], offsets), len(nodes), timed=False)
    return episodes.with_states(index[offsets[-1] :]), _LazyPaths(moves)


class _LazyPaths(Distance):
    """Shortest paths between node numbers, searched only from the nodes that are asked for."""

    symmetric = True

    def __init__(self, moves: csr_array) -> None:
        self._moves = moves
        self._rows: dict[int, np.ndarray] = {}

    def between(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        missing, other = (list(set(nodes.tolist()) - self._rows.keys()) for nodes in (a, b))
        if len(other) < len(missing):
            return self.between(b, a).T
        if missing:
            rows = csgraph.dijkstra(self._moves, indices=missing)
            self._rows.update(zip(missing, rows, strict=True))
        return np.array([self._rows[node].take(b) for node in a.tolist()])
