# Population training: Figs. 5 to 7 and Tables 3 and 4 of DDM's appendix, and return by TVS.


rule population:
    """Populations of one task, learner and method, for a few seeds."""
    output:
        "results/cache/ddm/{batch}/populations.npz",
    log:
        "results/logs/population/{batch}.log",
    resources:
        mem_mb=CACHE.requested("mem_mb"),
        runtime=CACHE.requested("runtime"),
    params:
        **settings(
            "run", "seeds", "task", "learner", "signal", "budget", "dims", "evaluation_episodes"
        ),
        **settings("patience"),
    script:
        "../scripts/ddm/population.py"


rule population_scores:
    """The return, routes and TVS of all of a task's populations."""
    input:
        batches=gather("batches", rules.population.output),
    output:
        "results/cache/ddm/{task}/scores.npz",
    log:
        "results/logs/population_scores/{task}.log",
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **settings("has_goal", "has_routes", "kind", "sigma", "band", "q"),
    script:
        "../scripts/ddm/scores.py"


rule ddm_return_table:
    input:
        parts=gather("tasks", rules.population_scores.output),
    output:
        table("results/cache/ddm/{tables}/ddm_return_tvs.csv"),
    log:
        "results/logs/ddm_return_table/{tables}.log",
    localrule: True
    script:
        "../scripts/metric/concatenate.py"


rule ddm_return_figure:
    input:
        table="results/cache/ddm/{tables}/ddm_return_tvs.csv",
    output:
        figure("results/cache/ddm/{tables}/{figures}/ddm_return_tvs.png"),
    log:
        "results/logs/ddm_return_figure/{tables}/{figures}.log",
    localrule: True
    script:
        "../scripts/ddm/return_figure.py"


rule ddm_summary_table:
    input:
        runs="results/cache/ddm/{tables}/ddm_return_tvs.csv",
    output:
        table("results/cache/ddm/{tables}/ddm_summary.csv"),
    log:
        "results/logs/ddm_summary_table/{tables}.log",
    localrule: True
    script:
        "../scripts/ddm/summary.py"


rule ddm_side_table:
    """The ablations, or the trials from which the signals' settings were chosen."""
    input:
        parts=gather("tasks", rules.population_scores.output),
    output:
        table("results/cache/ddm/side/{side}/{name}.csv"),
    log:
        "results/logs/ddm_side_table/{side}/{name}.log",
    localrule: True
    script:
        "../scripts/ddm/side_table.py"


rule ddm_paths_table:
    input:
        batches=gather("{name}", rules.population.output),
    output:
        table("results/cache/ddm/{tables}/{name}.csv"),
    log:
        "results/logs/ddm_paths_table/{tables}/{name}.log",
    wildcard_constraints:
        name="ddm_fig5|ddm_paths",
    localrule: True
    params:
        **settings("lakes"),
    script:
        "../scripts/ddm/paths_table.py"


rule ddm_fig5_figure:
    input:
        table="results/cache/ddm/{tables}/ddm_fig5.csv",
    output:
        figure("results/cache/ddm/{tables}/{figures}/ddm_fig5.png"),
    log:
        "results/logs/ddm_fig5_figure/{tables}/{figures}.log",
    localrule: True
    params:
        **settings("lakes"),
    script:
        "../scripts/ddm/lake_figure.py"


rule ddm_paths_figure:
    input:
        table="results/cache/ddm/{tables}/ddm_paths.csv",
    output:
        figure("results/cache/ddm/{tables}/{figures}/ddm_paths.png"),
    log:
        "results/logs/ddm_paths_figure/{tables}/{figures}.log",
    localrule: True
    params:
        **settings(layout="maze_layout"),
    script:
        "../scripts/ddm/paths_figure.py"


rule ddm_curves_table:
    input:
        batches=gather("{name}", rules.population.output),
    output:
        table("results/cache/ddm/{tables}/{name}.csv"),
    log:
        "results/logs/ddm_curves_table/{tables}/{name}.log",
    wildcard_constraints:
        name="ddm_fig6|ddm_fig7",
    localrule: True
    script:
        "../scripts/ddm/curves_table.py"


rule ddm_goals_by_method:
    input:
        curves="results/cache/ddm/{tables}/ddm_fig6.csv",
    output:
        table("results/cache/ddm/{tables}/ddm_table3.csv"),
    log:
        "results/logs/ddm_goals_by_method/{tables}.log",
    localrule: True
    params:
        **settings("paper"),
        by="method",
    script:
        "../scripts/ddm/goals_table.py"


rule ddm_fig6_figure:
    input:
        table="results/cache/ddm/{tables}/ddm_fig6.csv",
        goals="results/cache/ddm/{tables}/ddm_table3.csv",
    output:
        figure("results/cache/ddm/{tables}/{figures}/ddm_fig6.png"),
    log:
        "results/logs/ddm_fig6_figure/{tables}/{figures}.log",
    localrule: True
    params:
        by="method",
    script:
        "../scripts/ddm/curves_figure.py"


rule ddm_goals_by_size:
    input:
        curves="results/cache/ddm/{tables}/ddm_fig7.csv",
    output:
        table("results/cache/ddm/{tables}/ddm_table4.csv"),
    log:
        "results/logs/ddm_goals_by_size/{tables}.log",
    localrule: True
    params:
        **settings("paper"),
        by="size",
    script:
        "../scripts/ddm/goals_table.py"


rule ddm_fig7_figure:
    input:
        table="results/cache/ddm/{tables}/ddm_fig7.csv",
        goals="results/cache/ddm/{tables}/ddm_table4.csv",
    output:
        figure("results/cache/ddm/{tables}/{figures}/ddm_fig7.png"),
    log:
        "results/logs/ddm_fig7_figure/{tables}/{figures}.log",
    localrule: True
    params:
        by="size",
    script:
        "../scripts/ddm/curves_figure.py"
