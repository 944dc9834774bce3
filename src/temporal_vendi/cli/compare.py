"""`tvs compare`."""

from argparse import ArgumentParser, Namespace

from temporal_vendi.analysis.comparison import compare
from temporal_vendi.cli import inputs, options, outputs

HELP = "test which is more diverse"


def declare(parser: ArgumentParser) -> None:
    options.declare_scoring(parser)
    parser.add_argument(
        "--runs",
        default="auto",
        metavar="LABEL|none",
        help="what names the training run (default: a label such as seed, run or trial)",
    )
    parser.add_argument("paths", nargs="+", metavar="PATH")


def run(arguments: Namespace) -> None:
    outputs.check(arguments)
    settings = inputs.scoring_options(arguments)
    settings["runs"] = None if arguments.runs.lower() == "none" else arguments.runs
    sets = inputs.set_for_each_path(arguments)
    outputs.write(
        arguments, compare(sets, weights=inputs.weights(sets, arguments), **settings), sets
    )
