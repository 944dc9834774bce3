"""The types and bounds of conf/ddm.yaml."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

from tvs_experiments.bounds import TINY, check_bounds, within

METHODS = ("independent", "ddm", "autoencoder", "behaviour", "tvs", "dvd", "p3s", "qd")
ROUTE_TASK, ROUTE_METHODS = "lake_8x8", ("tvs", "ddm", "independent")
_LEARNERS = {"lake": ("dqn", "ppo")}
_BOX_LEARNERS = ("ppo", "td3")


@dataclass
class Dqn:
    learning_rate: float = within(TINY)
    gamma: float = within(0, 1)
    greedy: float = within(0, 1)
    batch_size: int = within(1)
    hidden: int = within(1)
    buffer_size: int = within(1)
    target_period: int = within(1)
    envs: int = within(1)


@dataclass
class Ppo:
    batch_size: int = within(1)
    minibatch_size: int = within(1)
    gae_lambda: float = within(0, 1)
    gamma: float = within(0, 1)
    learning_rate: float = within(TINY)
    hidden: int = within(1)
    epochs: int = within(1)
    entropy: float = within(0)
    envs: int = within(1)


@dataclass
class Td3:
    learning_rate: float = within(TINY)
    gamma: float = within(0, 1)
    batch_size: int = within(1)
    target_noise: float = within(0)
    buffer_size: int = within(1)
    hidden: int = within(1)
    action_noise: float = within(0)
    random_steps: int = within(0)
    tau: float = within(0, 1)


@dataclass
class Encoder:
    dim: int = within(1)
    heads: int = within(1)
    depth: int = within(1)
    learning_rate: float = within(TINY)
    dropout: float = within(0, 1)
    tokens: int = within(1)
    period: int = within(1)
    batch: int = within(1)


@dataclass
class Periods:
    dqn: int = within(1)
    ppo: int = within(1)
    td3: int = within(1)


@dataclass
class Task:
    """`env` is lake, point, point_maze or a Gymnasium id. The budget is for each learner."""

    env: str
    methods: dict[str, list[str]]  # by learner
    layout: str = ""
    episodes: int | None = None
    steps: int | None = None
    size: int | None = None
    sizes: list[int] = field(default_factory=list)
    delays: list[int] = field(default_factory=lambda: [1])
    dims: list[int] | None = None
    changes: dict[str, dict[str, Any]] = field(default_factory=dict)


@dataclass
class Ddm:
    run: list[str]
    dqn: Dqn
    ppo: Ppo
    td3: Td3
    encoder: Encoder
    periods: Periods
    tasks: dict[str, Task]
    paper: dict[str, Any]
    most_seeds: int = within(1)
    route_seeds: list[int] = within(0, 2**31)
    size: int = within(2)
    beta: float = within(0, 0.999)
    evaluation_episodes: int = within(1)

    def options(self, task: Task, group: str) -> Any:
        return replace(getattr(self, group), **task.changes.get(group, {}))


def validate_ddm(ddm: Ddm) -> None:
    if not ddm.run or not set(ddm.run) <= set(ddm.tasks):
        raise ValueError(f"ddm.run must list some of {list(ddm.tasks)}")
    for name, task in ddm.tasks.items():
        _check_task(f"ddm.tasks.{name}", task)
        for group, changes in task.changes.items():
            where = f"ddm.tasks.{name}.changes.{group}"
            if group not in ("dqn", "ppo", "td3", "encoder"):
                raise ValueError(f"{where}: only dqn, ppo, td3 and encoder can be changed")
            types = {entry.name: entry.type for entry in fields(getattr(ddm, group))}
            for key, value in changes.items():
                if key not in types or type(value) not in (int, types[key]):
                    raise ValueError(f"{where}: ddm.{group} has no {key} that takes {value!r}")
            check_bounds(ddm.options(task, group), f"{where}.")


def _check_task(name: str, task: Task) -> None:
    budgets = [budget for budget in (task.episodes, task.steps) if budget is not None]
    if len(budgets) != 1 or budgets[0] < 1:
        raise ValueError(f"{name} needs either episodes or steps, of at least 1")
    if min(task.delays, default=0) < 1 or any(m < 2 for m in [*task.sizes, task.size or 2]):
        raise ValueError(f"{name} needs delays of at least 1 and sizes of at least 2")
    learners = _LEARNERS.get(task.env, _BOX_LEARNERS)
    methods = {method for listed in task.methods.values() for method in listed}
    if not (set(task.methods) <= set(learners) and methods and methods <= set(METHODS)):
        raise ValueError(f"{name}.methods must list, for some of {learners}, some of {METHODS}")
    if task.env == "lake":
        rows, cells = task.layout.split(), "".join(task.layout.split())
        if len(set(map(len, rows))) != 1 or sorted(cells.replace("F", "").replace("H", "")) != [
            "G",
            "S",
        ]:
            raise ValueError(f"{name}.layout needs rows of one length, of F, H, one S and one G")
