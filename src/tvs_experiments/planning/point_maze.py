"""The folders and targets of the rules in point_maze.smk."""

from dataclasses import asdict, replace

from tvs_experiments.config.schema import Settings
from tvs_experiments.planning.cache import Cache, Place, Target
from tvs_experiments.planning.metric import metric_folders
from tvs_experiments.point_maze.roster import roster

# Each quasimetric, by whether its data has random motion, and whether steps are also reversed.
RECIPES = {"learned": (True, True), "ppo_only": (False, False)}
SINGLE_CHANGES = {"ppo_reversed": (False, True), "ppo_and_random": (True, False)}


def seed_folders(
    cache: Cache, settings: Settings, seed: int, recipes: dict[str, tuple[bool, bool]] = RECIPES
) -> Place:
    maze, learning, metric = settings.point_maze, settings.quasimetric, settings.metric
    agents = roster(settings)
    trained = [
        cache.folder("ppo", f"{kind}_seed_{seed}", trainings=trainings, seed=seed)
        for kind, trainings in agents.trainings.items()
        if trainings
    ]
    sets = {
        "part": "point_maze",
        **cache.folder(
            "point_rollouts",
            f"seed_{seed}",
            trained=trained,
            attempts=agents.attempts,
            task=agents.task,
            layout=maze.layout,
            seed=seed,
        ),
        **cache.folder(
            "count_routes", "routes", gate_rows=maze.gate_rows, episodes=maze.survey_episodes
        ),
        **cache.folder(
            "diversity_sets",
            f"rollouts={maze.rollouts}",
            members=agents.members,
            episode_count=maze.rollouts,
            gate_rows=maze.gate_rows,
        ),
    }
    fit = {"episodes": learning.episodes, "tolerance": learning.tolerance}
    random = {"steps": learning.random_steps, "hold": learning.random_hold}
    fitted = {
        name: cache.folder(
            "quasimetric",
            name,
            random=random if has_random else None,
            reversible=reversible,
            steps=learning.steps if name == "learned" else learning.ablation_steps,
            **fit,
        )
        for name, (has_random, reversible) in (RECIPES | recipes).items()
    }
    scoring = {"resolution": maze.resolution, "sigma": metric.sigma, "band": metric.band}
    walks = {
        "walks": min(metric.calibration_walks, maze.calibration_walks),
        "hold": maze.random_hold,
    }
    return {
        **sets,
        **fitted["learned"],
        **cache.folder(
            "geodesic_check",
            "check",
            models=[
                {key: sets[key] for key in ("agents", "episodes")} | fitted[n] for n in recipes
            ],
            names=list(recipes),
            scoring={"resolution": maze.resolution, "band": metric.band, "q": metric.q, **walks},
        ),
        **cache.folder(
            "grid_discretisation", f"resolution={maze.resolution:g}", resolution=maze.resolution
        ),
        **cache.folder("point_sigma_calibration", f"walks={walks['walks']}", **walks),
        **cache.folder(
            "approximations",
            "approximations",
            q=metric.q,
            grid=asdict(settings.approximations),
            **scoring,
        ),
        **cache.folder("runtimes", "runtimes", **scoring),
        **metric_folders(cache, settings, "point_maze"),
    }


def point_maze_folders(cache: Cache, settings: Settings) -> tuple[Place, list[Place]]:
    """The place of the tables and figures, and the place of each seed."""
    seeds = [seed_folders(cache, settings, seed) for seed in settings.seeds]
    paper = asdict(settings.paper)
    place = {
        "part": "point_maze",
        **cache.folder(
            "point_claims",
            "tables",
            seeds=seeds,
            paper=paper,
            maze_routes=len(settings.point_maze.routes),
        ),
        **cache.folder(
            "fig05_figure",
            "figures",
            first_seed=seeds[0],
            layout=settings.point_maze.layout,
            paper=paper["values"],
        ),
    }
    return place, seeds


def point_maze_targets(cache: Cache, point: Place, scores: str) -> dict[str, Target]:
    return {
        "fig05": Target(cache.outputs(point, "fig05_table", "fig05_figure"), scores),
        "fig09": Target(cache.outputs(point, "fig09_table", "fig09_figure")),
        "fig10": Target(cache.outputs(point, "fig10_table", "fig10_figure")),
        "routes": Target(cache.outputs(point, "routes_table", "sets_table")),
        "quasimetric_check": Target(
            cache.outputs(point, "quasimetric_table", "quasimetric_figure")
        ),
    }


def point_maze_ablations(cache: Cache, settings: Settings) -> list[str]:
    """The files of single changes to the quasimetric's recipe, and of PPO with clipped actions."""
    ppo, maze = settings.ppo, settings.point_maze
    seeds = settings.seeds[: settings.ablation_seeds]
    clipped = replace(
        settings,
        ppo=replace(ppo, squash=False, entropy_sweep=ppo.clipped_sweep, candidates=0),
        point_maze=replace(maze, routes=[], rollouts=1),
    )
    place = cache.folder(
        "clipped_routes_table",
        "tables",
        clipped=[seed_folders(cache, clipped, seed) for seed in seeds],
        changed=[seed_folders(cache, settings, seed, RECIPES | SINGLE_CHANGES) for seed in seeds],
    )
    return cache.outputs(place, "clipped_routes_table", "quasimetric_ablations_table")
