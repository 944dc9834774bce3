from tvs_experiments.grid.baselines import baselines
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, baselines)
