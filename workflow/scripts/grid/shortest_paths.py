from tvs_experiments.grid.metric import distance_table
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, distance_table)
