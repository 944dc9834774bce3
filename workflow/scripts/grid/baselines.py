from tvs_experiments.grid.key_orders import baselines
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, baselines)
