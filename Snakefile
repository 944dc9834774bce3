# From agent training to every figure and table of the Temporal Vendi Score paper.
# docs/architecture.md explains how to read the rules, and how to add one.


include: "workflow/rules/common.smk"
include: "workflow/rules/metric.smk"
include: "workflow/rules/grid.smk"
include: "workflow/rules/point_maze.smk"
include: "workflow/rules/ddm.smk"
include: "workflow/rules/study.smk"
include: "workflow/rules/targets.smk"


report: "workflow/report/workflow.rst"
