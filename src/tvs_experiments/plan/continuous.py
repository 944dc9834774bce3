"""The PointMaze experiments: Figs. 5, 9 and 10, and the checks behind them."""

from dataclasses import asdict
from typing import Any

from tvs_experiments.envs.routes import route_name
from tvs_experiments.jobs import Job
from tvs_experiments.plan.part import Part, by_file_name, figure, kernels_and_scores, table
from tvs_experiments.schema import POINT_MAZE, Settings

_PPO_OPTIONS = ("n_steps", "batch_size", "n_epochs", "learning_rate", "gamma")


def plan(settings: Settings) -> Part:
    seeds = [_seed_jobs(settings, seed) for seed in settings.seeds]
    jobs = {stage: [seed[stage] for seed in seeds] for stage in seeds[0]}
    layout, paper = settings.point_maze.layout, settings.paper.values
    panels = [[POINT_MAZE, "low"], [POINT_MAZE, "high"]]
    fig05 = table("fig05", "tables:convergence", scores=jobs["scores"], panels=panels)
    fig09 = table("fig09", "tables:concatenate", parts=jobs["approximations"])
    fig10 = table("fig10", "tables:concatenate", parts=jobs["runtimes"])
    routes = table("routes", "tables:concatenate", parts=jobs["routes"])
    checks = table("quasimetric", "tables:concatenate", parts=jobs["check"], key="rows")
    first = seeds[0]
    files = by_file_name(
        *(fig05, fig09, fig10, routes, checks),
        figure(
            "fig05",
            "continuous:convergence",
            table=fig05,
            populations=first["populations"],
            layout=layout,
            paper=paper,
        ),
        figure("fig09", "robustness:shortcuts", table=fig09, paper=paper),
        figure("fig10", "continuous:costs", table=fig10, paper=paper),
        figure(
            "quasimetric",
            "continuous:distance_fields",
            table=checks,
            check=first["check"],
            layout=layout,
        ),
    )
    claims = table(
        "point_claims",
        "point_claims:claims",
        scores=jobs["scores"],
        calibrations=jobs["calibration"],
        routes=routes,
        checks=checks,
        shortcuts=fig09,
        runtimes=fig10,
        paper=asdict(settings.paper),
    )
    return Part(files, jobs["calibration"], jobs["scores"], claims)


def _seed_jobs(settings: Settings, seed: int) -> dict[str, Job]:
    maze, metric, learning = settings.point_maze, settings.metric, settings.quasimetric
    label = f"seed_{seed}"
    rollouts, members = _rollouts(settings, seed)
    populations = Job(
        "populations",
        "stages.populations:assemble",
        label,
        environment=POINT_MAZE,
        rollouts=rollouts,
        members=members,
        count=maze.rollouts,
        seed=seed,
    )
    routes = Job(
        "routes",
        "stages.populations:count_routes",
        label,
        rollouts=rollouts,
        layout=maze.layout,
        gate_rows=maze.gate_rows,
        episodes=maze.survey_episodes,
        seed=seed,
    )

    def fit(name: str, **recipe: Any) -> Job:
        return Job(
            "quasimetric",
            "stages.quasimetric:fit",
            f"{name}_{label}",
            populations=populations,
            layout=maze.layout,
            episodes=learning.episodes,
            seed=seed,
            **recipe,
        )

    random = {"steps": learning.random_steps, "hold": learning.random_hold}
    model = fit("learned", random=random, steps=learning.steps, tolerance=learning.tolerance)
    ablation = fit(
        "ppo_only", random=None, steps=learning.ablation_steps, tolerance=learning.tolerance
    )

    def with_model(rule: str, function: str, **arguments: Any) -> Job:
        return Job(
            rule,
            f"stages.{function}",
            label,
            populations=populations,
            quasimetric=model,
            **arguments,
        )

    distances = with_model(
        "point_distances", "point_metric:distance_table", resolution=maze.resolution
    )
    calibration = with_model(
        "point_sigma",
        "point_metric:calibrate",
        layout=maze.layout,
        walks=metric.calibration_walks,
        hold=maze.random_hold,
    )
    scoring = {"calibration": calibration, "resolution": maze.resolution, "band": metric.band}
    grid = asdict(settings.approximations)
    return {
        "populations": populations,
        "routes": routes,
        "calibration": calibration,
        "scores": kernels_and_scores(
            settings, POINT_MAZE, label, populations, distances, calibration
        )[1],
        "approximations": with_model(
            "approximations", "costs:approximations", q=metric.q, grid=grid, **scoring
        ),
        "runtimes": with_model("runtimes", "costs:runtimes", **scoring),
        "check": Job(
            "quasimetric_check",
            "stages.point_metric:check",
            label,
            layout=maze.layout,
            models={"learned": model, "ppo_only": ablation},
            seed=seed,
        ),
    }


def _rollouts(settings: Settings, seed: int) -> tuple[Job, dict[str, list[str]]]:
    """Every agent's rollouts, and the agents in the low- and high-diversity sets."""
    maze, ppo = settings.point_maze, settings.ppo
    task = {"layout": maze.layout, "action_repeat": ppo.action_repeat}
    agents: dict[str, Job] = {}

    def train(name: str, entropy: float, tries: int, **lane: Any) -> str:
        agents[name] = Job(
            "ppo",
            "stages.ppo:train",
            f"{name}_seed_{seed}",
            agent=name,
            seed=seed,
            task={**task, "max_steps": ppo.episode_steps, "goal_reward": maze.goal_reward, **lane},
            steps=ppo.steps,
            envs=ppo.envs,
            options={"ent_coef": entropy, **{key: getattr(ppo, key) for key in _PPO_OPTIONS}},
            tries=tries,
            trial_steps=maze.max_steps,
        )
        return name

    sweep = [train(f"entropy_{entropy:g}", entropy, 1) for entropy in ppo.entropy_sweep]
    specialists = [
        train(
            f"specialist_{route_name(route)}",
            ppo.specialist_entropy,
            ppo.specialist_tries,
            gates=list(zip(maze.gate_rows, route, strict=True)),
            lane_penalty=ppo.lane_penalty,
        )
        for route in maze.routes
    ]
    members = {"low": sweep[:1], "high": specialists}
    attempts = dict.fromkeys(agents, maze.survey_episodes)
    for names in members.values():
        each = maze.attempts_per_rollout * -(-maze.rollouts // len(names))
        attempts |= dict.fromkeys(names, max(each, maze.survey_episodes))
    rollouts = Job(
        "point_rollouts",
        "stages.ppo:roll_out",
        f"seed_{seed}",
        agents=agents,
        attempts=attempts,
        task={**task, "max_steps": maze.max_steps},
        seed=seed,
    )
    return rollouts, members
