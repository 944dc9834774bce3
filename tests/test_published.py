"""The figures in the docs are those in results/ and benchmarks/results/."""

import pandas as pd
import pytest
from support import ROOT

from tvs_experiments.grid.layout_tables import METRICS


def table(name):
    return pd.read_csv(ROOT / f"results/{name}.csv")


def assert_says(page, *passages):
    text = " ".join((ROOT / page).read_text().replace("−", "-").split())
    assert [passage for passage in passages if passage not in text] == []


def cells(*values):
    return " | ".join(["", *map(str, values), ""]).strip()


def listed(values, form=".2f"):
    return ", ".join(format(value, form) for value in values)


def tally(claims):
    counts = claims.query("kind == 'claim'").verdict.value_counts()
    return (
        f"{counts.sum()} claims: {counts.reproduced} are reproduced, {counts.differs} differ and "
        f"{counts.get('not_comparable', 0)} are not comparable"
    )


@pytest.fixture(scope="module")
def claims():
    return table("claims").set_index("id")


@pytest.mark.parametrize(
    ("ids", "form", "unit"),
    [
        ("fig2_b fig2_c fig2_d", ".2f", ""),
        ("fig3_multi_goal", ".2f", ""),
        ("fig3_medium fig3_large", ".2f", ""),
        ("fig3_convergence fig5_convergence", ".0f", ""),
        ("fig4_tvs", "+.1f", "%"),
        ("fig4_coverage", "+.1f", "%"),
        ("fig4_entropy", "+.1f", "%"),
        ("fig6_2_paths fig6_4_paths fig6_6_paths", ".2f", ""),
        ("entropy_adds_routes", ".0f", ""),
        ("fig5_low fig5_high", ".0f", ""),
        ("fig5_scores", ".2f", ""),
        ("quasimetric_ppo_only", ".2f", ""),
        ("fig9_resolution fig9_band", "+.1f", "%"),
        ("fig9_subsampling", "+.1f", "%"),
        ("fig10_longer", ".2f", ""),
        ("fig10_quadratic", ".2f", ""),
    ],
)
def test_a_row_of_the_claims(claims, ids, form, unit):
    rows = claims.loc[ids.split()]
    ours = ", ".join(format(value, form) + unit for value in rows.ours)
    (verdict,) = set(rows.verdict)
    assert_says("docs/replication.md", cells(ours, verdict))


def test_the_replication_s_prose(claims):
    sigma, agents = table("sigma").query("environment != 'point_maze'"), table("routes")
    noisy = agents[agents.agent.str.startswith("entropy_0.3")].success_rate
    assert not sigma.sigma_std.any()  # no median flips by seed
    assert_says("README.md", tally(claims))
    assert_says(
        "docs/replication.md",
        tally(claims),
        f"coverage rises by {claims.ours['fig4_coverage_with_doors']:.1f}%",
        f"within {(sigma.sigma / sigma.paper_sigma - 1).abs().max():.0%} in every grid maze",
        f"the lowest is {claims.low['a3_point_eigenvalues']:.0e}",
        f"only {noisy.min():.0%} to {noisy.max():.0%} of the episodes",
    )


def test_the_generated_mazes(claims):
    spread = table("layouts_spread").set_index(["family", "quantity"])

    def ranged(family, quantity, form=".2f"):
        return "{median:{f}} ({low:{f}} to {high:{f}})".format(
            f=form, **spread.loc[family, quantity]
        )

    scores = [key for key in spread.index if key[1].startswith("tvs") and spread.paper[key] > 1]
    rises = [("five_keys", f"% rise in {name}") for name in ("tvs", "coverage_without_doors")]
    tracking = table("layouts_tracking").set_index("metric")[["within", "across"]]
    assert spread.mazes.min() * 3 == len(table("layouts").groupby(["family", "maze"])) == 60
    assert_says(
        "docs/replication.md",
        *(cells(ranged(*key)) for key in scores),
        *(cells(ranged(*key, ".0f")) for key in rises),
        f"in {spread.above_paper[rises[1]]:.0%} of the key mazes",
        *(cells(name, *map(listed, tracking.loc[key].values)) for key, name in METRICS.items()),
    )
    assert_says(
        "README.md",
        cells(f"{claims.ours['fig2_d']:.2f}", ranged("two_sides", "tvs of all")),
        cells(f"{claims.ours['fig3_multi_goal']:.2f}", ranged("four_goals", "tvs of all")),
        cells(f"{claims.ours['fig4_coverage']:.0f}", ranged(*rises[1], ".0f")),
    )


def test_the_point_maze_s_sets():
    scores = table("scores").query("environment == 'point_maze' and sigma_source == 'calibrated'")
    scores = scores.set_index("agent").tvs
    taken = table("fig05_routes").query("episodes >= 0.05 * 1024").groupby("set").size() / 4
    rows = (cells(f"{taken[name]:g}", f"{tvs:.2f}") for name, tvs in scores.items())
    assert_says("docs/replication.md", *rows)
    assert_says("README.md", *(f"{tvs:.2f}" for tvs in scores))


def test_the_quasimetrics():
    means = table("quasimetric").groupby("distance").mean()
    fits = means[["spearman_visited", "scale_visited", "scale_across_walls_visited"]]
    assert_says(
        "docs/replication.md",
        *(cells(*(f"{value:.2f}" for value in row)) for row in fits.values),
        *(cells(listed(row)) for row in means[["tvs_low", "tvs_high"]].dropna().values),
    )


def p_value(name, digits):
    return f"(p = {table('ddm_claims').set_index('id').p_value[name]:.{digits}f})"


def test_the_populations_routes():
    runs, maze = table("ddm_return_tvs"), table("ddm_summary").query("task == 'point_maze'")
    lakes = runs.query(
        "task in ['lake_8x8', 'lake_restarts'] and size == 5 "
        "and method not in ['autoencoder', 'behaviour']"
    ).groupby(["task", "method"])
    found = {key: f"{(own.routes >= 3).sum()} of {len(own)}" for key, own in lakes}
    assert_says(
        "docs/ddm.md",
        *(
            cells(found[key], f"{own.success.mean():.0%}", f"{own.goals.mean():,.0f}")
            for key, own in lakes
        ),
        *(
            cells(f"{r.routes:.2f}", f"{r.success:.1%}", f"{r.path_cost:.0f}", f"{r.goals:,.0f}")
            for r in maze.itertuples()
        ),
        p_value("tvs_beats_baselines_point_maze", 3),
        p_value("tvs_beats_baselines_lake", 2),
    )
    routes = maze.set_index("method").routes
    assert_says(
        "README.md",
        f"find {routes.tvs:.2f} of",
        f"{routes.ddm:.2f} for DDM and {routes.independent:.2f} for",
        found["lake_restarts", "tvs"],
    )


def test_the_gaits():
    assert_says(
        "docs/ddm.md",
        *(
            cells(
                f"{own.mean_return.mean():.1f}",
                f"{own.earns.sum()} of {len(own)}",
                f"{own.is_distinct.sum() / own.seed.nunique():.2f}",
                own.is_new.sum(),
                f"{own[own.is_new].seed.nunique()} of {own.seed.nunique()}",
            )
            for _, own in table("ddm_gaits").groupby("method")
        ),
        p_value("cheetah_new_gaits_tvs", 3),
    )


def test_the_changed_tasks():
    runs = table("ddm_robustness")
    for task, measure, form in (
        ("point_maze", "success", ".0%"),
        ("cheetah", "mean_return", ".1f"),
    ):
        means = runs[runs.task == task].pivot_table(measure, "change", "method", sort=False)
        assert_says(
            "docs/ddm.md", *(cells(*(format(value, form) for value in row)) for row in means.values)
        )


def test_the_appendix_s_claims():
    runs = table("ddm_summary").set_index(["task", "method"]).sort_index()
    point = runs.mean_return["point"]
    assert_says(
        "docs/ddm.md",
        tally(table("ddm_claims")),
        *(p_value(f"all_routes_{method}", 2) for method in ("ddm", "covariance")),
        p_value("ddm_beats_control_point_delay_10", 2),
        f"is {point.ddm:.0f}, against {point.independent:.0f} for",
        *(
            cells(f"{r.mean_return:.0f} ± {r.mean_return_std:.0f}", f"{r.best_return:.0f}")
            for r in runs.loc["hopper_reduced"].itertuples()
        ),
    )


def test_the_speeds():
    speed, command, growth = (
        pd.read_csv(ROOT / f"benchmarks/results/{n}.csv") for n in ("speed", "command", "growth")
    )
    ratios = speed.set_index(["dimensions", "run"]).times_tslearn
    tabled, fused = ratios[2, "table of 830 states"], ratios[17, "Euclidean"]
    assert_says("README.md", f"{tabled:.0f} times as fast", f"{fused:.0f} times on 17-dimensional")
    assert_says(
        "docs/performance.md",
        *(f"**{ratio:.0f}**" for ratio in (tabled, fused)),
        *(
            cells(row.run, f"{row.seconds:.1f}", f"{row.first_over_later:.1f}")
            for row in command.itertuples()
        ),
        *(cells(row.job, f"{row.score_seconds:.2f}") for row in growth.itertuples()),
    )


def test_the_populations_ablations():
    trained, _, penalised, uncopied = table("ddm_ablations").itertuples()
    assert_says(
        "docs/ddm.md",
        f"Without its copies, TVS finds {uncopied.routes:.2f}",
        f"its loss is {trained.encoder_loss:.2f}",
        f"the goals do not rise: {trained.goals:,.0f}",
        f"and {penalised.learners_at_goal:.1f} under DDM",
    )


def test_the_point_maze_s_ablations():
    fits = table("quasimetric_ablations").groupby("distance").spearman_visited.mean()
    counts = table("routes_clipped").groupby(["agent", "seed"]).episodes
    assert_says(
        "docs/replication.md",
        f"{fits.ppo_and_random:.3f} with random motion alone, and {fits.ppo_reversed:.3f} with",
        f"at least {(counts.max() / counts.sum()).min():.0%} of its successes",
    )
