"""Made-up runs that agree with the papers, and others that do not: every verdict must follow."""

from dataclasses import asdict
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from support import ROOT

from tvs_experiments.config.overrides import expand
from tvs_experiments.ddm import claims as ddm
from tvs_experiments.ddm.runs import batches
from tvs_experiments.grid import claims as grid
from tvs_experiments.point_maze import claims as point
from tvs_experiments.point_maze.cost_claims import exponent
from tvs_experiments.shared import verdicts

SETTINGS = expand([], ROOT / "conf")[0].settings
PAPER = asdict(SETTINGS.paper)
SEEDS, SIZES = range(2), [64, 128, 256, 512, 1024]


def scores(by_set, agrees, steps=None):
    sets = [
        {"environment": maze, "agent": agent, "sigma_source": source, "seed": seed}
        for (maze, agent), source, seed in product(by_set, ["calibrated", "paper"], SEEDS)
    ]
    convergence = [
        {
            **own,
            "n": n,
            "sigma": 1,
            "tvs": by_set[own["environment"], own["agent"]] * (1 if agrees else 2 * n / 1024),
            "lowest_eigenvalue": 0 if agrees else -0.01,
            "median_steps": steps[own["agent"]] if steps and agrees else 100,
        }
        for own, n in product(sets, SIZES)
    ]
    jitter = [
        {"seed": seed, "epsilon": epsilon, "divisor": by, "change_percent": change * agrees}
        for seed, by, (epsilon, change) in product(
            SEEDS, ["trace", "n"], [(1e-3, 0.2), (0.1, 20.5)]
        )
    ]
    return [{"convergence": convergence, "jitter": jitter}]


def calibrations(mazes, agrees):
    return [
        [{"environment": maze, "seed": seed, **{k: v * (2 - agrees) for k, v in own.items()}}]
        for (maze, own), seed in product(PAPER["calibration"].items(), SEEDS)
        if maze in mazes
    ]


def grid_claims(agrees):
    stated = {(m, a): tvs for m, own in PAPER["scores"].items() for a, tvs in own.items()}
    rises = {"tvs": 20, "coverage": 0, "occupancy_entropy": 0.5}
    if not agrees:
        rises = {"tvs": -1, "coverage": 2, "occupancy_entropy": -1}
    keys = pd.DataFrame(
        {"metric": metric + suffix, "seed": seed, "keys": 1 + k, "rise_percent": k * rise}
        for (metric, rise), suffix, seed, k in product(
            rises.items(), ["", "_without_doors"], SEEDS, range(5)
        )
    )
    values = [0, 0.1, 0.9, 1] if agrees else np.linspace(0, 1, 9)
    matrices = pd.DataFrame({"quantity": "similarity", "value": values})
    calibrated = calibrations(SETTINGS.mazes, agrees)
    return grid.claims(scores(stated, agrees), calibrated, keys, matrices, PAPER)


def counts(owner, routes):
    return pd.DataFrame(
        {owner: name, "seed": seed, "route": route, "episodes": 32}
        for (name, count), seed in product(routes.items(), SEEDS)
        for route in range(count)
    )


def point_claims(agrees, low=1.2, high=4.0):
    tvs = {("point_maze", "low"): low, ("point_maze", "high"): high}
    fit = {"spearman_visited": 0.97 if agrees else 0.8, "tvs_low": 1, "tvs_high": 1 + 3 * agrees}
    scales = {"scale_visited": 9, "scale_across_walls_visited": 9}
    checks = pd.DataFrame({"distance": ["learned", "ppo_only"], **fit, **scales})
    changes = {
        ("resolution", 0.1): 0.1,
        ("band", 0.15): 0.1,
        ("band", 0.02): 5,
        ("stride", 2): -1,
        ("stride", 4): -2,
    }
    shortcuts = pd.DataFrame(
        {"agent": agent, "seed": seed, "shortcut": name, "setting": setting}
        | {"change_percent": change if agrees else -20 * change}
        for agent, seed, ((name, setting), change) in product(
            ["low", "high"], SEEDS, changes.items()
        )
    )
    runtimes = pd.DataFrame(
        {"seed": seed, "n": n, "seconds": 1 + n ** (1 + agrees), "table_seconds": 1}
        for seed, n in product(SEEDS, SIZES)
    )
    return point.claims(
        scores(tvs, agrees, {"low": 218, "high": 265}),
        calibrations(["point_maze"], agrees),
        counts("agent", {"entropy_0": 1, "entropy_0.3": 3 if agrees else 1}),
        counts("set", {"low": 2, "high": 7} if agrees else {"low": 1, "high": 4}),
        checks,
        shortcuts,
        runtimes,
        8,
        PAPER,
    )


def ddm_runs(agrees, seeds=8):
    """Of the populations that the target ddm trains, those with the first so many seeds."""

    def row(name, delay, learner, method, size, seed):
        ours, task = method in ("ddm", "covariance", "tvs"), SETTINGS.ddm.tasks[name]
        routes = 3 if ours else 1 + (method == "dvd")
        if method == "tvs":  # which must beat DDM too
            routes = 8
        earned = 1000 + seed + 500 * ours if agrees else (1000 + seed) * (1 - 0.1 * size * ours)
        return {
            "task": name,
            "delay": delay,
            "learner": learner,
            "method": method,
            "size": size,
            "seed": seed,
            "routes": routes if agrees else 1 if ours else 3,
            "learners_at_goal": size if agrees else 1,
            "goals": earned if task.env == "lake" else np.nan,
            "mean_return": earned,
        }

    return pd.DataFrame(
        row(batch.task, batch.delay, batch.learner, batch.method, batch.size, seed)
        for batch in batches(SETTINGS)
        for seed in batch.seeds
        if seed < seeds
    )


def judged(runs):
    layouts = {name: task.layout for name, task in SETTINGS.ddm.tasks.items()}
    changes = pd.read_csv(ROOT / "results/ddm_robustness.csv")[["task", "change"]].drop_duplicates()
    changed = runs.merge(changes).assign(success=np.nan)
    gaits = runs.query("task == 'cheetah'").assign(is_new=lambda table: table.routes > 2)
    return ddm.claims(runs, [changed], [gaits], layouts, 5, 8, 0.5, SETTINGS.ddm.paper)


def ddm_claims(agrees):
    return judged(ddm_runs(agrees, 100))


@pytest.mark.parametrize(
    ("published", "makers"), [("claims", [grid_claims, point_claims]), ("ddm_claims", [ddm_claims])]
)
def test_every_published_verdict_can_go_both_ways(published, makers):
    table = pd.read_csv(ROOT / f"results/{published}.csv").set_index("id")
    decided = table.verdict != "not_comparable"
    for agrees, expected in ((True, "reproduced"), (False, "differs")):
        made_up = pd.concat(make(agrees) for make in makers).set_index("id")
        assert sorted(made_up.index) == sorted(table.index)
        wanted = pd.Series(expected, table.index).where(decided, "not_comparable")
        assert made_up.verdict.to_dict() == wanted.to_dict()


@pytest.mark.parametrize(("low", "high"), [(1.0, 1.9), (2.0, 4.0), (1.0, 7.5)])
def test_fig5_s_scores_must_fit_the_routes(low, high):
    assert point_claims(True, low, high).set_index("id").verdict["fig5_scores"] == "differs"


def test_one_rule_judges_ddm_and_tvs():
    runs = ddm_runs(True)
    for missed, verdict in ((0, "reproduced"), (1, "differs")):
        runs.loc[runs.seed < missed, "routes"] = 1
        table = judged(runs).set_index("id").loc[["all_routes_ddm", "all_routes_tvs"]]
        assert table.verdict.tolist() == [verdict] * 2
        assert table.p_value.tolist() == [0.5 ** (8 - missed)] * 2


def test_beating_one_control_is_not_enough():
    runs = ddm_runs(True)
    runs.loc[runs.method == "entropy", "routes"] = 8
    table = judged(runs).set_index("id")
    names = ["all_routes_tvs_no_restarts", "point_maze_routes_tvs"]
    assert set(table.verdict[names]) == {"differs"}


def test_our_own_goals_get_no_verdict_from_seven_seeds():
    assert set(judged(ddm_runs(True, 7)).query("kind == 'own'").verdict) == {"not_comparable"}


@pytest.mark.parametrize(("wins", "losses"), [(6, 0), (7, 1), (3, 3), (1, 0), (0, 1), (12, 5)])
def test_the_paired_test_on_wins_and_losses_is_the_sign_test(wins, losses):
    expected = binomtest(wins, wins + losses, alternative="greater").pvalue
    assert verdicts.p_of_gain([1] * wins + [-1] * losses + [0] * 3) == pytest.approx(expected)


def test_a_number_needs_five_percent_and_an_approximate_one_must_round():
    rows = [verdicts.number("", "", 2, ours, "") for ours in ([2.0, 2.18], 2.11, np.nan)]
    rows += [verdicts.about("", "", 3, ours, "") for ours in (3.27, 3.5)]
    assert [row["verdict"] == "reproduced" for row in rows] == [True, False, False, True, False]
    assert [rows[0][key] for key in ("ours", "seeds", "low", "high")] == ["2.09", 2, "2", "2.18"]


def test_the_exponent_uses_every_size():
    sizes = 2.0 ** np.arange(1, 11)
    assert exponent(sizes, 50 + sizes**2) == pytest.approx(2, abs=0.02)
    assert exponent(sizes, np.maximum(sizes, sizes**2 / 512)) < 1.5  # quadratic only at the end
