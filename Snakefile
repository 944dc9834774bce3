# From agent training to every figure and table of the Temporal Vendi Score paper.
# docs/architecture.md explains how to read the rules, and CONTRIBUTING.md how to add one.


include: "workflow/rules/common.smk"
include: "workflow/rules/metric.smk"
include: "workflow/rules/grid.smk"
include: "workflow/rules/layouts.smk"
include: "workflow/rules/point_maze.smk"
include: "workflow/rules/point_maze_results.smk"
include: "workflow/rules/ddm.smk"
include: "workflow/rules/ddm_uses.smk"
include: "workflow/rules/article.smk"
include: "workflow/rules/study.smk"


report: "workflow/report/workflow.rst"


PLAN = Plan(CACHE, OVERRIDES, RUNS)

# With no output, a target runs every time, so that no committed figure is taken as up to date.
for target in PLAN.names:

    rule:
        name:
            target
        default_target: target == "all"
        input:
            lambda _, target=target: PLAN.needed(target),
        log:
            f"results/logs/{target}.log",
        localrule: True
        params:
            publication=lambda _, target=target: PLAN.publication(target),
        script:
            "workflow/scripts/publish.py"


rule publish:
    """One figure or table, asked for by its path."""
    input:
        source_of,
    output:
        "{path}",
    log:
        "results/logs/publish/{path}.log",
    wildcard_constraints:
        path=PLAN.pattern,
    localrule: True
    params:
        publication=lambda wildcards: PLAN.publication(wildcards.path),
    script:
        "workflow/scripts/publish.py"


rule config:
    """Print the resolved settings of each point, and run nothing."""
    localrule: True
    params:
        text=lambda _: as_yaml(RUNS),
    script:
        "workflow/scripts/config.py"
