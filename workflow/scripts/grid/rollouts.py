from tvs_experiments.grid.agents import roll_out
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, roll_out)
