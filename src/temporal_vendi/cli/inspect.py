"""`tvs inspect`."""

import json
from argparse import ArgumentParser, Namespace
from statistics import median

from temporal_vendi.cli import inputs, options

HELP = "show what would be read, and why"


def declare(parser: ArgumentParser) -> None:
    options.declare_reading(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("paths", nargs="+", metavar="PATH")


def run(arguments: Namespace) -> None:
    ((name, episodes),) = inputs.one_set(arguments).items()
    lengths = list(map(len, episodes))
    steps = {"min": min(lengths), "median": median(lengths), "max": max(lengths)}
    width = episodes[0][0].size
    if arguments.json:
        facts = {"n": len(episodes), "lengths": steps, "dimensions": width}
        keys = "state", "columns", "reasons", "warnings"
        print(json.dumps(facts | {key: getattr(episodes, key) for key in keys}))
        return
    first = " ".join(f"{value:.6g}" for value in episodes[0][0].ravel()[:8])
    lines = [
        ("state", episodes.state),
        (
            "size",
            "{min:,} to {max:,} states an episode".format(**steps) + f", of {width:,} numbers each",
        ),
        ("first", first + " ..." * (width > 8)),
        *(("because", reason) for reason in episodes.reasons),
        *(("warning", warning) for warning in episodes.warnings),
    ]
    print(
        f"{name}: {len(episodes):,} episodes", *(f"  {k:11}{text}" for k, text in lines), sep="\n"
    )
