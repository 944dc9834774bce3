"""Which populations are trained, and which of them each figure shows."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import product
from typing import Any

from tvs_experiments.config.ddm import (
    BASELINES,
    CONTROLS,
    DDM_METHODS,
    FIGURE_5_LAKES,
    MAZE_TASK,
    ROUTE_METHODS,
    ROUTE_TASK,
    Ddm,
    Task,
    Tuning,
    main_reading,
)
from tvs_experiments.config.schema import POINT_MAZE, Settings

_FIGURE_5 = (*CONTROLS, "covariance", "ddm", "tvs", *BASELINES)
_SEEDS_PER_JOB = 4  # importing torch takes as long as a short run
_EPISODE_STEPS = 100  # a guess, for a budget in episodes
_SECONDS_A_STEP = {"dqn": 1e-4, "ppo": 1e-3, "td3": 0.02}  # on a slow core, with a margin


@dataclass(frozen=True)
class Batch:
    """The populations that one job trains. They differ only by their seeds."""

    task: str
    delay: int
    learner: str
    method: str
    size: int
    seeds: tuple[int, ...]
    strength: float = 1.0
    entropy: float | None = None

    @property
    def label(self) -> str:
        return "{task}_delay_{delay}_{learner}_{method}_m{size}_seed_{seeds[0]}".format(
            **vars(self)
        )


def batches(settings: Settings, tasks: Sequence[str] = ()) -> Iterator[Batch]:
    """Of these tasks, or those of `ddm.run`."""
    ddm = settings.ddm
    seeds = settings.seeds[: ddm.most_seeds]
    for name in dict.fromkeys(tasks or ddm.run):
        task, usual = ddm.tasks[name], ddm.size_of(name)
        pairs = [(learner, m) for learner, methods in task.methods.items() for m in methods]
        resized = main_reading(method for _, method in pairs)
        for delay, (learner, method) in product(dict.fromkeys(task.delays), dict.fromkeys(pairs)):
            tuning = task.tuned.get(method) or task.tuned.get("ddm" * (method in DDM_METHODS))
            for size in sorted({usual, *(task.sizes if method == resized else [])}):
                more = ddm.test_seeds[: task.most_test_seeds] if method in task.tested else []
                if (name, learner, size) == (ROUTE_TASK, "dqn", usual) and method in ROUTE_METHODS:
                    more = ddm.route_seeds
                for group in (seeds, [seed for seed in more if seed not in seeds]):
                    for job_seeds in _jobs(group, learner):
                        yield Batch(
                            name, delay, learner, method, size, job_seeds, **_values(tuning)
                        )


def trials(settings: Settings) -> Iterator[Batch]:
    """Each setting that was tried, beside independent learners, on seeds that are not reported."""
    ddm = settings.ddm
    for name in dict.fromkeys(ddm.run):
        task, learner = ddm.tasks[name], next(iter(ddm.tasks[name].methods))
        tried = [("independent", Tuning()), *task.tried()]
        for (method, tuning), job_seeds in product(tried, _jobs(task.trial_seeds, learner)):
            size = ddm.size_of(name)
            yield Batch(name, task.delays[0], learner, method, size, job_seeds, **_values(tuning))


def _jobs(seeds: Sequence[int], learner: str) -> list[tuple[int, ...]]:
    count = 1 if learner == "td3" else _SEEDS_PER_JOB
    return [tuple(seeds[k : k + count]) for k in range(0, len(seeds), count)]


def _values(tuning: Tuning | None) -> dict[str, Any]:
    return asdict(tuning or Tuning())


def training(settings: Settings, batch: Batch) -> dict[str, Any]:
    """The arguments of `training.train_seeds`."""
    ddm, method = settings.ddm, batch.method
    task = ddm.tasks[batch.task]
    learner = asdict(ddm.options(task, batch.learner))
    if batch.entropy is not None:
        learner["entropy"] = batch.entropy
    elif method == "entropy":
        learner["entropy"] = ddm.entropy_bonus[batch.learner]
    weight = batch.strength * ddm.beta / (1 - ddm.beta)
    signal: dict[str, Any] = {} if method in CONTROLS else {"beta": weight / (1 + weight)}
    if method in DDM_METHODS:
        signal["encoder"] = asdict(ddm.options(task, "encoder"))
    if method in ("dvd", "p3s"):
        signal["period"] = getattr(ddm.periods, batch.learner)
    if method == "tvs":
        signal |= {"dims": task.dims, "distance": task.distance, **task.tvs}
    run = {key: value for key, value in vars(batch).items() if key != "seeds"}
    return {
        "run": run | {"entropy": learner.get("entropy", 0.0)},
        "seeds": list(batch.seeds),
        "task": _environment(settings, task) | {"options": task.options},
        "learner": learner,
        "signal": signal,
        "budget": {"episodes": task.episodes, "steps": task.steps},
        "dims": task.dims,
        "evaluation_episodes": ddm.evaluation_episodes,
        "patience": task.patience,
    }


def request(settings: Settings, batch: Batch) -> dict[str, int]:
    """A cluster job's `mem_mb`, and its `runtime` in minutes."""
    task = settings.ddm.tasks[batch.task]
    steps = task.steps or _EPISODE_STEPS * (task.episodes or 0)
    options = settings.ddm.options(task, batch.learner)
    # Replay buffers hold two states a step, and the team each learner's last 64 episodes.
    states = 2 * getattr(options, "buffer_size", 0) + min(steps, 64_000)
    megabytes = 1.25 * batch.size * states * 4 * (task.state_width + 16) / 2**20
    seconds = len(batch.seeds) * batch.size * steps * _SECONDS_A_STEP[batch.learner]
    return {"mem_mb": 1200 + round(megabytes), "runtime": 10 + round(seconds / 60)}


def _environment(settings: Settings, task: Task) -> dict[str, Any]:
    if task.env == POINT_MAZE:
        maze, ppo = settings.point_maze, settings.ppo
        physics = {"action_repeat": ppo.action_repeat, "max_steps": ppo.episode_steps}
        details = {"layout": maze.layout, "goal_reward": maze.goal_reward, **physics}
        return {"env": task.env, "task": details, "gate_rows": maze.gate_rows}
    return {"env": task.env, **({"layout": task.layout} if task.env == "lake" else {})}


def shown(settings: Settings) -> dict[str, list[Batch]]:
    """By figure, the batches that it shows. A figure with none is left out."""
    ddm, seeds, trained = settings.ddm, settings.seeds, list(batches(settings))
    first = [b for b in trained if (b.seeds[0], b.size) == (seeds[0], ddm.size_of(b.task))]
    lakes = [b for b in trained if _is_plain_lake(ddm, b)]
    resized = main_reading(b.method for b in lakes)
    figures = {
        "ddm_fig5": [b for b in first if b.task in FIGURE_5_LAKES and b.method in _FIGURE_5],
        "ddm_paths": [b for b in first if b.task in ("point", MAZE_TASK)],
        "ddm_fig6": [
            b
            for b in lakes
            if b.method in ("independent", "ddm", "autoencoder", "behaviour")
            and b.size == ddm.size_of(b.task)
        ],
        "ddm_fig7": [b for b in lakes if b.method in ("independent", resized)],
    }
    return {name: members for name, members in figures.items() if members}


def _is_plain_lake(ddm: Ddm, batch: Batch) -> bool:
    task = ddm.tasks[batch.task]
    usual = "lake", "dqn", min(task.delays), None
    return (task.env, batch.learner, batch.delay, task.patience) == usual
