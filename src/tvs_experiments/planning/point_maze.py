"""The folders and targets of the rules in point_maze.smk and point_maze_results.smk."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, replace

from tvs_experiments.config.schema import Settings
from tvs_experiments.planning.cache import Cache, Place, Target
from tvs_experiments.planning.metric import metric_folders
from tvs_experiments.point_maze.roster import roster

# Each quasimetric, by how it departs from the paper's recipe: random motion in its data, steps that
# are also reversed, and our settings of the loss in place of QRL's.
RECIPES = {"learned": ("random", "reversed", "loss"), "ppo_only": ()}
SINGLE_CHANGES = {
    "ppo_reversed": ("reversed",),
    "ppo_and_random": ("random",),
    "ppo_our_loss": ("loss",),
}


def seed_folders(
    cache: Cache, settings: Settings, seed: int, recipes: Mapping[str, Collection[str]] = RECIPES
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
    random = {"steps": learning.random_steps, "hold": learning.random_hold}
    fitted = {
        name: cache.folder(
            "quasimetric",
            name,
            random=random if "random" in changes else None,
            reversible="reversed" in changes,
            steps=learning.steps if name == "learned" else learning.ablation_steps,
            episodes=learning.episodes,
            tolerance=learning.tolerance if "loss" in changes else learning.qrl_tolerance,
            horizon=None if "loss" in changes else learning.qrl_horizon,
        )
        for name, changes in {**RECIPES, **recipes}.items()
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
        **cache.folder("runtimes", "runtimes", most=maze.timed_rollouts, **scoring),
        **cache.folder(
            "length_split", "split", episodes=maze.split_rollouts, q=metric.q, **scoring
        ),
        **metric_folders(cache, settings, "point_maze"),
    }


def point_maze_folders(cache: Cache, settings: Settings) -> tuple[Place, list[Place]]:
    """The place of the tables and figures, and the place of each seed."""
    seeds = [seed_folders(cache, settings, seed) for seed in settings.seeds]
    paper, ppo = asdict(settings.paper), settings.ppo
    clipped = replace(
        settings,
        ppo=replace(ppo, squash=False, entropy_sweep=ppo.clipped_sweep, candidates=0),
        point_maze=replace(settings.point_maze, routes=[], rollouts=1),
    )
    place = {
        "part": "point_maze",
        **cache.folder(
            "point_claims",
            "tables",
            seeds=seeds,
            timed=seeds[: settings.ablation_seeds],
            clipped=[seed_folders(cache, clipped, seed) for seed in settings.seeds],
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
        "fig05_split": Target(cache.outputs(point, "split_table", "split_figure")),
        "fig09": Target(cache.outputs(point, "fig09_table", "fig09_figure")),
        "fig10": Target(cache.outputs(point, "fig10_table", "fig10_figure")),
        "routes": Target(
            cache.outputs(point, "routes_table", "sets_table", "clipped_routes_table")
        ),
        "quasimetric_check": Target(
            cache.outputs(point, "quasimetric_table", "quasimetric_figure")
        ),
    }


def quasimetric_ablations(cache: Cache, settings: Settings) -> list[str]:
    """The file of single changes to the paper's recipe."""
    seeds = settings.seeds[: settings.ablation_seeds]
    changed = [seed_folders(cache, settings, seed, RECIPES | SINGLE_CHANGES) for seed in seeds]
    place = cache.folder("quasimetric_ablations_table", "tables", changed=changed)
    return cache.outputs(place, "quasimetric_ablations_table")
