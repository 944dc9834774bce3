from tvs_experiments.grid.figures import convergence
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, convergence)
