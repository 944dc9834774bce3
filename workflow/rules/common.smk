# The sweep's points, and the helpers that the rules use. tvs_experiments.planning explains them.


import os
from pathlib import Path

from tvs_experiments.config.overrides import as_yaml, requested_overrides
from tvs_experiments.config.overrides import expand as expand_sweep
from tvs_experiments.pipeline.command import one_line_errors
from tvs_experiments.pipeline.environment import job_environment
from tvs_experiments.planning.cache import Cache, growing
from tvs_experiments.planning.targets import Plan

with one_line_errors():
    OVERRIDES = requested_overrides(config, workflow.config_settings)
    RUNS = expand_sweep(OVERRIDES, Path(workflow.basedir, "conf"))

CACHE = Cache(workflow)
settings, gather = CACHE.settings, CACHE.gather

# Each cluster job reads this file again, so these fit the node that it runs on.
os.environ.update(job_environment(Path("results/cache")))


def source_of(wildcards):
    """A path's file in the cache. Snakemake would take any committed file as up to date."""
    with one_line_errors():
        PLAN.check(wildcards.path)
    if PLAN.is_stale(wildcards.path):
        workflow.dag.forcefiles.add(wildcards.path)
    return PLAN.needed(wildcards.path)


def reported(path, category):
    def label(wildcards):
        place = path.format(**wildcards)
        return {"name": Path(place).stem, "key": list(wildcards)[0].rpartition("-")[2]}

    return report(path, caption="../report/output.rst", category=category, labels=label)


def table(path):
    return reported(path, "Tables")


def figure(path):
    return [reported(path, "Figures"), path.removesuffix(".png") + ".pdf"]
