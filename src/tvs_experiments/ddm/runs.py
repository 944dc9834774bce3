"""Which populations are trained, and which of them each figure shows."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import product
from typing import Any

from tvs_experiments.config.ddm import ROUTE_METHODS, ROUTE_TASK, Ddm, Task
from tvs_experiments.config.schema import POINT_MAZE, Settings

_SEEDS_PER_JOB = 4  # importing torch takes as long as a short run
_EMBEDDINGS = ("ddm", "autoencoder", "behaviour")


@dataclass(frozen=True)
class Batch:
    """The populations that one job trains. They differ only by their seeds."""

    task: str
    delay: int
    learner: str
    method: str
    size: int
    seeds: tuple[int, ...]

    @property
    def label(self) -> str:
        return "{task}_delay_{delay}_{learner}_{method}_m{size}_seed_{seeds[0]}".format(
            **vars(self)
        )


def batches(settings: Settings) -> Iterator[Batch]:
    ddm = settings.ddm
    seeds = settings.seeds[: ddm.most_seeds]
    for name in dict.fromkeys(ddm.run):
        task, usual = ddm.tasks[name], ddm.size_of(name)
        pairs = [(learner, m) for learner, methods in task.methods.items() for m in methods]
        for delay, (learner, method) in product(dict.fromkeys(task.delays), dict.fromkeys(pairs)):
            for size in sorted({usual, *(task.sizes if method == "ddm" else [])}):
                on_route_task = (name, learner, size) == (ROUTE_TASK, "dqn", usual)
                counted = on_route_task and method in ROUTE_METHODS
                more = [seed for seed in ddm.route_seeds if counted and seed not in seeds]
                count = 1 if learner == "td3" else _SEEDS_PER_JOB
                for group in (seeds, more):
                    for k in range(0, len(group), count):
                        yield Batch(name, delay, learner, method, size, tuple(group[k : k + count]))


def training(settings: Settings, batch: Batch) -> dict[str, Any]:
    """The arguments of `training.train_seeds`."""
    ddm, method = settings.ddm, batch.method
    task = ddm.tasks[batch.task]
    signal: dict[str, Any] = {} if method == "independent" else {"beta": ddm.beta}
    if method in _EMBEDDINGS:
        signal["encoder"] = asdict(ddm.options(task, "encoder"))
    if method in ("dvd", "p3s"):
        signal["period"] = getattr(ddm.periods, batch.learner)
    if method == "tvs":
        signal["dims"] = task.dims
    return {
        "run": {key: value for key, value in vars(batch).items() if key != "seeds"},
        "seeds": list(batch.seeds),
        "task": _environment(settings, task),
        "learner": asdict(ddm.options(task, batch.learner)),
        "signal": signal,
        "budget": {"episodes": task.episodes, "steps": task.steps},
        "dims": task.dims,
        "evaluation_episodes": ddm.evaluation_episodes,
    }


def _environment(settings: Settings, task: Task) -> dict[str, Any]:
    if task.env == POINT_MAZE:
        maze, ppo = settings.point_maze, settings.ppo
        physics = {"action_repeat": ppo.action_repeat, "max_steps": ppo.episode_steps}
        details = {"layout": maze.layout, "goal_reward": maze.goal_reward, **physics}
        return {"env": task.env, "task": details, "gate_rows": maze.gate_rows}
    return {"env": task.env, **({"layout": task.layout} if task.env == "lake" else {})}


def shown(settings: Settings) -> dict[str, list[Batch]]:
    """By figure, the batches that it shows. A figure with none is left out."""
    ddm, seeds = settings.ddm, settings.seeds[: settings.ddm.most_seeds]
    trained = list(batches(settings))
    first = [b for b in trained if (b.seeds[0], b.size) == (seeds[0], ddm.size_of(b.task))]
    lakes = [b for b in trained if b.seeds[0] in seeds and _is_plain_lake(ddm, b)]
    figures = {
        "ddm_fig5": [b for b in first if b.task == ROUTE_TASK],
        "ddm_paths": [b for b in first if b.task in ("point", POINT_MAZE)],
        "ddm_fig6": [
            b
            for b in lakes
            if b.method in ("independent", *_EMBEDDINGS) and b.size == ddm.size_of(b.task)
        ],
        "ddm_fig7": [b for b in lakes if b.method in ("independent", "ddm")],
    }
    return {name: members for name, members in figures.items() if members}


def _is_plain_lake(ddm: Ddm, batch: Batch) -> bool:
    task = ddm.tasks[batch.task]
    return (task.env, batch.learner, batch.delay) == ("lake", "dqn", min(task.delays))
