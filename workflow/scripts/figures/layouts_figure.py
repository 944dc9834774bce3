from tvs_experiments.grid.layout_figure import layouts_figure
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, layouts_figure)
