from tvs_experiments.grid.figures import keys
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, keys)
