"""`tvs score`."""

from argparse import ArgumentParser, Namespace

from temporal_vendi.analysis.comparison import Comparison
from temporal_vendi.cli import inputs, options, outputs
from temporal_vendi.metric.scoring import score

HELP = "score one set of episodes"


def declare(parser: ArgumentParser) -> None:
    options.declare_scoring(parser)
    parser.add_argument("paths", nargs="+", metavar="PATH")


def run(arguments: Namespace) -> None:
    outputs.check(arguments)
    settings = inputs.scoring_options(arguments)
    sets = inputs.one_set(arguments)
    (episodes,) = sets.values()
    result = score(episodes, weights=inputs.wanted(episodes, arguments), **settings)
    outputs.write(arguments, Comparison(list(sets), [result], []), sets)
