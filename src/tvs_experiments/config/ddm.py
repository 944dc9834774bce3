"""The types and bounds of conf/ddm.yaml."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any

from temporal_vendi.population import DQN, PPO, TD3, Encoder
from tvs_experiments.config.bounds import TINY, within

CONTROLS = ("independent", "entropy")
DDM_METHODS = ("ddm", "autoencoder", "behaviour", "covariance")
BASELINES = ("dvd", "p3s", "qd")
METHODS = (*CONTROLS, *DDM_METHODS, "tvs", *BASELINES)
FIGURE_5_LAKES = ("lake_8x8", "lake_open")  # for DQN, and for PPO
# Where this project's own goals are judged.
ROUTE_TASK, ROUTE_METHODS = "lake_restarts", ("tvs", *CONTROLS)
MAZE_TASK, GAIT_TASK = "point_maze", "cheetah"
# The library declares these groups' keys, defaults and bounds.
OPTIONS: dict[str, type] = {"dqn": DQN, "ppo": PPO, "td3": TD3, "encoder": Encoder}
# For a Gymnasium id, the learner itself refuses actions that it cannot take.
_LEARNERS = {"lake": ("dqn", "ppo")} | dict.fromkeys(
    ("point", "point_maze", "swimmer", "cheetah"), ("ppo", "td3")
)


def main_reading(methods: Iterable[str]) -> str:
    """The covariance is nearer to the appendix's text than our cosine kernel, which is `ddm`."""
    return "covariance" if "covariance" in set(methods) else "ddm"


@dataclass
class Periods:
    dqn: int = within(1)
    ppo: int = within(1)
    td3: int = within(1)


@dataclass
class Theorem:
    layout: str
    gamma: float = within(TINY, 1)
    sizes: list[int] = within(2, 4)


@dataclass
class Tuning:
    """A factor on the signal's weight, and an entropy bonus in place of the learner's own."""

    strength: float = 1.0
    entropy: float | None = None


@dataclass
class Task:
    """`env` is lake, point, point_maze, swimmer, cheetah or a Gymnasium id.

    The budget is each learner's.
    """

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
    options: dict[str, Any] = field(default_factory=dict)  # of the environment
    distance: str = "graph"  # of TVS, as a signal and as the score
    tvs: dict[str, Any] = field(default_factory=dict)  # more options of that signal
    patience: int | None = None  # of `Population`, for every method alike
    state_width: int = 64  # only for a cluster job's memory request
    tested: list[str] = field(default_factory=list)  # the methods that get `test_seeds`
    most_test_seeds: int | None = None  # the first so many of those, for a costly task
    tuned: dict[str, Tuning] = field(default_factory=dict)  # by method
    trials: dict[str, list[Any]] = field(default_factory=dict)  # what `tuned` was chosen from
    trial_seeds: list[int] = field(default_factory=list)

    def tried(self) -> list[tuple[str, Tuning]]:
        return [
            (method, Tuning(**trial)) for method, trials in self.trials.items() for trial in trials
        ]


@dataclass
class Ddm:
    run: list[str]
    ablations: list[str]
    entropy_bonus: dict[str, float]
    dqn: dict[str, Any]
    ppo: dict[str, Any]
    td3: dict[str, Any]
    encoder: dict[str, Any]
    periods: Periods
    theorem: Theorem
    tasks: dict[str, Task]
    paper: dict[str, Any]
    most_seeds: int = within(1)
    route_seeds: list[int] = within(0, 2**31)
    test_seeds: list[int] = within(0, 2**31)
    size: int = within(2)
    beta: float = within(0, 0.999)
    evaluation_episodes: int = within(1)

    def options(self, task: Task, group: str) -> Any:
        return OPTIONS[group](**getattr(self, group) | task.changes.get(group, {}))

    def size_of(self, task: str) -> int:
        return self.tasks[task].size or self.size


def validate_ddm(ddm: Ddm) -> None:
    for key, names in (("run", ddm.run), ("ablations", ddm.ablations)):
        if not names or not set(names) <= set(ddm.tasks):
            raise ValueError(f"ddm.{key} must list some of {list(ddm.tasks)}")
    for group in OPTIONS:
        _check_options(f"ddm.{group}", group, getattr(ddm, group))
    for name, task in ddm.tasks.items():
        _check_task(f"ddm.tasks.{name}", task)
        for group, changes in task.changes.items():
            _check_options(f"ddm.tasks.{name}.changes.{group}", group, changes)


def _check_options(name: str, group: str, values: dict[str, Any]) -> None:
    if group not in OPTIONS:
        raise ValueError(f"{name}: only {', '.join(OPTIONS)} can be changed")
    known = [entry.name for entry in fields(OPTIONS[group])]
    if unknown := sorted(set(values) - set(known)):
        raise ValueError(f"{name} has no {unknown[0]}; it has {', '.join(known)}")
    try:
        OPTIONS[group](**values)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def _check_task(name: str, task: Task) -> None:
    budgets = [budget for budget in (task.episodes, task.steps) if budget is not None]
    if len(budgets) != 1 or budgets[0] < 1:
        raise ValueError(f"{name} needs either episodes or steps, of at least 1")
    if min(task.delays, default=0) < 1 or any(m < 2 for m in [*task.sizes, task.size or 2]):
        raise ValueError(f"{name} needs delays of at least 1 and sizes of at least 2")
    for key in ("patience", "most_test_seeds"):
        if (value := getattr(task, key)) is not None and value < 1:
            raise ValueError(f"{name}.{key} must be at least 1, or null")
    learners = _LEARNERS.get(task.env, ("dqn", "ppo", "td3"))
    methods = {method for listed in task.methods.values() for method in listed}
    if not (set(task.methods) <= set(learners) and methods and methods <= set(METHODS)):
        raise ValueError(f"{name}.methods must list, for some of {learners}, some of {METHODS}")
    if unknown := {*task.tested, *task.tuned, *task.trials} - set(METHODS):
        raise ValueError(f"{name} has no method {min(unknown)}; there are {', '.join(METHODS)}")
    try:
        tunings = [*task.tuned.values(), *(trial for _, trial in task.tried())]
    except TypeError:
        raise ValueError(f"each of {name}.trials may set only strength and entropy") from None
    if not all(tuning.strength >= 0 and (tuning.entropy or 0) >= 0 for tuning in tunings):
        raise ValueError(f"{name}: a strength or an entropy bonus cannot be negative")
    if (td3 := task.methods.get("td3")) and ("entropy" in td3 or any(t.entropy for t in tunings)):
        raise ValueError(f"{name}: TD3 has no entropy bonus")
    if task.distance not in ("graph", "auto", "euclidean"):
        raise ValueError(f"{name}.distance must be graph, auto or euclidean")
    if task.env == "lake":
        rows, cells = task.layout.split(), "".join(task.layout.split())
        if len(set(map(len, rows))) != 1 or sorted(cells.replace("F", "").replace("H", "")) != [
            "G",
            "S",
        ]:
            raise ValueError(f"{name}.layout needs rows of one length, of F, H, one S and one G")
