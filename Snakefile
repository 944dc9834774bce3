# From agent training to every figure and table of the Temporal Vendi Score paper.


include: "workflow/rules/common.smk"
include: "workflow/rules/grid.smk"
include: "workflow/rules/point_maze.smk"
include: "workflow/rules/metric.smk"
include: "workflow/rules/population.smk"
include: "workflow/rules/outputs.smk"


report: "workflow/report/workflow.rst"


# With no output, a target runs every time, so that no committed figure is taken as up to date.
for target in ("all", "discrete", "continuous", "ddm"):

    rule:
        name:
            target
        default_target: target == "all"
        input:
            PLAN.paths(target),
        log:
            f"results/logs/{target}.log",
        localrule: True
        params:
            runs=lambda _, target=target: PLAN.runs(target),
            sweep=PLAN.sweep,
        script:
            "workflow/scripts/collect.py"
