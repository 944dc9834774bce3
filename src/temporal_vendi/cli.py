"""The `tvs` command."""

import gc
import json
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from temporal_vendi import summary
from temporal_vendi.arguments import parser
from temporal_vendi.comparison import Comparison, compare
from temporal_vendi.distances.files import load_distance, save_distance
from temporal_vendi.distances.resolve import NAMED_DISTANCES, DistanceLike
from temporal_vendi.extras import MissingExtraError, require
from temporal_vendi.io.load import load
from temporal_vendi.io.rollouts import Rollouts
from temporal_vendi.report import write_report
from temporal_vendi.result import Result
from temporal_vendi.scoring import score
from temporal_vendi.storage import DAMAGE

_PACE_FACTOR = 1.25
_MOST_FOR_BOTH_TIMINGS = 10_000

Timings = dict[str, float | None]


def command() -> int:
    """`main` as a process. Collecting numba's objects would take a quarter of a short run."""
    gc.freeze()
    code = main()
    gc.freeze()
    return code


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    try:
        _run(arguments)
    except (ValueError, OSError, MissingExtraError, MemoryError) as error:
        print(f"tvs: error: {error or type(error).__name__}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _run(arguments: Namespace) -> None:
    _check_outputs(arguments)
    reading = _options(arguments, "key", "columns", "dims", "episode_column", "step_column")
    sets: dict[str, Rollouts] = {}
    for path in arguments.paths:
        sets[f"{path} ({len(sets) + 1})" if path in sets else path] = load(path, **reading)
    outcome = _measure(
        arguments, sets, _distance(arguments.distance), arguments.sigma, arguments.timing
    )
    timings = _both_timings(arguments, sets, outcome)
    for result, rollouts, both in zip(outcome.sets, sets.values(), timings, strict=True):
        result.warnings[:0] = rollouts.warnings + _pace_warnings(both)

    if arguments.json:
        document = outcome.to_dict()
        for entry, rollouts, both in zip(document["sets"], sets.values(), timings, strict=True):
            entry |= {"state": rollouts.state, "tvs_by_timing": both}
        print(json.dumps(document if outcome.pairs else document["sets"][0], allow_nan=False))
    else:
        for (name, rollouts), result, both in zip(sets.items(), outcome.sets, timings, strict=True):
            print(_describe(name, rollouts, result, both), end="\n\n" if outcome.pairs else "\n")
        for pair in outcome.pairs:
            print(summary.verdict(pair, len(outcome.pairs)))
    if arguments.save_distance:
        save_distance(arguments.save_distance, outcome.sets[0].distance, outcome.sets[0].sigma)
    if arguments.report:
        write_report(arguments.report, outcome, sets)


def _options(arguments: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in names}


def _check_outputs(arguments: Namespace) -> None:
    """Fail before the work, not after it, and never write over an input."""
    if arguments.report:
        require("matplotlib", "plots")
    taken = {Path(path).resolve() for path in (*arguments.paths, arguments.distance)}
    for output in map(Path, filter(None, (arguments.report, arguments.save_distance))):
        if output.resolve() in taken:
            raise ValueError(f"{output} is also an input or another output; choose another name")
        if output.is_dir() or not output.parent.is_dir():
            raise ValueError(f"cannot write {output}: name a file in a folder that exists")
        taken.add(output.resolve())


def _distance(name: str) -> DistanceLike:
    if name in NAMED_DISTANCES:
        return name
    if not Path(name).is_file():
        raise ValueError(f"--distance takes {', '.join(NAMED_DISTANCES)} or a file, not {name!r}")
    if Path(name).suffix != ".npy":
        return load_distance(name)
    try:
        return np.load(name, allow_pickle=False)
    except DAMAGE as error:
        raise ValueError(f"{name} is not a plain array of distances") from error


def _measure(
    arguments: Namespace,
    sets: dict[str, Rollouts],
    distance: DistanceLike,
    sigma: float | None,
    timing: str,
) -> Comparison:
    options = _options(arguments, "band", "q", "method", "seed", "device", "threads")
    if arguments.command == "compare":
        return compare(sets, distance, sigma, timing=timing, progress=True, **options)
    (episodes,) = sets.values()
    result = score(episodes, distance, sigma, timing=timing, progress=True, **options)
    return Comparison(list(sets), [result], [])


def _both_timings(
    arguments: Namespace, sets: dict[str, Rollouts], outcome: Comparison
) -> list[Timings]:
    """Each set's score with and without its pace, under the same distance and sigma."""
    timings: list[Timings] = [
        {"keep": None, "ignore": None, r.timing: r.value} for r in outcome.sets
    ]
    if max(map(len, sets.values())) <= _MOST_FOR_BOTH_TIMINGS:
        other, first = "ignore" if arguments.timing == "keep" else "keep", outcome.sets[0]
        try:
            second = _measure(arguments, sets, first.distance, first.sigma, other)
        except ValueError as error:
            first.warnings.append(f"there is no score with --timing {other}: {error}")
        else:
            for both, result in zip(timings, second.sets, strict=True):
                both[other] = result.value
    return timings


def _pace_warnings(both: Timings) -> list[str]:
    keep, ignore = both["keep"], both["ignore"]
    if keep is None or ignore is None or keep < _PACE_FACTOR * ignore:
        return []
    return [f"pace drives the paper's score: it is {keep:.2f}, and {ignore:.2f} for routes alone"]


def _describe(name: str, rollouts: Rollouts, result: Result, both: Timings) -> str:
    approximate = f" +/- {result.error:.2g} (approximate)" if result.error else ""
    lines = [
        ("TVS", f"{summary.number(result.value)}{approximate}  ({summary.settings_text(result)})"),
        (
            "estimate",
            f"{summary.number(result.estimate)}, 95% interval {summary.interval_text(result)}",
        ),
    ]
    keep, ignore = both["keep"], both["ignore"]
    if keep is not None and ignore is not None:
        lines.append(("timing", f"{keep:.2f} with pace, {ignore:.2f} for routes alone"))
    if result.method == "exact":
        lines.append(("modes", summary.modes_text(result)))
    lines += [("state", rollouts.state), ("advice", result.advice)]
    lines += [("warning", warning) for warning in result.warnings]
    return "\n".join([f"{name}: {result.n:,} episodes", *(f"  {k:9}{text}" for k, text in lines)])
