from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.point_maze.costs import runtimes

run_stage(snakemake, runtimes)
