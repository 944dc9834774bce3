from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.point_maze.metric import distance_table

run_stage(snakemake, distance_table)
