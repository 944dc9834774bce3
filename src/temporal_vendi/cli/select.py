"""`tvs select`."""

import json
import sys
from argparse import ArgumentParser, Namespace

import numpy as np

from temporal_vendi.analysis.selection import most_diverse
from temporal_vendi.cli import inputs, options, outputs
from temporal_vendi.core.checks import check_integer
from temporal_vendi.core.runtime import Runtime
from temporal_vendi.metric.problem import prepare_problems
from temporal_vendi.metric.result import finite_or_none, json_recipe
from temporal_vendi.metric.scoring import solve
from temporal_vendi.metric.subject import Choice, per_episode, subjects

HELP = "pick the episodes that are most diverse together"


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH")
    parser.add_argument("-n", type=int, required=True, help="how many to pick")
    parser.add_argument("--quality", metavar="NAME", help="favour return, success or a label")
    parser.add_argument("-o", "--output", metavar="OUT.npz", help="save the picked episodes")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    options.declare_reading(parser)
    options.declare_filters(parser)
    options.declare_metric(parser)


def run(arguments: Namespace) -> None:
    check_integer("n", arguments.n, 1)
    if arguments.output:
        outputs.check_episodes_file(arguments.output)
        outputs.check_files([arguments.output], [*arguments.paths, arguments.distance])
    (episodes,) = inputs.one_set(arguments, shrink=not arguments.output).values()
    distance = inputs.distance(arguments.distance)
    runtime = Runtime(arguments.device, arguments.threads, True)
    choice = Choice(
        None, inputs.wanted(episodes, arguments), arguments.successes, arguments.min_return
    )
    chosen = subjects({"": episodes}, distance, [choice], arguments.include)
    settings = options.chosen(arguments, "sigma", "band", "timing", "seed")
    (problem,) = prepare_problems(chosen, distance, **settings, runtime=runtime)
    quality = per_episode(episodes, len(episodes), arguments.quality, "quality")
    picks = most_diverse(problem, arguments.n, quality, runtime).tolist()
    result = solve(problem, 2, "auto", runtime)
    modes = np.zeros(len(episodes), int)
    for number, mode in enumerate(result.modes, 1):
        modes[mode.episodes] = number
    if arguments.output:
        episodes.take(picks).save(arguments.output)
    if arguments.json:
        document: dict[str, object] = {
            "episodes": picks,
            "modes": modes[picks].tolist(),
            "warnings": result.warnings,
        }
        document["recipe"] = json_recipe(result)
        print(json.dumps(document | {"novelty": list(map(finite_or_none, result.novelty))}))
        return
    print("episode\tmode\tnovelty")
    for pick in picks:
        print(f"{pick}\t{modes[pick]}\t{result.novelty[pick]:.3g}")
    covered = f"The picks cover {len(set(modes[picks]))} of the {len(result.modes):,} modes."
    print(covered, *(f"Warning: {text}." for text in result.warnings), sep="\n", file=sys.stderr)
