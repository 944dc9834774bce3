# A user's own study: any Gymnasium environment and stable-baselines3 algorithm.


from tvs_experiments.config.overrides import file_name, swept_keys
from tvs_experiments.pipeline.code import dependencies
from tvs_experiments.study import points


def agent_folders(run_settings, seed):
    study = run_settings.study
    making = ("env", "env_kwargs", "wrappers", "envs", "normalize", "algorithm", "policy")
    playing = ("episodes", "deterministic", "key", "dims")
    return {
        **folder(
            rules.study_setup,
            f"{study.env},{study.algorithm}",
            **{key: getattr(study, key) for key in making},
            hyperparameters=study.own_hyperparameters(),
            users_code=dependencies(study.imported_names()),
        ),
        **folder(
            rules.study_training,
            f"seed_{seed}",
            seed=seed,
            steps=study.steps,
            checkpoints=study.checkpoints,
        ),
        **folder(
            rules.study_rollouts,
            f"episodes={study.episodes}",
            **{key: getattr(study, key) for key in playing},
        ),
    }


def study_folders(runs):
    """By run, the place of its scores. By published folder, the place of a plot and a report."""
    agents = {
        run.name: [agent_folders(run.settings, seed) for seed in run.settings.seeds] for run in runs
    }
    scored, outputs = {}, {}
    for alike in points.grouped(runs, points.states):
        study = alike[0].settings.study
        # Points that differ only in the metric share their agents, which must not count twice.
        fitted = {str(agent): agent for run in alike for agent in agents[run.name]}
        scale = folder(
            rules.study_distance,
            f"{study.env},{study.distance}",
            agents=list(fitted.values()),
            distance=study.distance,
        )
        for run in alike:
            metric = points.metric(run.settings)
            scored[run.name] = scale | folder(
                rules.study_scores, run.name, agents=agents[run.name], metric=metric
            )
        for group in points.grouped(alike, points.metric):
            fixed = [key for key in swept_keys(runs) if key not in swept_keys(group)]
            name = file_name([f"{key}={group[0].point[key]}" for key in fixed]) if fixed else ""
            outputs[name] = scale | group_folder(group, agents, scored)
    return scored, outputs


def group_folder(runs, agents, scored):
    values = [{key: run.point[key] for key in swept_keys(runs)} for run in runs]
    return folder(
        rules.study_table,
        "outputs",
        runs=[scored[run.name] for run in runs],
        points=values,
        labels=[points.label(point) or runs[0].settings.study.algorithm for point in values],
        agents=[agent for run in runs for agent in agents[run.name]],
        names=[
            points.label(point | {"seed": seed})
            for run, point in zip(runs, values)
            for seed in run.settings.seeds
        ],
        metric=points.metric(runs[0].settings),
    )


def study_target(place):
    files = outputs(place, rules.study_scores, rules.study_summary)
    return Target(files, scores=files[1])


rule study_setup:
    """Build the environment and the model once, so that a mistake shows before any training."""
    output:
        "results/cache/study/{setup}/setup.npz",
    log:
        "results/logs/study_setup/{setup}.log",
    priority: 1
    localrule: True
    params:
        **settings(
            "env",
            "env_kwargs",
            "wrappers",
            "envs",
            "normalize",
            "algorithm",
            "policy",
            "hyperparameters",
        ),
    script:
        "../scripts/study/setup.py"


rule study_training:
    """One seed, with its checkpoints."""
    input:
        setup="results/cache/study/{setup}/setup.npz",
    output:
        "results/cache/study/{setup}/{training}/checkpoints.npz",
        models=directory("results/cache/study/{setup}/{training}/models"),
    log:
        "results/logs/study_training/{setup}/{training}.log",
    resources:
        mem_mb=growing(2000),
        runtime=growing(60),
    params:
        **settings("seed", "steps", "checkpoints"),
    script:
        "../scripts/study/training.py"


rule study_rollouts:
    """Each checkpoint's episodes."""
    input:
        agent="results/cache/study/{setup}/{training}/checkpoints.npz",
    output:
        "results/cache/study/{setup}/{training}/{episodes}/rollouts.npz",
    log:
        "results/logs/study_rollouts/{setup}/{training}/{episodes}.log",
    resources:
        mem_mb=growing(2000),
        runtime=growing(20),
    params:
        **settings("episodes", "deterministic", "key", "dims"),
    script:
        "../scripts/study/rollouts.py"


rule study_distance:
    """One distance and sigma, for every point of the sweep that has these states."""
    input:
        agents=gather("agents", rules.study_rollouts.output),
    output:
        "results/cache/study/{scale}/distance.npz",
    log:
        "results/logs/study_distance/{scale}.log",
    resources:
        mem_mb=growing(4000),
        runtime=growing(20),
    params:
        **settings("distance"),
    script:
        "../scripts/study/distance.py"


rule study_scores:
    """The return and diversity of each of a point's checkpoints."""
    input:
        agents=gather("agents", rules.study_rollouts.output),
        distance="results/cache/study/{scale}/distance.npz",
    output:
        "results/cache/study/{scale}/{scores}/study_checkpoints.csv",
    log:
        "results/logs/study_scores/{scale}/{scores}.log",
    resources:
        mem_mb=growing(2000),
        runtime=growing(20),
    params:
        **settings("metric"),
    script:
        "../scripts/study/scores.py"


rule study_summary:
    input:
        checkpoints="results/cache/study/{scale}/{scores}/study_checkpoints.csv",
    output:
        "results/cache/study/{scale}/{scores}/study_scores.csv",
    log:
        "results/logs/study_summary/{scale}/{scores}.log",
    localrule: True
    script:
        "../scripts/study/summary.py"


rule study_table:
    input:
        parts=gather("runs", rules.study_scores.output),
    output:
        table("results/cache/study/{scale}/{outputs}/checkpoints.csv"),
    log:
        "results/logs/study_table/{scale}/{outputs}.log",
    localrule: True
    params:
        **settings("points"),
    script:
        "../scripts/study/table.py"


rule study_figure:
    input:
        parts=gather("runs", rules.study_scores.output),
    output:
        figure("results/cache/study/{scale}/{outputs}/training.png"),
    log:
        "results/logs/study_figure/{scale}/{outputs}.log",
    localrule: True
    params:
        **settings("labels"),
    script:
        "../scripts/study/figure.py"


rule study_report:
    input:
        agents=gather("agents", rules.study_rollouts.output),
        distance="results/cache/study/{scale}/distance.npz",
    output:
        "results/cache/study/{scale}/{outputs}/report.html",
    log:
        "results/logs/study_report/{scale}/{outputs}.log",
    resources:
        mem_mb=growing(4000),
        runtime=growing(20),
    params:
        **settings("names", "metric"),
    script:
        "../scripts/study/report.py"
