"""The folders and targets of the rules in study.smk."""

from collections.abc import Sequence

from tvs_experiments.config.overrides import Run, file_name, swept_keys
from tvs_experiments.config.schema import Settings
from tvs_experiments.pipeline.code import dependencies
from tvs_experiments.planning import points
from tvs_experiments.planning.cache import Cache, Place, Target


def agent_folders(cache: Cache, settings: Settings, seed: int) -> Place:
    study = settings.study
    making = ("env", "env_kwargs", "wrappers", "envs", "normalize", "algorithm", "policy")
    playing = ("episodes", "deterministic", "key", "dims", "repeats")
    return {
        **cache.folder(
            "study_setup",
            f"{study.env},{study.algorithm}",
            **{key: getattr(study, key) for key in making},
            hyperparameters=study.own_hyperparameters(),
            users_code=dependencies(study.imported_names()),
        ),
        **cache.folder(
            "study_training",
            f"seed_{seed}",
            seed=seed,
            steps=study.steps,
            checkpoints=study.checkpoints,
        ),
        **cache.folder(
            "study_rollouts",
            f"episodes={study.episodes}",
            **{key: getattr(study, key) for key in playing},
        ),
    }


def study_folders(cache: Cache, runs: Sequence[Run]) -> tuple[dict[str, Place], dict[str, Place]]:
    """By run, the place of its scores. By published folder, the place of a plot and a report."""
    agents = {
        run.name: [agent_folders(cache, run.settings, seed) for seed in run.settings.seeds]
        for run in runs
    }
    scored, outputs = {}, {}
    for alike in points.grouped(runs, points.states):
        study = alike[0].settings.study
        # Points that differ only in the metric share their agents, which must not count twice.
        fitted = {str(agent): agent for run in alike for agent in agents[run.name]}
        scale = cache.folder(
            "study_distance",
            f"{study.env},{study.distance}",
            agents=list(fitted.values()),
            distance=study.distance,
        )
        for run in alike:
            metric = points.metric(run.settings)
            scored[run.name] = scale | cache.folder(
                "study_scores", run.name, agents=agents[run.name], metric=metric
            )
        for group in points.grouped(alike, points.metric):
            fixed = [key for key in swept_keys(runs) if key not in swept_keys(group)]
            name = file_name([f"{key}={group[0].point[key]}" for key in fixed]) if fixed else ""
            outputs[name] = scale | group_folder(cache, group, agents, scored)
    return scored, outputs


def group_folder(
    cache: Cache, runs: Sequence[Run], agents: dict[str, list[Place]], scored: dict[str, Place]
) -> Place:
    values = [{key: run.point[key] for key in swept_keys(runs)} for run in runs]
    return cache.folder(
        "study_table",
        "outputs",
        runs=[scored[run.name] for run in runs],
        points=values,
        labels=[points.label(point) or runs[0].settings.study.algorithm for point in values],
        agents=[agent for run in runs for agent in agents[run.name]],
        names=[
            points.label(point | {"seed": seed})
            for run, point in zip(runs, values, strict=True)
            for seed in run.settings.seeds
        ],
        metric=points.metric(runs[0].settings),
    )


def study_target(cache: Cache, place: Place) -> Target:
    files = cache.outputs(place, "study_scores", "study_summary")
    return Target(files, scores=files[1])
