"""Population training: Figs. 5 to 7 and Tables 3 and 4 of DDM's appendix, and return by TVS."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import product
from typing import Any

from tvs_experiments.ddm_schema import ROUTE_METHODS, ROUTE_TASK, Ddm, Task
from tvs_experiments.jobs import Job
from tvs_experiments.plan.part import by_file_name, figure, table
from tvs_experiments.schema import POINT_MAZE, Settings

Run = dict[str, Any]  # task, delay, learner, method, size, and the seeds of one job
Trained = list[tuple[Run, Job]]
_SEEDS_PER_JOB = 4  # importing torch takes as long as a short run
_EMBEDDINGS = ("ddm", "autoencoder", "behaviour")


def plan(settings: Settings) -> dict[str, Job]:
    ddm = settings.ddm
    seeds = settings.seeds[: ddm.most_seeds]
    runs = [run for name in dict.fromkeys(ddm.run) for run in _runs(ddm, name, seeds)]
    trained = [(run, _training(settings, run)) for run in runs]
    scores = [_scores(settings, name, trained) for name in dict.fromkeys(ddm.run)]
    scored = table("ddm_return_tvs", "tables:concatenate", parts=scores)
    goal_tables, goal_files = _goals(ddm, trained, seeds)
    return by_file_name(
        scored,
        figure("ddm_return_tvs", "ddm:return_against_tvs", table=scored),
        table("ddm_summary", "ddm_tables:summary", runs=scored),
        *_paths(settings, trained, seeds[0]),
        *goal_files,
        table(
            "ddm_claims",
            "ddm_claims:claims",
            runs=scored,
            tables=goal_tables,
            lake=ROUTE_TASK,
            size=_size(ddm, ROUTE_TASK),
            maze_routes=len(settings.point_maze.routes),
            paper=ddm.paper,
        ),
    )


def _size(ddm: Ddm, name: str) -> int:
    return ddm.tasks[name].size or ddm.size


def _runs(ddm: Ddm, name: str, seeds: list[int]) -> Iterator[Run]:
    task, usual = ddm.tasks[name], _size(ddm, name)
    pairs = [(learner, m) for learner, methods in task.methods.items() for m in methods]
    for delay, (learner, method) in product(dict.fromkeys(task.delays), dict.fromkeys(pairs)):
        for size in sorted({usual, *(task.sizes if method == "ddm" else [])}):
            counted = (name, learner, size) == (
                ROUTE_TASK,
                "dqn",
                usual,
            ) and method in ROUTE_METHODS
            run = {"task": name, "delay": delay, "learner": learner, "method": method, "size": size}
            more = [seed for seed in ddm.route_seeds if counted and seed not in seeds]
            count = 1 if learner == "td3" else _SEEDS_PER_JOB
            for group in (seeds, more):
                yield from (
                    {**run, "seeds": group[k : k + count]} for k in range(0, len(group), count)
                )


def _environment(settings: Settings, task: Task) -> dict[str, Any]:
    if task.env == POINT_MAZE:
        maze, ppo = settings.point_maze, settings.ppo
        physics = {"action_repeat": ppo.action_repeat, "max_steps": ppo.episode_steps}
        details = {"layout": maze.layout, "goal_reward": maze.goal_reward, **physics}
        return {"env": task.env, "task": details, "gate_rows": maze.gate_rows}
    return {"env": task.env, **({"layout": task.layout} if task.env == "lake" else {})}


def _training(settings: Settings, run: Run) -> Job:
    ddm, method = settings.ddm, run["method"]
    task = ddm.tasks[run["task"]]
    signal: dict[str, Any] = {} if method == "independent" else {"beta": ddm.beta}
    if method in _EMBEDDINGS:
        signal["encoder"] = asdict(ddm.options(task, "encoder"))
    if method in ("dvd", "p3s"):
        signal["period"] = getattr(ddm.periods, run["learner"])
    if method == "tvs":
        signal["dims"] = task.dims
    return Job(
        "td3_population" if run["learner"] == "td3" else "population",
        "stages.population_training:train_seeds",
        "{task}_delay_{delay}_{learner}_{method}_m{size}_seed_{seeds[0]}".format(**run),
        run={key: value for key, value in run.items() if key != "seeds"},
        seeds=run["seeds"],
        task=_environment(settings, task),
        learner=asdict(ddm.options(task, run["learner"])),
        signal=signal,
        budget={"episodes": task.episodes, "steps": task.steps},
        dims=task.dims,
        evaluation_episodes=ddm.evaluation_episodes,
    )


def _scores(settings: Settings, name: str, trained: Trained) -> Job:
    env = settings.ddm.tasks[name].env
    return Job(
        "population_scores",
        "stages.population_scores:score_task",
        name,
        jobs=[job for run, job in trained if run["task"] == name],
        has_goal=env in ("lake", POINT_MAZE),
        has_routes=env in ("lake", POINT_MAZE, "point"),
        band=settings.metric.band,
        q=settings.metric.q,
    )


def _paths(settings: Settings, trained: Trained, seed: int) -> Iterator[Job]:
    """The first seed's populations, as they end."""
    ddm = settings.ddm
    lake = ddm.tasks[ROUTE_TASK].layout
    for name, tasks, draw, layout in (
        ("ddm_fig5", [ROUTE_TASK], "lake", lake),
        ("ddm_paths", ["point", POINT_MAZE], "continuous", settings.point_maze.layout),
    ):
        records = [
            job
            for run, job in trained
            if run["task"] in tasks
            and (run["seeds"][0], run["size"]) == (seed, _size(ddm, run["task"]))
        ]
        if records:
            rows = table(name, "ddm_tables:paths", jobs=records, width=len(lake.split()[0]))
            yield from (rows, figure(name, f"ddm_paths:{draw}", table=rows, layout=layout))


def _goals(ddm: Ddm, trained: Trained, seeds: list[int]) -> tuple[dict[str, Job], list[Job]]:
    """Tables 3 and 4 by the column that varies, and all files that go with them."""
    lakes = [
        (run, job)
        for run, job in trained
        if ddm.tasks[run["task"]].env == "lake"
        and (run["learner"], run["delay"]) == ("dqn", min(ddm.tasks[run["task"]].delays))
        and run["seeds"][0] in seeds
    ]
    embeddings = [
        job
        for run, job in lakes
        if run["method"] in ("independent", *_EMBEDDINGS) and run["size"] == _size(ddm, run["task"])
    ]
    sizes = [job for run, job in lakes if run["method"] in ("independent", "ddm")]
    tables, files = {}, []
    for by, records, name, figure_name in (
        ("method", embeddings, "table3", "ddm_fig6"),
        ("size", sizes, "table4", "ddm_fig7"),
    ):
        if records:
            curves = table(figure_name, "ddm_tables:curves", jobs=records)
            goals = table(
                f"ddm_{name}", "ddm_tables:goals", curves=curves, paper=ddm.paper[name], by=by
            )
            drawn = figure(figure_name, "ddm:goal_curves", table=curves, goals=goals, by=by)
            tables[by] = goals
            files += [curves, goals, drawn]
    return tables, files
