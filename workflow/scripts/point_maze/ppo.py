from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.point_maze.agents import train_all

run_stage(snakemake, train_all)
