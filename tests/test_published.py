"""The figures in the docs are those in results/ and benchmarks/results/."""

import pandas as pd
from support import ROOT

from tvs_experiments.article import tables


def table(name):
    return pd.read_csv(ROOT / f"results/{name}.csv")


def assert_says(page, *passages):
    text = " ".join((ROOT / page).read_text().replace("−", "-").split())
    assert [passage for passage in passages if passage not in text] == []


def cells(*values):
    return " | ".join(["", *map(str, values), ""]).strip()


def test_the_readme_s_account_of_the_replication():
    claims, split = table("claims"), tables.split(table("fig05_split")).high
    counts, rows = tables.tally(claims), claims.set_index("id")
    assert_says(
        "README.md",
        f"{counts.sum()} claims: {counts.reproduced} reproduced, {counts.attainable} attainable, "
        f"{counts.differs} that differ and {counts.not_comparable} not comparable",
        f"four goals score {rows.ours['fig3_multi_goal']:.2f}",
        f"routes score {split.as_played:.2f}, or {split.equal_length:.2f} when",
    )
    better = ["contribution2_correlates_better", "contribution2_correlates_better_across"]
    assert rows.verdict[better].tolist() == ["differs", "reproduced"]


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


def test_hopper():
    runs = table("ddm_summary").set_index(["task", "method"]).sort_index()
    assert_says(
        "docs/ddm.md",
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
    usual = table("ddm_return_tvs").query("task == 'lake_4x4' and method == 'ddm' and seed < 3")
    assert_says(
        "docs/ddm.md",
        f"its loss is {usual.encoder_loss.mean():.2f}",
        f"Without its copies, TVS finds {uncopied.routes:.2f}",
        f"its loss is {trained.encoder_loss:.2f}",
        f"the goals do not rise: {trained.goals:,.0f} against {usual.goals.mean():,.0f}",
        f"and {penalised.learners_at_goal:.1f} under DDM",
    )


def test_the_quasimetric_s_ablations():
    fits = table("quasimetric_ablations").groupby("distance").spearman_visited.mean()
    assert_says(
        "docs/method.md",
        f"is {fits.ppo_only:.2f} as it stands, {fits.ppo_and_random:.2f} with random motion, "
        f"{fits.ppo_reversed:.2f} with reversed steps and {fits.ppo_our_loss:.2f} with",
    )
