# The plan, and the rule that every stage's rule is made from.


from pathlib import Path

from snakemake.exceptions import WorkflowError

from tvs_experiments.plan.targets import Plan

try:
    PLAN = Plan(config, Path(workflow.basedir, "conf"))
except ValueError as error:
    raise WorkflowError(str(error)) from None


def inputs_of(rule_name):
    return lambda wildcards: sorted({job.path for job in PLAN.job(rule_name, wildcards.job).inputs})


def call_of(rule_name):
    return lambda wildcards: PLAN.job(rule_name, wildcards.job).call


def growing(request):
    """A resource request that doubles with each retry."""
    return lambda wildcards, attempt: request * 2 ** (attempt - 1)


def label(wildcards):
    name, _, key = wildcards.job.rpartition("-")
    return {"name": name, "key": key}


rule stage:
    log:
        "results/logs/stage.log",
    threads: 1  # jobs run side by side instead, so no number depends on --cores
    script:
        "../scripts/stage.py"
