from tvs_experiments.grid.figures import path_panels
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, path_panels)
