# What each target builds, for every point of the sweep.


from dataclasses import asdict
from typing import NamedTuple

from tvs_experiments.config.overrides import as_yaml, file_name, swept_keys


class Target(NamedTuple):
    """The files to publish, and the table of scores that stands for the run in a sweep."""

    files: list
    scores: str = ""


def outputs(place, *writers):
    return [path_in(place, writer.output) for writer in writers]


def paper_targets(run_settings):
    (grid, shown), (point, seeds) = grid_folders(run_settings), point_maze_folders(run_settings)

    def scores_of(mazes):
        return path_in(summary_folders(run_settings, mazes), rules.scores_table.output)

    def paths(name):
        files = outputs(grid | {"name": name}, rules.paths_table, rules.paths_figure)
        return Target(files, scores_of(shown[name]))

    in_grid = {
        "fig01": Target(outputs(grid, rules.fig01_table, rules.fig01_figure)),
        "fig02": paths("fig02"),
        "fig03": Target(
            outputs(grid, rules.fig03_table, rules.visits_table, rules.fig03_figure),
            scores_of(shown["fig03"]),
        ),
        "fig04": Target(
            outputs(grid, rules.fig04_table, rules.fig04_figure), scores_of(shown["fig04"])
        ),
        "fig06": paths("fig06"),
        "fig07": paths("fig07"),
        "fig11": Target(
            outputs(grid, rules.fig11_table, rules.fig11_figure), scores_of(shown["fig02"])
        ),
        "table1": Target(outputs(grid, rules.controlled_changes)),
    }
    in_point_maze = {
        "fig05": Target(outputs(point, rules.fig05_table, rules.fig05_figure), scores_of(seeds)),
        "fig09": Target(outputs(point, rules.fig09_table, rules.fig09_figure)),
        "fig10": Target(outputs(point, rules.fig10_table, rules.fig10_figure)),
        "routes": Target(outputs(point, rules.routes_table)),
        "quasimetric_check": Target(
            outputs(point, rules.quasimetric_table, rules.quasimetric_figure)
        ),
    }

    def summaries(mazes, parts):
        place = summary_folders(run_settings, mazes, parts)
        scores = path_in(place, rules.scores_table.output)
        return {
            "fig08": Target(outputs(place, rules.fig08_table, rules.fig08_figure), scores),
            "scores": Target([scores], scores),
            "sigma": Target(outputs(place, rules.sigma_table)),
            "claims": Target(outputs(place, rules.claims_table), scores),
        }

    single = in_grid | in_point_maze | summaries(shown["mazes"] + seeds, [grid, point])
    return {
        "all": combined(single, "scores"),
        "discrete": combined(in_grid | summaries(shown["mazes"], [grid]), "scores"),
        "continuous": combined(in_point_maze | summaries(seeds, [point]), "scores"),
        **single,
    }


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
    return {"ddm": combined(single, "ddm_summary"), **single}


def combined(targets, scored):
    files = [path for target in targets.values() for path in target.files]
    return Target(list(dict.fromkeys(files)), targets[scored].scores)


def study_target(place):
    files = outputs(place, rules.study_scores, rules.study_summary)
    return Target(files, scores=files[1])


SWEEP = file_name(OVERRIDES)
STUDY_SCORES, STUDY_OUTPUTS = study_folders(RUNS)
TARGETS = [
    paper_targets(point.settings)
    | ddm_targets(point.settings)
    | {"study": study_target(STUDY_SCORES[point.name])}
    for point in RUNS
]
STUDY_FILES = {
    str(Path("studies", SWEEP, name, Path(path).name)): path
    for name, place in STUDY_OUTPUTS.items()
    for path in outputs(
        place, rules.study_table, rules.study_figure, rules.study_report, rules.study_distance
    )
}


def published_runs(name):
    """A run's scores are needed only for a sweep's table, which any override asks for."""
    return [
        {
            "name": point.name,
            "overrides": list(point.overrides),
            "point": point.point,
            "settings": asdict(point.settings),
            "files": targets[name].files,
            "scores": targets[name].scores if OVERRIDES else "",
        }
        for point, targets in zip(RUNS, TARGETS)
        if name in targets
    ]


def made_together(name):
    return STUDY_FILES if name == "study" else {}


def needed(name):
    paths = [path for run in published_runs(name) for path in (*run["files"], run["scores"])]
    return list(dict.fromkeys(filter(None, [*paths, *made_together(name).values()])))


# With no output, a target runs every time, so that no committed figure is taken as up to date.
for target in dict.fromkeys(name for targets in TARGETS for name in targets):

    rule:
        name:
            target
        default_target: target == "all"
        input:
            lambda _, target=target: needed(target),
        log:
            f"results/logs/{target}.log",
        localrule: True
        params:
            runs=lambda _, target=target: published_runs(target),
            sweep=SWEEP,
            swept=swept_keys(RUNS),
            together=lambda _, target=target: made_together(target),
        script:
            "../scripts/publish.py"


rule config:
    """Print the resolved settings of each point, and run nothing."""
    localrule: True
    params:
        text=lambda _: as_yaml(RUNS),
    script:
        "../scripts/config.py"
