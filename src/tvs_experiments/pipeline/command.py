"""`tvs-pipeline`: Snakemake on the installed workflow, which writes in the current folder."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

_BUNDLED = Path(__file__).parents[1] / "bundled"
# A wheel holds the Snakefile, conf/ and workflow/. An editable install takes its checkout's.
ROOT = _BUNDLED if _BUNDLED.is_dir() else Path(__file__).parents[3]


def main() -> None:
    with one_line_errors():
        if not all(map(find_spec, ("snakemake", "hydra"))):
            raise ValueError('the pipeline is an extra: run pip install "temporal-vendi[pipeline]"')
    arguments: list[str] = []
    for argument in sys.argv[1:]:
        arguments += (
            argument.split("=", 1) if re.match(r"--[a-z-]*profile=", argument) else [argument]
        )
    for k, flag in enumerate(arguments[:-1]):
        if flag in ("--profile", "--workflow-profile"):
            arguments[k + 1] = _profile(arguments[k + 1])
    # With -P, as under the `snakemake` command, no file of the user's hides a library.
    snakemake = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]
    os.execv(sys.executable, [*snakemake, *arguments])


def _profile(name: str) -> str:
    """The workflow's own profile, unless Snakemake would find one of that name."""
    from platformdirs import site_config_path, user_config_path

    searched = Path.cwd(), user_config_path("snakemake"), site_config_path("snakemake")
    if any(any((folder / name).glob("*.yaml")) for folder in searched):
        return name
    ours = ROOT / name, ROOT / "workflow/profiles" / name
    return next((str(folder) for folder in ours if (folder / "config.yaml").is_file()), name)


@contextmanager
def one_line_errors() -> Iterator[None]:
    """A mistake in the command ends it with its cause, and no traceback."""
    try:
        yield
    except ValueError as error:
        print("error:", *str(error).split(), file=sys.stderr)
        raise SystemExit(2) from None
