# From agent training to every figure and table of the Temporal Vendi Score paper.
# docs/architecture.md explains how to read the rules, and how to add one.


include: "workflow/rules/common.smk"
include: "workflow/rules/metric.smk"
include: "workflow/rules/grid.smk"
include: "workflow/rules/layouts.smk"
include: "workflow/rules/point_maze.smk"
include: "workflow/rules/ddm.smk"
include: "workflow/rules/study.smk"
include: "workflow/rules/targets.smk"


report: "workflow/report/workflow.rst"


# With no output, a target runs every time, so that no committed figure is taken as up to date.
for target in dict.fromkeys(name for targets in TARGETS for name in targets):

    rule:
        name:
            target
        default_target: target == "all"
        input:
            lambda _, target=target: needed(target),
        log:
            f"results/logs/{target}.log",
        localrule: True
        params:
            runs=lambda _, target=target: published_runs(target),
            sweep=SWEEP,
            swept=swept_keys(RUNS),
            together=lambda _, target=target: made_together(target),
        script:
            "workflow/scripts/publish.py"


rule config:
    """Print the resolved settings of each point, and run nothing."""
    localrule: True
    params:
        text=lambda _: as_yaml(RUNS),
    script:
        "workflow/scripts/config.py"
