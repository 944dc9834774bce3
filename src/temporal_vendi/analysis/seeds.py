"""Training methods compared across seeds, each of which is one observation."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import combinations, islice
from typing import Any

import numpy as np

from temporal_vendi.analysis.comparison import by_name
from temporal_vendi.core.episodes import Trajectories
from temporal_vendi.core.rollouts import Rollouts
from temporal_vendi.core.tables import Row, Tables, for_json
from temporal_vendi.distances.resolve import DistanceLike
from temporal_vendi.metric.grouped import solve, within_resets
from temporal_vendi.metric.intervals import (
    FEWEST_RUNS,
    holm,
    run_variance,
    runs_p_value,
    student_quantile,
)
from temporal_vendi.metric.options import Embedding, Options
from temporal_vendi.metric.problem import Problem, on_one_scale
from temporal_vendi.metric.recipe import json_recipe
from temporal_vendi.metric.result import Result
from temporal_vendi.metric.sets import episode_sets

Runs = Sequence[Trajectories] | Mapping[Any, Trajectories]

_SMALL_SAMPLE = 0.1  # the share by which few episodes may lower one method's score
_FEWEST_EQUAL = 4  # episodes to which every seed may be cut down
_WIDEST_STATE = 4  # a 2-D array of whole numbers that is no wider is one episode


@dataclass(frozen=True, eq=False)
class Method:
    """One method's scores over its training seeds.

    Attributes:
        name: The method's name.
        seeds: Each seed's name, or its place in the list.
        runs: Each seed's result, in the same order.
    """

    name: str
    seeds: list[Any]
    runs: list[Result]

    @property
    def scores(self) -> np.ndarray:
        """Each seed's TVS."""
        return np.array([run.value for run in self.runs])

    @property
    def mean(self) -> float:
        """The mean TVS over the seeds."""
        return float(self.scores.mean())

    @property
    def iqm(self) -> float:
        """The interquartile mean, which leaves out the highest and lowest quarter of the seeds."""
        from scipy.stats import trim_mean

        return float(trim_mean(self.scores, 0.25))

    @property
    def interval(self) -> tuple[float, float]:
        """A 95% Student interval for the mean over all the seeds that could be trained."""
        count = len(self.runs)
        reach = student_quantile(count - 1) * math.sqrt(run_variance(self.scores) / count)
        return max(1.0, self.mean - reach), self.mean + reach

    def _row(self) -> Row:
        row = {"method": self.name, "seeds": len(self.runs), "tvs": self.mean}
        row |= {"low": self.interval[0], "high": self.interval[1], "iqm": self.iqm}
        for name in ("behaviours", "mean_return", "success_rate"):
            values = [getattr(run, name) for run in self.runs]
            row[name] = None if None in values else float(np.mean(values))
        return row


@dataclass(frozen=True)
class MethodPair:
    """The test of whether two methods are equally diverse, with training seeds as the unit.

    Attributes:
        a: The first method's name.
        b: The second method's name.
        difference: The first method's mean TVS minus the second's.
        improvement: The probability that a seed of the first scores above a seed of the second.
        p_value: Two-sided. It is the larger of Student's and Welch's.
        p_adjusted: The same after Holm's correction over all pairs.
    """

    a: str
    b: str
    difference: float
    improvement: float
    p_value: float
    p_adjusted: float


@dataclass(frozen=True, eq=False)
class MethodComparison(Tables):
    """What `compare_methods` returns.

    Attributes:
        methods: Each method's scores, in the order given.
        pairs: A test for each pair of methods.
        most_episodes: If the methods had so unequal numbers of episodes that it mattered, the size
            of the sample that each seed, or each of its groups, was scored on. Otherwise None.
    """

    methods: list[Method]
    pairs: list[MethodPair]
    most_episodes: int | None = None

    @property
    def names(self) -> list[str]:
        """The methods' names, in the order given."""
        return [method.name for method in self.methods]

    @cached_property
    def warnings(self) -> list[str]:
        """What may make the comparison mislead, with the first warning of each method's runs."""
        found = []
        if self.most_episodes:
            found.append(
                "the methods have unequal numbers of episodes, and fewer score lower, so each seed "
                f"or group was scored on at most {self.most_episodes:,} of its own"
            )
        for method in self.methods:
            if warned := [
                (s, r) for s, r in zip(method.seeds, method.runs, strict=True) if r.warnings
            ]:
                found.append(
                    f"{len(warned)} of the {len(method.runs)} seeds of {method.name} have "
                    f"warnings, such as seed {warned[0][0]}: {warned[0][1].warnings[0]}"
                )
        return found

    def to_dict(self) -> dict[str, Any]:
        """The `methods`, `seeds`, `pairs` and `warnings` as plain values for strict JSON."""
        tables = {name: for_json(self.rows(name)) for name in self._tables()}
        recipe = json_recipe(self.methods[0].runs[0].recipe)
        return tables | {"sigma": recipe["sigma"], "recipe": recipe, "warnings": self.warnings}

    def _tables(self) -> dict[str, Callable[[], list[Row]]]:
        return {
            "methods": lambda: [method._row() for method in self.methods],
            "seeds": lambda: [
                {"method": method.name, "seed": str(seed), **run.rows()[0]}
                for method in self.methods
                for seed, run in zip(method.seeds, method.runs, strict=True)
            ],
            "pairs": lambda: list(map(asdict, self.pairs)),
        }


def compare_methods(
    methods: Mapping[str, Runs],
    distance: DistanceLike = "auto",
    sigma: float | None = None,
    band: float | None = 0.2,
    q: float = 2,
    *,
    groups: Any = None,
    weights: Any = None,
    successes_only: bool = False,
    min_return: float | None = None,
    include: str | Sequence[str] = (),
    encoder: Embedding | None = None,
    timing: str | None = None,
    method: str = "auto",
    seed: int = 0,
    device: str = "cpu",
    threads: int | None = None,
    progress: bool | None = None,
) -> MethodComparison:
    """Score each training seed of each method on one scale, and test the methods across seeds.

    The arguments that are not listed are those of `score`.

    Args:
        methods: By name, a set of episodes for each seed, in a list or a dict. Each method needs
            three seeds or more.
        distance: As in `score`. A named one is fitted on all the sets.
        sigma: As in `score`. It is calibrated on all the sets.
        groups: A label's name, or by method and seed what `score` takes.
        weights: Likewise.

    Returns:
        Each method's mean and interval, and a test for each pair.
    """
    options = Options.among(locals())
    if not isinstance(methods, Mapping) or len(methods) < 2:
        raise ValueError("a comparison of methods needs a dict of at least two, by name")
    seeds = {name: _seeds(name, runs) for name, runs in methods.items()}
    sets = {f"{name}, seed {key!r}": run for name in seeds for key, run in seeds[name].items()}

    def by_seed(given: Any, what: str) -> list[Any]:
        by_method = zip(by_name(given, seeds, what), seeds.values(), strict=True)
        return [value for values, runs in by_method for value in by_name(values, runs, what)]

    checked = episode_sets(sets, options, by_seed(groups, "groups"), by_seed(weights, "weights"))
    problems = iter(within_resets(on_one_scale(checked, options)))
    results, most = _of_equal_size(
        {name: list(islice(problems, len(seeds[name]))) for name in seeds}
    )
    scored = [Method(str(name), list(runs), results[name]) for name, runs in seeds.items()]
    both = list(combinations(scored, 2))
    p_values = [seed_test(a.scores, b.scores) for a, b in both]
    pairs = [
        MethodPair(a.name, b.name, a.mean - b.mean, _improvement(a.scores, b.scores), p, adjusted)
        for (a, b), p, adjusted in zip(both, p_values, holm(p_values), strict=True)
    ]
    return MethodComparison(scored, pairs, most)


def _seeds(name: str, runs: Runs) -> dict[Any, Trajectories]:
    found = dict(runs) if isinstance(runs, Mapping) else dict(enumerate(runs))
    if isinstance(runs, Rollouts) or any(map(_is_one_episode, found.values())):
        raise ValueError(
            f"{name} is one set of episodes, and must be a list with a set for each training seed: "
            'a label divides them, as in episodes.split("seed")'
        )
    if len(found) < FEWEST_RUNS:
        raise ValueError(f"{name}: a test across seeds needs {FEWEST_RUNS}, not {len(found)}")
    return found


def _is_one_episode(run: Any) -> bool:
    if not isinstance(run, np.ndarray) or run.ndim != 2:
        return False
    return run.dtype.kind == "f" or run.shape[1] <= _WIDEST_STATE


def _of_equal_size(
    problems: dict[str, list[Problem]],
) -> tuple[dict[str, list[Result]], int | None]:
    """Each seed's result, and the most episodes that it, or each of its groups, was scored on.

    Fewer episodes score lower, so where that would set the methods apart, all get as many.
    """
    results = {name: list(map(solve, seeds)) for name, seeds in problems.items()}
    sizes = {
        name: float(np.median([part.n for run in runs for part in run.groups.values() or [run]]))
        for name, runs in results.items()
    }
    highest = max(run.value for runs in results.values() for run in runs)
    if (highest - 1) * (1 / min(sizes.values()) - 1 / max(sizes.values())) <= _SMALL_SAMPLE:
        return results, None
    name, most = min(sizes, key=sizes.__getitem__), int(min(sizes.values()))
    if most < _FEWEST_EQUAL:
        raise ValueError(
            f"{name} has only {most} episodes a seed or group, and would score lower for that "
            f"alone: give it {_FEWEST_EQUAL} or more, or give every method as many"
        )
    return {name: [solve(p.sample(most)) for p in seeds] for name, seeds in problems.items()}, most


def seed_test(a: np.ndarray, b: np.ndarray) -> float:
    return runs_p_value(*((float(x.mean()), run_variance(x), len(x)) for x in (a, b)))


def _improvement(a: np.ndarray, b: np.ndarray) -> float:
    """Ties count as a half."""
    return float((1 + np.sign(np.round(a[:, None] - b, 9)).mean()) / 2)
