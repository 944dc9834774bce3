"""The arguments that the subcommands share."""

import argparse

from temporal_vendi.metric.methods import METHODS
from temporal_vendi.metric.timing import TIMINGS


def band(text: str) -> float | None:
    return None if text.lower() == "none" else float(text)


def dimensions(text: str) -> list[int]:
    return [int(part) for part in text.split(",")]


def names(text: str) -> list[str]:
    return [part.strip() for part in text.split(",")]


def declare_scoring(options: argparse.ArgumentParser) -> None:
    add = options.add_argument_group("the metric").add_argument
    add(
        "--distance",
        default="auto",
        metavar="NAME|FILE",
        help="auto (default), graph, euclidean, quasimetric, a saved distance, or a .npy table",
    )
    add("--sigma", type=float, help="the bandwidth (default: calibrated)")
    add("--band", type=band, default=0.2, metavar="X|none", help="the band (default: 0.2)")
    add("--q", type=float, default=2.0, help="the order, from 0 to inf (default: 2)")
    add("--timing", choices=TIMINGS, default="keep", help="ignore compares routes at any pace")
    add("--seed", type=int, default=0)

    add = options.add_argument_group("what to take as state").add_argument
    add("--key", help="an array, or an entry of a dict observation")
    add("--columns", type=names, metavar="X,Y", help="a table's state columns")
    add("--dims", type=dimensions, metavar="0,1", help="the dimensions to keep")
    add("--episode-column", metavar="NAME")
    add("--step-column", metavar="NAME")

    add = options.add_argument_group("speed").add_argument
    add("--method", choices=("auto", *METHODS), default="auto")
    add("--device", choices=("cpu", "cuda"), default="cpu")
    add("--threads", type=int)

    add = options.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print one JSON object")
    add("--report", metavar="OUT.html", help="write a self-contained page")
    add("--save-distance", metavar="OUT.npz", help="save the distance and sigma, for --distance")
