"""`tvs collect`."""

import json
import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing, redirect_stdout
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from temporal_vendi.cli import options, outputs, terminal
from temporal_vendi.collecting import environments, models

HELP = "play episodes with a saved stable-baselines3 model"


def declare(parser: ArgumentParser) -> None:
    parser.description = (
        "Loading a model, or VecNormalize statistics, runs the code that is pickled in the file. "
        "Load only files that you trust. No other tvs command runs anything that is in a file."
    )
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL.zip")
    add("--env", required=True, metavar="ID", help="a Gymnasium id, or MODULE:ID")
    add("-o", "--output", required=True, metavar="OUT.npz")
    add("--episodes", type=int, default=128, help="in all (default: 128)")
    add("--repeats", type=int, metavar="K", help="episodes a reset (default: the root of all)")
    add("--deterministic", action="store_true", help="take the most likely action")
    add("--seed", type=int, default=0)
    add("--key", metavar="NAME", help="the entry of a dict observation to take as state")
    add("--dims", type=options.dimensions, metavar="0,1", help="the dimensions to keep")

    add = parser.add_argument_group("as in training").add_argument
    add("--env-kwargs", type=json.loads, default={}, metavar="JSON", help="for gymnasium.make")
    add("--wrapper", action="append", default=[], metavar="MODULE.CLASS", help="innermost first")
    add("--vec-normalize", metavar="FILE.pkl|none", help="the statistics that VecNormalize saved")
    add("--frame-stack", type=int, metavar="K", help="for VecFrameStack")
    add("--algorithm", choices=models.ALGORITHMS, help="(default: told from the file)")


def run(arguments: Namespace) -> None:
    from temporal_vendi.collecting.collect import check_counts, collect

    check_counts(arguments.episodes, arguments.repeats)
    outputs.check_episodes_file(arguments.output)
    outputs.check_files([arguments.output], [str(arguments.model), arguments.vec_normalize or ""])
    with redirect_stdout(sys.stderr):  # environments print as they please
        model = models.load_model(
            arguments.model,
            lambda: _environment(arguments),
            arguments.algorithm,
            arguments.vec_normalize,
            arguments.frame_stack,
        )
        names = "episodes", "repeats", "key", "dims", "deterministic", "seed"
        with closing(model.get_env()) as env:
            rollouts = collect(env, model, progress=True, **options.chosen(arguments, *names))
    rollouts.save(arguments.output)
    success = f", {np.mean(rollouts.success):.0%} successes" if rollouts.success else ""
    mean = f", mean return {np.mean(rollouts.returns):.4g}" if rollouts.returns else ""
    told = f"{len(rollouts):,} episodes of {rollouts.state}{mean}{success}"
    terminal.show(f"{arguments.output}: {told}")
    terminal.show_warnings(rollouts.warnings)


def _environment(arguments: Namespace) -> Any:
    try:
        env = environments.make(arguments.env, **arguments.env_kwargs)
        for name in arguments.wrapper:
            env = resolve_name(name)(env)
    except Exception as error:  # an environment's own code can raise anything
        raise ValueError(f"cannot make {arguments.env}: {error}") from error
    return env
