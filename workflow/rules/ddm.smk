# Population training: Figs. 5 to 7 and Tables 3 and 4 of DDM's appendix, and return by TVS.


from tvs_experiments.config.ddm import FIGURE_5_LAKES, ROUTE_TASK
from tvs_experiments.ddm import runs as ddm_runs

GOAL_TABLES = {"ddm_fig6": "table3", "ddm_fig7": "table4"}
REQUESTS = {}  # by folder, what its job asks of a cluster


def population_folders(run_settings, batches):
    """The place of each batch, and that of each task's scores."""
    ddm, trained = run_settings.ddm, {}
    for batch in batches:
        training = ddm_runs.training(run_settings, batch)
        trained[batch] = folder(rules.population, batch.label, **training)
        REQUESTS[trained[batch]["batch"]] = ddm_runs.request(run_settings, batch)
    return trained, [
        folder(
            rules.population_scores,
            name,
            batches=[place for batch, place in trained.items() if batch.task == name],
            has_goal=ddm.tasks[name].env in ("lake", "point_maze"),
            has_routes=ddm.tasks[name].env in ("lake", "point_maze", "point", "swimmer"),
            kind=ddm.tasks[name].distance,
            **{key: getattr(run_settings.metric, key) for key in ("sigma", "band", "q")},
        )
        for name in dict.fromkeys(batch.task for batch in trained)
    ]


def side_table(run_settings, name, batches):
    """The file of a summary of populations that are not part of the target ddm."""
    place = folder(rules.ddm_side_table, name, tasks=population_folders(run_settings, batches)[1])
    return outputs(place | {"name": name}, rules.ddm_side_table)


def ddm_folders(run_settings):
    """The place of the tables and figures, and the figures that have something to show."""
    ddm, maze = run_settings.ddm, run_settings.point_maze
    trained, tasks = population_folders(run_settings, ddm_runs.batches(run_settings))
    shown = {
        name: [trained[batch] for batch in batches]
        for name, batches in ddm_runs.shown(run_settings).items()
    }
    place = {
        **folder(
            rules.ddm_claims_table,
            "tables",
            **shown,
            tasks=tasks,
            lake=ROUTE_TASK,
            lakes={name: ddm.tasks[name].layout for name in FIGURE_5_LAKES},
            beta=ddm.beta,
            size=ddm.size_of(ROUTE_TASK),
            maze_routes=len(maze.routes),
            paper=ddm.paper,
        ),
        **folder(rules.ddm_return_figure, "figures", maze_layout=maze.layout),
    }
    return place, list(shown)


def ddm_targets(run_settings):
    place, shown = ddm_folders(run_settings)
    writers = {
        "ddm_return_tvs": [rules.ddm_return_table, rules.ddm_return_figure],
        "ddm_summary": [rules.ddm_summary_table],
        "ddm_claims": [rules.ddm_claims_table],
    }
    optional = {
        "ddm_fig5": [rules.ddm_paths_table, rules.ddm_fig5_figure],
        "ddm_paths": [rules.ddm_paths_table, rules.ddm_paths_figure],
        "ddm_fig6": [rules.ddm_curves_table, rules.ddm_goals_by_method, rules.ddm_fig6_figure],
        "ddm_fig7": [rules.ddm_curves_table, rules.ddm_goals_by_size, rules.ddm_fig7_figure],
    }
    scores = path_in(place, rules.ddm_summary_table.output)
    single = {name: Target(outputs(place, *own), scores) for name, own in writers.items()}
    for name in shown:
        single[name] = Target(outputs(place | {"name": name}, *optional[name]))
        if name in GOAL_TABLES:
            single[f"ddm_{GOAL_TABLES[name]}"] = Target(outputs(place, optional[name][1]))
    targets = {"ddm": combined(single, "ddm_summary"), **single}
    if trials := list(ddm_runs.trials(run_settings)):
        targets["ddm_tuning"] = Target(side_table(run_settings, "ddm_tuning", trials))
    ablations = ddm_runs.batches(run_settings, run_settings.ddm.ablations)
    return targets | {"ddm_ablations": Target(side_table(run_settings, "ddm_ablations", ablations))}


def by_size(name):
    return lambda wildcards, attempt: growing(REQUESTS[wildcards.batch][name])(wildcards, attempt)


rule population:
    """Populations of one task, learner and method, for a few seeds."""
    output:
        "results/cache/ddm/{batch}/populations.npz",
    log:
        "results/logs/population/{batch}.log",
    resources:
        mem_mb=by_size("mem_mb"),
        runtime=by_size("runtime"),
    params:
        **settings(
            "run", "seeds", "task", "learner", "signal", "budget", "dims", "evaluation_episodes"
        ),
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


rule ddm_claims_table:
    input:
        runs="results/cache/ddm/{tables}/ddm_return_tvs.csv",
    output:
        table("results/cache/ddm/{tables}/ddm_claims.csv"),
    log:
        "results/logs/ddm_claims_table/{tables}.log",
    localrule: True
    params:
        **settings("lake", "size", "maze_routes", "beta", "paper", layouts="lakes"),
    script:
        "../scripts/ddm/claims.py"
