from tvs_experiments.grid.agents import solve
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, solve)
