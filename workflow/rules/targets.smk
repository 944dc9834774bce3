# What each target builds, for every point of the sweep.


from dataclasses import asdict

from tvs_experiments.config.overrides import as_yaml, file_name, swept_keys


def paper_targets(run_settings):
    (grid, shown), (point, seeds) = grid_folders(run_settings), point_maze_folders(run_settings)

    def scores_of(mazes):
        return path_in(summary_folders(run_settings, mazes), rules.scores_table.output)

    in_grid = grid_targets(grid, shown, scores_of)
    in_point_maze = point_maze_targets(point, scores_of(seeds))

    def summaries(mazes, parts):
        place = summary_folders(run_settings, mazes, parts)
        scores = path_in(place, rules.scores_table.output)
        return {
            "fig08": Target(outputs(place, rules.fig08_table, rules.fig08_figure), scores),
            "scores": Target([scores], scores),
            "sigma": Target(outputs(place, rules.sigma_table)),
            "claims": Target(outputs(place, rules.claims_table), scores),
        }

    layouts = {"layouts": layouts_target(run_settings)}
    single = in_grid | layouts | in_point_maze | summaries(shown["mazes"] + seeds, [grid, point])
    return {
        "all": combined(single, "scores"),
        "discrete": combined(in_grid | summaries(shown["mazes"], [grid]), "scores"),
        "continuous": combined(in_point_maze | summaries(seeds, [point]), "scores"),
        **single,
    }


def targets_of(run_settings):
    targets = paper_targets(run_settings) | ddm_targets(run_settings)
    ablations = point_maze_ablations(run_settings) + targets["ddm_ablations"].files
    return targets | {"ablations": Target(ablations)}


SWEEP = file_name(OVERRIDES)
STUDY_SCORES, STUDY_OUTPUTS = study_folders(RUNS)
TARGETS = [
    targets_of(point.settings) | {"study": study_target(STUDY_SCORES[point.name])} for point in RUNS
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
