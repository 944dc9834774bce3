from tvs_experiments.grid.method_figures import method
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, method)
