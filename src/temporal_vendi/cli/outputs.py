"""What the command prints and saves."""

import glob
import json
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from temporal_vendi.analysis.comparison import Comparison
from temporal_vendi.core.extras import require
from temporal_vendi.distances.files import save_distance
from temporal_vendi.io.paths import expanded
from temporal_vendi.io.rollouts import Rollouts
from temporal_vendi.metric import diagnosis
from temporal_vendi.metric.result import Result
from temporal_vendi.reporting import text as summary
from temporal_vendi.reporting.page import write_report

_MOST_FOR_BOTH_TIMINGS = 10_000

Timings = dict[str, float | None]


def write(arguments: Namespace, outcome: Comparison, sets: dict[str, Rollouts]) -> None:
    timings = [_both_timings(result) for result in outcome.sets]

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
        for warning in outcome.warnings:
            print(f"Warning: {warning}.")
    if arguments.save_distance:
        save_distance(arguments.save_distance, outcome.sets[0].distance, outcome.sets[0].sigma)
    if arguments.report:
        write_report(arguments.report, outcome, sets)


def check(arguments: Namespace) -> None:
    """Fail before the work, not after it, and never write over an input."""
    if arguments.report:
        require("matplotlib", "plots")
    taken = {Path(path).resolve() for path in (*arguments.paths, arguments.distance)}
    for output in map(Path, filter(None, (arguments.report, arguments.save_distance))):
        if output.resolve() in taken:
            raise ValueError(f"{output} is also an input or another output; choose another name")
        if output.is_file() and any(map(output.samefile, _input_files(arguments.paths))):
            raise ValueError(f"{output} is one of the input's files; choose another name")
        if output.is_dir() or not output.parent.is_dir():
            raise ValueError(f"cannot write {output}: name a file in a folder that exists")
        taken.add(output.resolve())


def _input_files(paths: list[str]) -> Iterator[Path]:
    for name in paths:
        with suppress(ValueError):  # reading it will say that it is missing
            for path in expanded(Path(name)):
                found = [
                    path,
                    *map(
                        Path,
                        glob.iglob(
                            f"{glob.escape(str(path))}/**", recursive=True, include_hidden=True
                        ),
                    ),
                ]
                yield from filter(Path.is_file, found)


def _both_timings(result: Result) -> Timings:
    """The score with and without its pace, under the same distance and sigma."""
    both: Timings = {"keep": None, "ignore": None, result.timing: result.value}
    other = "ignore" if result.timing == "keep" else "keep"
    with suppress(ValueError):  # the result's details give the cause
        if result.n <= diagnosis.SAMPLE:
            both[other] = result._by_timing[other]
        elif result.n <= _MOST_FOR_BOTH_TIMINGS:
            both[other] = result._with_timing(other, result.n)
    return both


def _describe(name: str, rollouts: Rollouts, result: Result, both: Timings) -> str:
    approximate = f" +/- {result.error:.2g} (approximate)" if result.error else ""
    lines = [
        ("behaviours", summary.behaviours_text(result)),
        ("TVS", f"{summary.number(result.value)}{approximate}  ({summary.settings_text(result)})"),
        ("", summary.DIFFERENCE),
        ("modes", summary.modes_text(result)),
        (
            "estimate",
            f"{summary.number(result.estimate)}, 95% interval {summary.interval_text(result)}",
        ),
    ]
    keep, ignore = both["keep"], both["ignore"]
    if keep is not None and ignore is not None:
        lines.append(("timing", f"{keep:.2f} with pace, {ignore:.2f} for routes alone"))
    lines += [("state", rollouts.state), ("advice", result.advice)]
    lines += [("warning", warning) for warning in result.warnings]
    return "\n".join([f"{name}: {result.n:,} episodes", *(f"  {k:11}{text}" for k, text in lines)])
