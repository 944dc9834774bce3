"""The folders and targets of the rules in grid.smk and layouts.smk."""

from collections.abc import Callable
from dataclasses import asdict

from tvs_experiments.config.schema import Settings
from tvs_experiments.grid.generated import FAMILIES
from tvs_experiments.grid.panels import PANELS
from tvs_experiments.planning.cache import Cache, Place, Target
from tvs_experiments.planning.metric import metric_folders


def maze_folders(cache: Cache, settings: Settings, name: str) -> Place:
    maze, grid = settings.mazes[name], settings.grid
    walks = settings.metric.calibration_walks
    return {
        "part": "grid",
        **cache.folder(
            "soft_value_iteration",
            name,
            environment=name,
            layout=maze.layout,
            policies=asdict(maze)["policies"],
            temperature=grid.temperature,
        ),
        **cache.folder(
            "rollouts",
            f"rollouts={grid.rollouts}",
            agents=maze.agents,
            seeds=settings.seeds,
            episode_count=grid.rollouts,
            max_steps=grid.max_steps,
        ),
        "distance": "shortest_paths",
        **cache.folder("shortest_paths", "cells"),
        **cache.folder("sigma_calibration", f"walks={walks}", baseline=maze.baseline, walks=walks),
        **metric_folders(cache, settings, name),
    }


def grid_folders(cache: Cache, settings: Settings) -> tuple[Place, dict[str, list[Place]]]:
    """The place of the tables and figures, and by figure the places of the mazes that it shows."""
    metric = {key: getattr(settings.metric, key) for key in ("sigma", "band", "q")}
    by_size = sorted(
        settings.mazes.items(), key=lambda m: (m[1].layout.count("G"), len(m[1].layout))
    )
    places = {name: maze_folders(cache, settings, name) for name, _ in by_size}
    panels = PANELS | {"fig03": [[name, "all"] for name, maze in by_size if "all" in maze.agents]}
    shown = {name: [places[maze] for maze in dict(pairs)] for name, pairs in panels.items()} | {
        "mazes": list(places.values())
    }
    stated = settings.paper.calibration.get("multi_key", {})
    orders = cache.folder(
        "baselines",
        "orders",
        policies=settings.mazes["multi_key"].agents["keys_5"],
        paper_sigma=stated.get("sigma"),
        **metric,
    )
    cases, all_mazes = settings.table1.cases, settings.mazes | settings.table1.mazes
    changed = [side.maze for case in cases.values() for side in (case.before, case.after)]
    table1 = cache.folder(
        "controlled_changes",
        "table1",
        cases={name: asdict(case) for name, case in cases.items()},
        mazes={name: asdict(all_mazes[name]) for name in changed},
        episodes=settings.table1.episodes,
        temperature=settings.grid.temperature,
        seeds=settings.seeds,
        **metric,
    )
    place = {
        "part": "grid",
        **table1,
        **cache.folder(
            "grid_claims",
            "tables",
            **shown,
            small=places["small"],
            multi_key=places["multi_key"],
            key_orders=[places["multi_key"] | orders],
            table1=table1,
            layouts=layouts_folders(cache, settings),
            fig03_panels=panels["fig03"],
            paper=asdict(settings.paper),
            **metric,
        ),
        **cache.folder(
            "fig01_figure",
            "figures",
            drawings={name: {"layout": m.layout, "title": m.title or name} for name, m in by_size},
            small_layout=settings.mazes["small"].layout,
            multi_key_layout=settings.mazes["multi_key"].layout,
        ),
    }
    return place, shown


def grid_targets(
    cache: Cache,
    grid: Place,
    shown: dict[str, list[Place]],
    scores_of: Callable[[list[Place]], str],
) -> dict[str, Target]:
    def paths(name: str) -> Target:
        files = cache.outputs(grid | {"name": name}, "paths_table", "paths_figure")
        return Target(files, scores_of(shown[name]))

    return {
        "fig01": Target(cache.outputs(grid, "fig01_table", "fig01_figure")),
        "fig02": paths("fig02"),
        "fig03": Target(
            cache.outputs(grid, "fig03_table", "visits_table", "fig03_figure"),
            scores_of(shown["fig03"]),
        ),
        "fig04": Target(
            cache.outputs(grid, "fig04_table", "fig04_figure"), scores_of(shown["fig04"])
        ),
        "fig06": paths("fig06"),
        "fig07": paths("fig07"),
        "fig11": Target(
            cache.outputs(grid, "fig11_table", "fig11_figure"), scores_of(shown["fig02"])
        ),
        "table1": Target(cache.outputs(grid, "controlled_changes")),
    }


def layouts_folders(cache: Cache, settings: Settings) -> Place:
    metric = settings.metric
    families = [
        cache.folder(
            "generated_mazes",
            family,
            family=family,
            **asdict(settings.layouts),
            temperature=settings.grid.temperature,
            walks=metric.calibration_walks,
            **{key: getattr(metric, key) for key in ("sigma", "band", "q")},
        )
        for family in FAMILIES
    ]
    return cache.folder("layouts_table", "tables", families=families, paper=asdict(settings.paper))


def layouts_target(cache: Cache, settings: Settings) -> Target:
    place = layouts_folders(cache, settings) | cache.folder("layouts_figure", "figures")
    tables = "layouts_table", "layouts_spread", "layouts_tracking"
    return Target(cache.outputs(place, *tables, "layouts_figure"))
