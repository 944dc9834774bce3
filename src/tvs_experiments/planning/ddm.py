"""The folders and targets of the rules in ddm.smk and ddm_uses.smk."""

from collections.abc import Iterable
from dataclasses import asdict

from tvs_experiments.config.ddm import FIGURE_5_LAKES, GAIT_TASK, MAZE_TASK
from tvs_experiments.config.schema import Settings
from tvs_experiments.ddm import runs as ddm_runs
from tvs_experiments.planning.cache import Cache, Place, Target, combined

GOAL_TABLES = {"ddm_fig6": "table3", "ddm_fig7": "table4"}


def population_folders(
    cache: Cache, settings: Settings, batches: Iterable[ddm_runs.Batch]
) -> tuple[dict[ddm_runs.Batch, Place], list[Place]]:
    """The place of each batch, and that of each task's scores."""
    ddm, trained = settings.ddm, {}
    for batch in batches:
        training = ddm_runs.training(settings, batch)
        trained[batch] = cache.folder("population", batch.label, **training)
        cache.requests[trained[batch]["batch"]] = ddm_runs.request(settings, batch)
    return trained, [
        cache.folder(
            "population_scores",
            name,
            batches=[place for batch, place in trained.items() if batch.task == name],
            has_goal=ddm.tasks[name].env in ("lake", "point_maze"),
            has_routes=ddm.tasks[name].env in ("lake", "point_maze", "point", "swimmer"),
            kind=ddm.tasks[name].distance,
            **{key: getattr(settings.metric, key) for key in ("sigma", "band", "q")},
        )
        for name in dict.fromkeys(batch.task for batch in trained)
    ]


def side_table(
    cache: Cache, settings: Settings, name: str, batches: Iterable[ddm_runs.Batch]
) -> list[str]:
    """The file of a summary of populations that are not part of the target ddm."""
    place = cache.folder(
        "ddm_side_table", name, tasks=population_folders(cache, settings, batches)[1]
    )
    return cache.outputs(place | {"name": name}, "ddm_side_table")


def use_folders(
    cache: Cache, settings: Settings, trained: dict[ddm_runs.Batch, Place]
) -> dict[str, list[Place]]:
    """The places of `robustness` and of `gaits`. A list is empty if its tasks are not run."""

    def of(*tasks: str) -> dict[ddm_runs.Batch, Place]:
        usual = {(task, settings.ddm.size_of(task)) for task in tasks}
        return {batch: at for batch, at in trained.items() if (batch.task, batch.size) in usual}

    places: dict[str, list[Place]] = {"robustness": [], "gaits": []}
    if changed := list(of(MAZE_TASK, GAIT_TASK).values()):
        places["robustness"] = [cache.folder("ddm_robustness_table", "robustness", batches=changed)]
    running = of(GAIT_TASK)
    if any(batch.method == "independent" for batch in running):  # against which a gait is new
        first = [b for b in running if b.seeds[0] == settings.seeds[0]]
        inputs = {"batches": list(running.values()), "filmed": [running[b] for b in first]}
        places["gaits"] = [cache.folder("ddm_gaits_table", "gaits", **inputs)]
    return places


def ddm_folders(
    cache: Cache, settings: Settings
) -> tuple[Place, list[str], dict[str, list[Place]]]:
    """The place of the tables, the figures that have something to show, and `use_folders`."""
    ddm, maze = settings.ddm, settings.point_maze
    trained, tasks = population_folders(cache, settings, ddm_runs.batches(settings))
    uses = use_folders(cache, settings, trained)
    shown = {
        name: [trained[batch] for batch in batches]
        for name, batches in ddm_runs.shown(settings).items()
    }
    theorem = cache.folder("ddm_theorem_table", "theorem", **asdict(ddm.theorem))
    place = {
        **theorem,
        **cache.folder(
            "ddm_claims_table",
            "tables",
            **shown,
            **uses,
            tasks=tasks,
            lakes={name: ddm.tasks[name].layout for name in FIGURE_5_LAKES},
            theorem=theorem,
            size=ddm.size_of(FIGURE_5_LAKES[0]),
            maze_routes=len(maze.routes),
            paper=ddm.paper,
        ),
        **cache.folder("ddm_return_figure", "figures", maze_layout=maze.layout),
    }
    return place, list(shown), uses


def ddm_targets(cache: Cache, settings: Settings) -> dict[str, Target]:
    place, shown, uses = ddm_folders(cache, settings)
    writers = {
        "ddm_return_tvs": ["ddm_return_table", "ddm_return_figure"],
        "ddm_summary": ["ddm_summary_table"],
        "ddm_claims": ["ddm_claims_table"],
    }
    optional = {
        "ddm_fig5": ["ddm_paths_table", "ddm_fig5_figure"],
        "ddm_paths": ["ddm_paths_table", "ddm_paths_figure"],
        "ddm_fig6": ["ddm_curves_table", "ddm_goals_by_method", "ddm_fig6_figure"],
        "ddm_fig7": ["ddm_curves_table", "ddm_goals_by_size", "ddm_fig7_figure"],
    }
    scores = cache.path(place, "ddm_summary_table")
    single = {name: Target(cache.outputs(place, *rules), scores) for name, rules in writers.items()}
    single["ddm_theorem"] = Target(cache.outputs(place, "ddm_theorem_table"))
    for name in shown:
        single[name] = Target(cache.outputs(place | {"name": name}, *optional[name]))
        if name in GOAL_TABLES:
            single[f"ddm_{GOAL_TABLES[name]}"] = Target(cache.outputs(place, optional[name][1]))
    for folder in uses["robustness"]:
        at = folder | cache.folder("ddm_robustness_figure", "figures")
        rules = "ddm_robustness_table", "ddm_robustness_figure"
        single["ddm_robustness"] = Target(cache.outputs(at, *rules))
    for folder in uses["gaits"]:
        at = folder | cache.folder("ddm_gaits_figure", "figures")
        files = cache.outputs(at, "ddm_gaits_table", "ddm_gaits_figure", "ddm_gaits_video")
        single["ddm_gaits"] = Target(files)
    targets = {"ddm": combined(single, "ddm_summary"), **single}
    if trials := list(ddm_runs.trials(settings)):
        targets["ddm_tuning"] = Target(side_table(cache, settings, "ddm_tuning", trials))
    ablations = ddm_runs.batches(settings, settings.ddm.ablations)
    return targets | {
        "ddm_ablations": Target(side_table(cache, settings, "ddm_ablations", ablations))
    }
