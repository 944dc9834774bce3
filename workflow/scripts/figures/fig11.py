from tvs_experiments.grid.method_figures import matrices
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, matrices)
