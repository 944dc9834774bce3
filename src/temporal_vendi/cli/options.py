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


def declare_reading(options: argparse.ArgumentParser) -> None:
    add = options.add_argument_group("how to read the episodes").add_argument
    add("--key", type=names, metavar="A,B", help="arrays, or entries of a dict observation")
    add("--columns", type=names, metavar="X,Y", help="a table's state columns")
    add("--dims", type=dimensions, metavar="0,1", help="the dimensions to keep")
    add("--episode-column", type=names, metavar="A,B", help="what names the episode")
    add("--step-column", metavar="NAME", help="what orders the steps")
    add("--tracks", type=int, metavar="K", help="the agents or environments whose rows take turns")
    add("--time-axis", type=int, choices=(0, 1, 2), help="1 for (episodes, steps, dimensions)")
    add("--decimal", choices=(".", ","), metavar=".|,", help="a text file's decimal mark")


def declare_scoring(options: argparse.ArgumentParser) -> None:
    declare_reading(options)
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
    add("--by-position", action="store_true", help="match columns whatever their names are")

    add = options.add_argument_group("speed").add_argument
    add("--method", choices=("auto", *METHODS), default="auto")
    add("--device", choices=("cpu", "cuda"), default="cpu")
    add("--threads", type=int)

    add = options.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print one JSON object")
    add("--report", metavar="OUT.html", help="write a self-contained page")
    add("--save-distance", metavar="OUT.npz", help="save the distance and sigma, for --distance")
