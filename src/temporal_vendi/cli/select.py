"""`tvs select`."""

import json
import sys
from argparse import ArgumentParser, Namespace

from temporal_vendi.analysis.selection import mode_numbers, most_diverse
from temporal_vendi.cli import inputs, options, outputs
from temporal_vendi.core.checks import check_integer
from temporal_vendi.core.tables import for_json
from temporal_vendi.metric.options import Options
from temporal_vendi.metric.problem import on_one_scale
from temporal_vendi.metric.result import Result
from temporal_vendi.metric.sets import episode_sets, per_episode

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
        outputs.check_files([arguments.output], outputs.input_paths(arguments))
    (episodes,) = inputs.one_set(arguments, shrink=not arguments.output).values()
    settings = Options(**inputs.scoring_options(arguments))
    sets = episode_sets({"": episodes}, settings, weights=[inputs.wanted(episodes, arguments)])
    quality = per_episode(episodes, len(episodes), arguments.quality, "quality")
    (problem,) = on_one_scale(sets, settings)
    result = Result(problem)
    picks = most_diverse(problem, result.modes, arguments.n, quality).tolist()
    modes = mode_numbers(result.modes, len(episodes))
    if arguments.output:
        episodes.take(picks).save(arguments.output)
    if arguments.json:
        document = {
            "episodes": picks,
            "modes": modes[picks].tolist(),
            "warnings": result.warnings,
            "recipe": result.recipe,
            "novelty": result.novelty.tolist(),
        }
        print(json.dumps(for_json(document)))
        return
    print("episode\tmode\tnovelty")
    for pick in picks:
        print(f"{pick}\t{modes[pick]}\t{result.novelty[pick]:.3g}")
    covered = f"The picks cover {len(set(modes[picks]))} of the {len(result.modes):,} modes."
    print(covered, *(f"Warning: {text}." for text in result.warnings), sep="\n", file=sys.stderr)
