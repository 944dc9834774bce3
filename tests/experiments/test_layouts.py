"""The generated mazes have the routes that they are said to have, and the tables count them."""

from itertools import combinations, product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from support import ROOT

import temporal_vendi as tv
from tvs_experiments.config.overrides import expand
from tvs_experiments.envs.layout import Layout
from tvs_experiments.grid.generated import FAMILIES, four_goals
from tvs_experiments.grid.key_orders import every_order
from tvs_experiments.grid.layout_tables import METRICS, tracking
from tvs_experiments.grid.measures import measure, play
from tvs_experiments.grid.metric import median_of_means
from tvs_experiments.grid.soft_value import solve

SETTINGS = expand([], ROOT / "conf")[0].settings


def solved_maze(maze):
    policies = {name: vars(policy) for name, policy in maze.policies.items()}
    return solve(maze.layout, policies, 0.002), tv.GridDistance(Layout(maze.layout).walkable)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(
    ("family", "routes", "goals"), [("two_sides", 8, 1), ("four_goals", 8, 4), ("five_keys", 5, 1)]
)
def test_each_policy_has_a_route_of_its_own(family, routes, goals, seed):
    rng = np.random.default_rng(seed)
    maze = FAMILIES[family](rng)
    cells = np.array([list(row) for row in maze.layout.split()])
    paths = play(solve(maze.layout, maze.policies, 0.002), list(maze.policies), routes, rng).paths
    assert len({path.tobytes() for path in paths}) == routes
    assert {cells[tuple(path[-1])] for path in paths} == {"G"}
    assert len({tuple(path[-1]) for path in paths}) == goals
    if family == "five_keys":
        doors = [set(cells[tuple(path.T)]) & set("ABCDE") for path in paths]
        assert doors == [{door} for door in "ABCDE"]
    else:
        assert len({len(path) for path in paths}) == 1  # all are optimal


def test_the_generator_can_draw_the_selected_maze_of_four_goals():
    draws = iter([np.array([2, 2, 8]), 4, 4, 4, 4])
    maze = four_goals(SimpleNamespace(random=lambda: 1, integers=lambda *_: next(draws)))
    drawn = [row[3:-3] for row in maze.layout.split()[3:-3]]  # without its wider border
    assert drawn == SETTINGS.mazes["multi_goal"].layout.split()


def test_every_order_of_the_keys_is_measured_from_its_own_first_key():
    maze, rng = SETTINGS.mazes["multi_key"], np.random.default_rng(0)
    solved, distance = solved_maze(maze)
    by_key = {key: play(solved, [key], 6, rng).paths for key in "ace"}
    table = every_order(by_key, maze.layout, {"tvs": 247}, 0.2, 2)
    assert table.order.nunique() == 6
    for row in table.query("metric in ['coverage', 'tvs']").itertuples():
        paths = [by_key[key][0] for key in row.order.split()[: row.keys]]
        if row.metric == "tvs":
            first, now = 1, tv.score(paths, distance, 247).value
        else:
            first, now = (len(np.unique(np.vstack(p), axis=0)) for p in (paths[:1], paths))
        assert row.rise_percent == pytest.approx(100 * (now / first - 1))


@pytest.mark.parametrize("copies", [1, 2])
def test_corrected_for_their_number_diayn_counts_routes_and_not_policies(copies):
    solved, distance = solved_maze(SETTINGS.mazes["small"])
    played = play(solved, ["outer_left", "outer_right"] * copies, 32, np.random.default_rng(0))
    values = measure(played, distance, 65, 0.2, 2)[0]
    assert values["diayn_skills"] == pytest.approx(32 / 17)  # the start and the goal are shared
    assert values["dvd_policies"] == pytest.approx(2 if copies == 1 else 0, abs=0.1)


def test_only_time_to_reach_lets_dtw_see_a_wall():
    values = []
    for name in "open", "walled":
        solved, distance = solved_maze(SETTINGS.table1.mazes[name])
        played = play(solved, ["left", "right"], 8, np.random.default_rng(0))
        values.append(measure(played, distance, 65, 0.2, 2)[0])
    assert values[1]["pairwise_dtw"] == values[0]["pairwise_dtw"]
    assert values[1]["dtw_time_to_reach"] > 3 * values[0]["dtw_time_to_reach"]


def test_the_median_of_means_is_that_of_every_pair_of_walks():
    walks = list(np.random.default_rng(0).integers(4, size=(6, 5, 2)))
    means = [
        np.mean([abs(a - b).sum() for a, b in product(*pair)]) for pair in combinations(walks, 2)
    ]
    distance = tv.GridDistance(np.ones((4, 4)))
    assert median_of_means(walks, distance) == pytest.approx(np.median(means))


def test_tracking_tells_a_rise_within_each_maze_from_one_across_them():
    rows = pd.DataFrame({"family": "f", "maze": [0, 0, 0, 1, 1, 1], "routes": [1, 2, 3] * 2})
    rows[list(METRICS)] = 1.0
    rows = rows.assign(tvs=rows.routes, coverage=rows.routes + 10 * rows.maze, snd=-rows.routes)
    table = tracking(rows).set_index("metric")[["within", "across", "always_rises"]]
    expected = [[1, 1, 1], [1, 0.478, 1], [-1, -1, 0], [0, 0, 0]]
    np.testing.assert_allclose(table.loc[["tvs", "coverage", "snd", "dvd"]], expected, atol=1e-3)
