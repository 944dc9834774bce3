"""Several sets of episodes under one distance and one sigma."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from itertools import combinations
from typing import Any

import numpy as np

from temporal_vendi.analysis.runs import by_run, why_untested
from temporal_vendi.core.episodes import Trajectories
from temporal_vendi.core.names import listed, naming
from temporal_vendi.core.tables import Row, Tables, for_json
from temporal_vendi.distances.resolve import DistanceLike
from temporal_vendi.metric.grouped import solve, within_resets
from temporal_vendi.metric.intervals import Overlap, RunsOverlap, holm, p_value
from temporal_vendi.metric.options import Embedding, Options
from temporal_vendi.metric.problem import on_one_scale
from temporal_vendi.metric.result import SIGMA_FACTORS, Result
from temporal_vendi.metric.sets import episode_sets

LEVEL = 0.05  # the conventional level of significance
_FEWEST_EPISODES = 4  # fewer have no interval
_PROFILE_SAMPLE = 128  # episodes of each set that are scored again at seven sigmas


@dataclass(frozen=True)
class Pair:
    """The test of whether two sets are equally diverse.

    Attributes:
        a: The first set's name.
        b: The second set's name.
        difference: The first set's bias-corrected q = 2 estimate minus the second's.
        p_value: Two-sided, with each `unit` as one independent draw. It is NaN if `untested`.
        p_adjusted: The same after Holm's correction over all pairs that were tested.
        unit: "runs" if a set holds several training runs, and otherwise "episodes".
        untested: Why there is no p-value, and what a test needs. It is None if there is one.
    """

    a: str
    b: str
    difference: float
    p_value: float
    p_adjusted: float
    unit: str = "episodes"
    untested: str | None = None


@dataclass(frozen=True, eq=False)
class Comparison(Tables):
    """What `compare` returns.

    Attributes:
        names: The sets' names, in the order given.
        sets: Each set's result, in the same order.
        pairs: A test for each pair of sets.
    """

    names: list[str]
    sets: list[Result]
    pairs: list[Pair]

    @cached_property
    def warnings(self) -> list[str]:
        """The pairs that have no test, or whose ranking depends on sigma. Sets have their own."""
        untested = list(dict.fromkeys(pair.untested for pair in self.pairs if pair.untested))
        if not (tested := [pair for pair in self.pairs if not pair.untested]):
            return untested
        sigmas = self.sets[0].sigma * SIGMA_FACTORS
        overlaps = {
            name: [other.overlap for other in result.at_sigmas(sigmas, _PROFILE_SAMPLE)]
            for name, result in zip(self.names, self.sets, strict=True)
        }
        found = (_reversal(pair, sigmas, overlaps[pair.a], overlaps[pair.b]) for pair in tested)
        return untested + list(filter(None, found))

    def to_dict(self) -> dict[str, Any]:
        """The `sets`, `pairs` and `warnings` as plain values for strict JSON."""
        named = zip(self.names, self.sets, strict=True)
        return {
            "sets": [{"name": name, **result.to_dict()} for name, result in named],
            "pairs": for_json(self.rows("pairs")),
            "warnings": list(self.warnings),
        }

    def _tables(self) -> dict[str, Callable[[], list[Row]]]:
        def stacked(table: str) -> list[Row]:
            named = zip(self.names, self.sets, strict=True)
            return [{"name": str(n), **row} for n, result in named for row in result.rows(table)]

        tables = {table: partial(stacked, table) for table in ("sets", "modes", "groups")}
        return {**tables, "pairs": lambda: list(map(asdict, self.pairs))}


def compare(
    sets: Mapping[str, Trajectories] | Sequence[Trajectories],
    distance: DistanceLike = "auto",
    sigma: float | None = None,
    band: float | None = 0.2,
    q: float = 2,
    *,
    runs: str | None = "auto",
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
) -> Comparison:
    """Score several sets under one distance and one sigma, and test each pair of them.

    A set that holds several training runs is scored within each, and the runs are the unit of its
    interval and its tests. A test then needs three runs in each set.

    The arguments that are not listed are those of `score`.

    Args:
        sets: The sets of episodes, by name or in a list. Each needs four episodes or more.
        distance: As in `score`. A named one is fitted on all the sets.
        sigma: As in `score`. It is calibrated on all the sets.
        runs: The label that names each episode's training run, or None if the episodes of a set
            are independent draws. "auto" takes a label such as seed, run or trial. It tests no set
            of several files without one, as those may be runs or only parts of one.
        groups: A label's name, or for each set what `score` takes, by name or in a list.
        weights: Likewise.

    Returns:
        Each set's result, and a test for each pair.
    """
    options = Options.among(locals())
    named = dict(sets) if isinstance(sets, Mapping) else {f"set {k}": s for k, s in enumerate(sets)}
    if len(named) < 2:
        raise ValueError("a comparison needs at least two sets of episodes")
    checked = episode_sets(
        {str(name): episodes for name, episodes in named.items()},
        options,
        by_name(groups, named, "groups"),
        by_name(weights, named, "weights"),
    )
    for name, scored in checked.items():
        if (count := len(scored.episodes)) < _FEWEST_EPISODES:
            raise ValueError(f"{name}: a test needs {_FEWEST_EPISODES} episodes, not {count}")
        with naming(name):
            checked[name] = by_run(scored, runs)
    problems = within_resets(on_one_scale(checked, options))
    results = dict(zip(named, map(solve, problems), strict=True))

    reasons = {
        (a, b): why_untested({a: results[a], b: results[b]}, runs == "auto")
        for a, b in combinations(results, 2)
    }
    tested = [names for names, reason in reasons.items() if reason is None]
    p_values = [p_value(results[a].overlap, results[b].overlap) for a, b in tested]
    tests = dict(zip(tested, zip(p_values, holm(p_values), strict=True), strict=True))
    pairs = [
        Pair(
            a,
            b,
            results[a].estimate - results[b].estimate,
            *tests.get((a, b), (math.nan, math.nan)),
            "runs"
            if any(isinstance(results[k].overlap, RunsOverlap) for k in (a, b))
            else "episodes",
            reason,
        )
        for (a, b), reason in reasons.items()
    ]
    return Comparison(list(results), list(results.values()), pairs)


def by_name(given: Any, names: Iterable[Any], what: str) -> list[Any]:
    """For each name its own value, from a dict or a list of them. One name is for all."""
    names = list(names)
    if given is None or isinstance(given, str):
        return [given] * len(names)
    if isinstance(given, Mapping):
        if set(given) != set(names):
            raise ValueError(
                f"{what} must be given for {listed(names)}, not for {listed([*given])}"
            )
        return [given[name] for name in names]
    if len(given := list(given)) != len(names):
        raise ValueError(f"{what} must be given for each of {listed(names)}, by name or in a list")
    return given


def _reversal(pair: Pair, sigmas: np.ndarray, a: list[Overlap], b: list[Overlap]) -> str | None:
    """A warning if each set is clearly the more diverse at some sigma."""
    leads = np.array(
        [(y.mean - x.mean) * (p_value(x, y) < LEVEL) for x, y in zip(a, b, strict=True)]
    )
    if pair.p_value < LEVEL:  # all the episodes know more than the sample
        leads[SIGMA_FACTORS == 1] = pair.difference
    if not leads.min() < 0 < leads.max():
        return None

    def where(ahead: np.ndarray) -> str:
        return ", ".join(f"{sigma:.4g}" for sigma in sigmas[ahead])

    return (
        f"the ranking depends on sigma: {pair.a} is more diverse at {where(leads > 0)}, and "
        f"{pair.b} at {where(leads < 0)}. Report both profiles, and say which scale matters"
    )
