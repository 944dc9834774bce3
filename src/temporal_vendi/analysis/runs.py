"""The training runs within a set of episodes. Episodes of one run are not independent draws."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from temporal_vendi.core.names import listed, plain
from temporal_vendi.core.rollouts import FILE
from temporal_vendi.metric.intervals import FEWEST_RUNS, RunsOverlap
from temporal_vendi.metric.result import Result
from temporal_vendi.metric.sets import EpisodeSet

# Whole names, in the order in which they are tried. The first ones can mean nothing else.
_CERTAIN = "training_seed", "train_seed", "training_run"
_RUN_LABELS = *_CERTAIN, "run_id", "run_name", "run", "seed", "trial_id", "trial"


def by_run(scored: EpisodeSet, runs: str | None) -> EpisodeSet:
    """The set grouped by its training runs, if it has several. `runs` is that of `compare`."""
    if runs is None or (name := _run_label(scored, runs)) is None:
        return scored
    values = scored.values_of(name)
    if scored.groups is None or scored.groups == values:
        return replace(scored, groups=values, grouped_by=name, runs=name)
    groups = list(zip(values, scored.groups, strict=True))
    if len(set(groups)) == len(groups):
        raise ValueError(
            f"each {name} has one episode of each group, so the diversity within a training run "
            "cannot be seen: play each start or goal several times"
        )
    return replace(scored, groups=groups, runs=name)


def _run_label(scored: EpisodeSet, runs: str) -> str | None:
    if not isinstance(runs, str):
        raise ValueError(f"runs must be a label's name or None, not a {type(runs).__name__}")
    names = {plain(name): name for name in scored.labels}
    if runs != "auto" and plain(runs) not in names:
        if runs == FILE:  # it is one file
            return None
        labels = listed(list(scored.labels)) or "none"
        raise ValueError(
            f"the episodes have no label {runs!r} for runs; their labels are: {labels}"
        )
    for name in filter(names.__contains__, _RUN_LABELS if runs == "auto" else [plain(runs)]):
        if _divides(scored.values_of(names[name])):
            return names[name]
        if name in _CERTAIN:  # so a `seed` beside it is not that of the training
            break
    return None


def _divides(values: list[Any]) -> bool:
    """Not so if there is one value, or if most episodes have their own, as a reset's seed is."""
    counts = list(Counter(values).values())
    return len(counts) > 1 and 2 * counts.count(1) < len(values)


def why_untested(results: Mapping[str, Result], asks_of_files: bool) -> str | None:
    """What keeps two sets from being tested against each other, if anything does."""
    for name, result in results.items():
        if asks_of_files and _may_be_runs(result):
            return (
                f"{name} has no test, as its files may be separate training runs, whose episodes "
                "are not independent as its interval assumes: set runs to file if they are, or to "
                "none if they are parts of one data set"
            )
    runs = {n: r.overlap.runs for n, r in results.items() if isinstance(r.overlap, RunsOverlap)}
    if not runs or (len(runs) == len(results) and min(runs.values()) >= FEWEST_RUNS):
        return None
    counts = " and ".join(f"{name} has {runs.get(name, 1)}" for name in results)
    label = results[next(iter(runs))].recipe["runs"]
    return (
        f"a test across training runs needs {FEWEST_RUNS} in each set, and {counts}. If the label "
        f"{label} names no training run, set runs to none"
    )


def _may_be_runs(result: Result) -> bool:
    """Files declare nothing, unless a label says which runs their episodes are of."""
    scored = result.scored
    is_declared = result.recipe["runs"] or any(plain(name) in _CERTAIN for name in scored.labels)
    return not is_declared and FILE in scored.labels and _divides(scored.values_of(FILE))
