"""Mazes drawn at random from the paper's descriptions. Each has a policy for each of its routes."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

import numpy as np

from tvs_experiments.envs.layout import KEYS, Cell


@dataclass(frozen=True)
class Generated:
    """policies: by route, what it avoids. agents: the routes of each, with the fullest last."""

    layout: str
    policies: dict[str, dict[str, Any]]
    agents: dict[str, list[str]]
    design: str = "usual"  # where a family has several


def two_sides(rng: np.random.Generator) -> Generated:
    """Two mirrored sides. Each has a lower and an upper block, which can be passed either way."""
    inner, block, lower, middle, upper = rng.integers([1, 2, 2, 2, 2], [4, 7, 7, 7, 7]).tolist()
    centre, bottom = inner + block + 1, 1 + upper + middle + lower
    cells = np.full((bottom + 2, 2 * centre + 1), "#")
    cells[[1, bottom], 1:-1] = "."
    policies = {}
    for side, sign in (("left", -1), ("right", 1)):
        near, far = centre + sign * inner, centre + sign * (inner + block)
        _ring(cells, (1, near), (1 + upper, far))
        _ring(cells, (bottom - lower, near), (bottom, far))
        cells[1:-1, far] = "."
        for (first, shut_below), (second, shut_above) in product(
            (("outer", near), ("inner", far)), repeat=2
        ):
            shut = [(bottom, centre - sign), (bottom - 1, shut_below), (2, shut_above)]
            policies[f"{side}_{first}_{second}"] = _avoiding(shut)
    cells[bottom, centre], cells[1, centre] = "S", "G"
    routes = list(policies)
    agents = {
        "one_path": routes[:1],
        "left_paths": routes[:4],
        "two_paths": routes[::4],
        "all": routes,
    }
    return Generated(_text(cells), policies, agents)


def four_goals(rng: np.random.Generator) -> Generated:
    """A goal in each quarter, all equally far, each behind a block of its own shape.

    In half of the mazes, a goal's two routes share a stem. In the others they part at the start.
    """
    is_shared = rng.random() < 0.5
    across, along, way = rng.integers([1, 1, 5], [4, 4, 13]).tolist()
    if not is_shared:  # stems of one step would touch
        across, along = max(across, 2), max(along, 2)
    centre = max(across, along) + way
    cells = np.full((2 * centre + 1,) * 2, "#")
    gates: dict[str, Cell] = {}
    for goal, signs in enumerate(product((-1, 1), repeat=2)):
        # Rows and columns are counted from the start, toward this goal.
        row = along + int(rng.integers(2, way - 1))
        column = along + across + way - row
        if is_shared:
            stem = [(0, 0), (0, across), (along, across)]
            routes = [[*stem, (row, across)], [*stem, (along, column)]]
            entries = [(along + 1, across), (along, across + 1)]
        else:
            entries = [(along, 1), (1, across)]
            routes = [
                [(0, 0), (along, 0), entries[0], (row, 1)],
                [(0, 0), (0, across), entries[1], (1, column)],
            ]
        for side, route, entry in zip("ab", routes, entries, strict=True):
            corners = centre + np.multiply([*route, (row, column)], signs)
            for corner, following in pairwise(corners.tolist()):
                _ring(cells, corner, following)
            gates[f"{goal}_{side}"] = centre + signs[0] * entry[0], centre + signs[1] * entry[1]
        cells[tuple(corners[-1])] = "G"
    cells[centre, centre] = "S"
    policies = {n: _avoiding([cell for other, cell in gates.items() if other != n]) for n in gates}
    agents = {f"goals_{k}" if k < 4 else "all": list(gates)[: 2 * k] for k in (1, 2, 3, 4)}
    design = "shared stems" if is_shared else "separate stems"
    return Generated(_text(cells), policies, agents, design)


def five_keys(rng: np.random.Generator) -> Generated:
    """Two rooms with five doors between them. Keys and doors lie anywhere, in no order."""
    length, upper, lower = rng.integers([12, 1, 1], [31, 4, 4]).tolist()
    cells = np.full((upper + lower + 3, length + 2), "#")
    cells[1:-1, 1:-1], cells[upper + 1] = ".", "#"
    keys, doors = (rng.choice(np.arange(2, length + 1), 5, replace=False) for _ in range(2))
    names = KEYS[:5]
    for name, key, door in zip(names, keys, doors, strict=True):
        cells[rng.integers(1, upper + 1), key], cells[upper + 1, door] = name, name.upper()
    cells[1, 1], cells[-2, 1] = "S", "G"
    policies = {name: _avoiding([], names.replace(name, "").upper()) for name in names}
    return Generated(_text(cells), policies, {f"keys_{k}": list(names[:k]) for k in range(1, 6)})


FAMILIES: dict[str, Callable[[np.random.Generator], Generated]] = {
    "two_sides": two_sides,
    "four_goals": four_goals,
    "five_keys": five_keys,
}


def _ring(cells: np.ndarray, corner: Cell, opposite: Cell) -> None:
    (top, bottom), (left, right) = map(sorted, zip(corner, opposite, strict=True))
    cells[[top, bottom], left : right + 1] = cells[top : bottom + 1, [left, right]] = "."


def _avoiding(cells: list[Cell], symbols: str = "") -> dict[str, Any]:
    return {"avoid_cells": cells, "avoid_symbols": symbols}


def _text(cells: np.ndarray) -> str:
    return " ".join(map("".join, cells))
