"""Fitted distances on disk, each with the sigma that goes with it."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from temporal_vendi.core.checks import check_positive
from temporal_vendi.core.storage import PathLike, read_arrays, write_arrays
from temporal_vendi.distances.auto import AutoDistance
from temporal_vendi.distances.base import Distance
from temporal_vendi.distances.chart import Chart
from temporal_vendi.distances.coarse import ClusteredDistance
from temporal_vendi.distances.euclidean import EuclideanDistance
from temporal_vendi.distances.graph import GraphDistance
from temporal_vendi.distances.grid import GridDistance
from temporal_vendi.distances.quasimetric import Quasimetric
from temporal_vendi.distances.table import TableDistance
from temporal_vendi.distances.transitions import TransitionGraph


def save_distance(path: PathLike, distance: Distance, sigma: float | None = None) -> None:
    """Write one of the library's distances, to score later agents on the same scale.

    Args:
        path: The npz file to write.
        distance: A fitted distance, such as `result.distance`.
        sigma: A bandwidth to save with it, which then replaces calibration.
    """
    arrays = distance_arrays(distance)
    sigma = distance.sigma if sigma is None else sigma
    if sigma is not None:
        check_positive("sigma", sigma)
        arrays["sigma"] = sigma
    write_arrays(path, "distance", arrays)


def load_distance(path: PathLike) -> Distance:
    """Read what `save_distance` wrote. Nothing is unpickled.

    Args:
        path: The npz file.

    Returns:
        The distance, with its `sigma` if one was saved.
    """
    kind, arrays = read_arrays(path)
    if kind != "distance":
        raise ValueError(f"{path} holds {kind}, not a distance")
    try:
        distance = distance_from(arrays)
    except KeyError as error:
        raise ValueError(f"{path} is damaged: it has no {error}") from error
    if "sigma" in arrays:
        distance.sigma = float(arrays["sigma"])
    return distance


def distance_arrays(distance: Distance) -> dict[str, Any]:
    # Exact types: a user's subclass would come back without its overrides.
    if type(distance) is AutoDistance:
        ground = distance.ground
        inner = asdict(ground) if isinstance(ground, Chart) else _nested(ground)
        return {"type": "auto", "variance": distance.variance, **inner}
    if type(distance) is GraphDistance:
        graph, edges = distance.graph, distance.moves.tocoo()
        scale = {} if graph.scale is None else {"scale": graph.scale}
        return {
            "type": "graph",
            "nodes": graph.nodes,
            "edges": np.array(edges.coords),
            "times": edges.data,
            "radius": distance.radius,
            **scale,
        }
    if type(distance) is GridDistance:
        return {"type": "grid", "walkable": distance.walkable}
    if type(distance) is TableDistance:
        return {"type": "table", "table": distance.table}
    if type(distance) is EuclideanDistance:
        return {"type": "euclidean"}
    if type(distance) is Quasimetric:
        arrays = {"type": "quasimetric", "max_weight": distance.max_weight}
        for k, (weight, bias) in enumerate(distance.layers):
            arrays |= {f"weight_{k}": weight, f"bias_{k}": bias}
        return arrays | {"layers": len(distance.layers)}
    if type(distance) is ClusteredDistance:
        return {"type": "clustered", "centres": distance.centres, **_nested(distance.distance)}
    raise ValueError(
        f"only the library's own distances can be saved, not a {type(distance).__name__}"
    )


def distance_from(arrays: Mapping[str, np.ndarray]) -> Distance:
    match str(arrays["type"]):
        case "auto":
            ground = _graph(_inner(arrays)) if "inner_type" in arrays else _chart(arrays)
            return AutoDistance(ground, float(arrays["variance"]))
        case "graph":
            return _graph(arrays)
        case "grid":
            return GridDistance(arrays["walkable"])
        case "table":
            return TableDistance(arrays["table"])
        case "euclidean":
            return EuclideanDistance()
        case "quasimetric":
            count = int(arrays["layers"])
            layers = [(arrays[f"weight_{k}"], arrays[f"bias_{k}"]) for k in range(count)]
            return Quasimetric(layers, float(arrays["max_weight"]))
        case "clustered":
            return ClusteredDistance(distance_from(_inner(arrays)), arrays["centres"])
        case other:
            raise ValueError(f"this release knows no {other!r} distance: upgrade temporal-vendi")


def _graph(arrays: Mapping[str, np.ndarray]) -> GraphDistance:
    nodes = arrays["nodes"]
    moves = csr_array((arrays["times"], tuple(arrays["edges"])), (len(nodes), len(nodes)))
    graph = TransitionGraph(nodes, moves, arrays.get("scale"))
    return GraphDistance(graph, float(arrays["radius"]))


def _chart(arrays: Mapping[str, np.ndarray]) -> Chart:
    periods, centre, weights, axes = (arrays[k] for k in ("periods", "centre", "weights", "axes"))
    positions, walking = int(arrays["positions"]), bool(arrays["walking"])
    return Chart(periods, centre, weights, axes, positions, walking, arrays["faint"])


def _nested(distance: Distance) -> dict[str, Any]:
    return {f"inner_{key}": value for key, value in distance_arrays(distance).items()}


def _inner(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {k.removeprefix("inner_"): v for k, v in arrays.items() if k.startswith("inner_")}
