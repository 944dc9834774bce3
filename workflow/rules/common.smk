# The sweep's points, and the helpers that the rules use.
#
# Each wildcard in a cache path is a folder, named by `folder` from the settings that it adds. A
# "place" is a dict of such wildcards. `settings` hands a rule the values behind its own path, and
# `gather` names inputs in other places.


import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

from snakemake.exceptions import WorkflowError
from snakemake.io import is_callable

from tvs_experiments.config.overrides import expand as expand_sweep
from tvs_experiments.config.overrides import requested_overrides
from tvs_experiments.pipeline.code import script_digest
from tvs_experiments.pipeline.environment import job_environment
from tvs_experiments.pipeline.folders import Folders

ROOT = Path(workflow.basedir)
FOLDERS = Folders()
try:
    OVERRIDES = requested_overrides(config, getattr(workflow.dag_settings, "targets", ()))
    RUNS = expand_sweep(OVERRIDES, ROOT / "conf")
except ValueError as error:
    raise WorkflowError(str(error)) from None

# Each cluster job reads this file again, so these fit the node that it runs on.
os.environ.update(job_environment(Path("results/cache")))


def folder(writer, label, /, **values):
    """The innermost folder of a rule's output, as {wildcard: name}."""
    pattern = Path(writer.output[0]).parent
    return {pattern.name.strip("{}"): FOLDERS.add(label, values, code_behind(pattern))}


@cache
def code_behind(pattern):
    """The scripts of all the rules that write to a folder, and the literals that they are given."""
    return [
        [
            script_digest(ROOT / "workflow/rules" / writer.script),
            [value for value in [*writer.input, *writer.params] if not is_callable(value)],
        ]
        for writer in workflow.rules
        if writer.output and Path(writer.output[0]).parent == pattern
    ]


def setting(wildcards, key):
    return FOLDERS.setting(list(wildcards), key.format(**wildcards))


def settings(*keys, **renamed):
    """Named params, with the values that the job's folders stand for."""
    return {
        name: lambda wildcards, key=key: setting(wildcards, key)
        for name, key in ({key: key for key in keys} | renamed).items()
    }


def gather(key, output):
    """An input: another rule's output in the place, or list of places, that a setting holds."""

    def paths(wildcards):
        places = setting(wildcards, key)
        if isinstance(places, dict):
            return path_in(places, output)
        return [path_in(place, output) for place in places]

    return paths


def path_in(place, output):
    return str(output if isinstance(output, str) else output[0]).format(**place)


def growing(request):
    """A resource request that doubles with each retry."""
    return lambda wildcards, attempt: request * 2 ** (attempt - 1)


def reported(path, category):
    def label(wildcards):
        place = path.format(**wildcards)
        return {"name": Path(place).stem, "key": list(wildcards)[0].rpartition("-")[2]}

    return report(path, caption="../report/output.rst", category=category, labels=label)


def table(path):
    return reported(path, "Tables")


def figure(path):
    return [reported(path, "Figures"), path.removesuffix(".png") + ".pdf"]


class Target(NamedTuple):
    """The files to publish, and the table of scores that stands for the run in a sweep."""

    files: list
    scores: str = ""


def outputs(place, *writers):
    return [path_in(place, writer.output) for writer in writers]


def combined(targets, scored):
    files = [path for target in targets.values() for path in target.files]
    return Target(list(dict.fromkeys(files)), targets[scored].scores)
