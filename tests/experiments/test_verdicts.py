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
from tvs_experiments.grid.layout_tables import METRICS
from tvs_experiments.point_maze import claims as point
from tvs_experiments.point_maze.cost_claims import runtime_claims
from tvs_experiments.shared import tables, verdicts

SETTINGS = expand([], ROOT / "conf")[0].settings
PAPER = asdict(SETTINGS.paper)
STATED = {(m, a): tvs for m, own in PAPER["scores"].items() for a, tvs in own.items()}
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
        [
            {"environment": maze, "seed": seed, **{k: v * (2 - agrees) for k, v in own.items()}}
            | (
                {}
                if maze == "point_maze"
                else {"median_of_means": own["median_distance"] * (2 - agrees)}
            )
        ]
        for (maze, own), seed in product(PAPER["calibration"].items(), SEEDS)
        if maze in mazes
    ]


def key_rises(agrees):
    rises = {"tvs": 20, "coverage": 0, "occupancy_entropy": -0.5}
    rises = rises if agrees else {"tvs": -1, "coverage": 2, "occupancy_entropy": -2}
    return rises | {f"{name}_without_doors": rise for name, rise in list(rises.items())[1:]}


def generated(agrees):
    """Eight mazes of each kind. If they disagree, TVS falls with the routes and the rest rise."""
    kinds = {"two_sides": PAPER["scores"]["small"], "four_goals": PAPER["scores"]["multi_goal"]}
    kinds["five_keys"] = {f"keys_{k}": k for k in range(1, 6)}
    return pd.DataFrame(
        {"family": family, "maze": maze, "design": maze % 2, "agent": agent, "routes": 1 + k}
        | dict.fromkeys(METRICS, -k if agrees else k)
        | {"tvs": tvs if agrees else 50 - k}
        | {f"rise_{name}": k * rise for name, rise in key_rises(agrees).items()}
        for (family, agents), maze in product(kinds.items(), range(8))
        for k, (agent, tvs) in enumerate(agents.items())
    )


def grid_claims(agrees, usually=None, orders=None):
    """`usually` is whether the generated mazes agree, and `orders` whether each order does."""
    keys = pd.DataFrame(
        {"metric": metric, "order": order, "seed": seed, "keys": 1 + k, "rise_percent": k * rise}
        for order, holds in enumerate(orders or [agrees])
        for (metric, rise), seed, k in product(key_rises(holds).items(), SEEDS, range(5))
    )
    values = [0, 0.1, 0.9, 1] if agrees else np.linspace(0, 1, 9)
    matrices = pd.DataFrame({"quantity": "similarity", "value": values})
    calibrated = calibrations(SETTINGS.mazes, agrees)
    changes = pd.read_csv(ROOT / "results/table1.csv").assign(right=agrees)
    layouts = generated(agrees if usually is None else usually)
    return grid.claims(scores(STATED, agrees), calibrated, keys, matrices, layouts, changes, PAPER)


def counts(owner, routes):
    return pd.DataFrame(
        {owner: name, "seed": seed, "route": route, "episodes": 32}
        for (name, count), seed in product(routes.items(), SEEDS)
        for route in range(count)
    )


def runtimes(seconds, sizes=SIZES):
    return pd.DataFrame(
        {"seed": seed, "n": n, "seconds": seconds(n), "table_seconds": 1, "weights_seconds": 1}
        for seed, n in product(SEEDS, sizes)
    )


def point_claims(agrees, low=1.2, high=4.0, across_walls=0.97):
    tvs = {("point_maze", "low"): low, ("point_maze", "high"): high if agrees else low}
    checks = pd.DataFrame(
        {
            "distance": ["learned", "ppo_only", "euclidean"],
            "seed": 0,
            "spearman_visited": [0.97 if agrees else 0.8] * 2 + [0.9],
            "spearman_across_walls_visited": [across_walls] * 2 + [0.9],
            "tvs_low": 1,
            "tvs_high": 1 + 3 * agrees,
        }
    )
    after = {
        "zero_distances": 2 - agrees,
        "equal_length": 9 - 5 * agrees,
        "even_pace": 9 - 5 * agrees,
    }
    split = pd.DataFrame(
        {"seed": 0, "change": change, "agent": agent, "tvs": value}
        for change, of_high in after.items()
        for agent, value in (("low", 1), ("high", of_high))
    )
    agents = counts("agent", {"entropy_0": 1, "entropy_0.3": 3 if agrees else 1})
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
    return point.claims(
        scores(tvs, agrees, {"low": 218, "high": 265}),
        calibrations(["point_maze"], agrees),
        agents,
        agents,
        split,
        counts("set", {"low": 2, "high": 7} if agrees else {"low": 1, "high": 4}),
        checks,
        shortcuts,
        runtimes(lambda n: 1 + n ** (1 + agrees)),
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


def judged(runs, actual_beta=0.9):
    layouts = {name: task.layout for name, task in SETTINGS.ddm.tasks.items()}
    changes = pd.read_csv(ROOT / "results/ddm_robustness.csv")[["task", "change"]].drop_duplicates()
    changed = runs.merge(changes).assign(success=np.nan)
    gaits = runs.query("task == 'cheetah'").assign(is_new=lambda table: table.routes > 2)
    theorem = pd.DataFrame({"size": [3], "promised_beta": 0.8, "actual_beta": actual_beta})
    return ddm.claims(runs, [changed], [gaits], theorem, layouts, 5, 8, SETTINGS.ddm.paper)


def ddm_claims(agrees):
    return judged(ddm_runs(agrees, 100), 0.9 if agrees else 0.7)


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
        if agrees:  # no generated maze has a sigma of the paper's
            wanted[decided & wanted.index.str.endswith("_paper_sigma")] = "attainable"
        assert made_up.verdict.to_dict() == wanted.to_dict()


def test_a_selected_layout_or_one_order_of_the_keys_only_attains_a_claim():
    table = grid_claims(True, usually=False, orders=[False, True, False]).set_index("id")
    names = ["fig2_b", "fig3_large", "fig6_4_paths", "fig4_tvs", "fig4_coverage", "fig4_entropy"]
    assert set(table.verdict[names]) == {"attainable"}
    assert float(table.ours["fig4_coverage"]) == pytest.approx(16 / 3, abs=1e-4)


def test_a_score_must_hold_in_every_design_of_generated_maze():
    layouts, sets = generated(True), tables.whole_sets(scores(STATED, True))
    layouts.loc[layouts.maze == 0, ["design", "tvs"]] = 2, 5.0
    row = next(r for r in grid.score_claims(sets, layouts, PAPER) if r["id"] == "fig3_multi_goal")
    assert (row["verdict"], row["generated"]) == ("attainable", "5")


def test_a_quasimetric_that_is_no_better_than_a_straight_line_across_walls_fails():
    table = point_claims(True, across_walls=0.9).set_index("id")
    assert table.verdict["quasimetric_learned"] == "differs"


@pytest.mark.parametrize(
    ("alike", "verdict"), [(5, "reproduced"), (4, "attainable"), (0, "differs")]
)
def test_a_picture_is_judged_by_how_often_it_comes_about(alike, verdict):
    runs = ddm_runs(True)
    runs.loc[(runs.method == "dvd") & (runs.seed >= alike), "routes"] = 3
    row = judged(runs).set_index("id").loc["fig5_dvd_dqn"]
    assert (row.verdict, float(row.ours)) == (verdict, alike / 8)


def test_without_the_covariance_the_cosine_kernel_decides():
    table = judged(ddm_runs(True).query("method != 'covariance'")).set_index("id")
    assert "cosine" in table.note["all_routes_ddm"]
    assert {"fig5_ddm_dqn", "fig5_ddm_at_goal"} <= set(table.index)
    assert "all_routes_ddm_cosine" not in table.index


def test_the_covariance_decides_ddm_s_claim():
    runs = ddm_runs(True)
    runs.loc[runs.method == "covariance", "routes"] = 2
    rows = judged(runs).set_index("id").loc[["all_routes_ddm", "all_routes_ddm_cosine"]]
    assert rows[["kind", "verdict"]].values.tolist() == [
        ["claim", "differs"],
        ["variant", "reproduced"],
    ]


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


@pytest.mark.parametrize(
    ("seconds", "power"), [(lambda n: n**2, 2), (lambda n: max(n, n**2 / 2048), 1.2)]
)
def test_the_power_of_n_is_fitted_on_the_last_four_doublings(seconds, power):
    sizes = 2 ** np.arange(1, 13)
    row = runtime_claims(runtimes(seconds, sizes), PAPER["values"])[0]
    assert float(row["ours"]) == pytest.approx(power)
    assert "from 256 to 4,096" in row["note"]
