from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.point_maze.costs import approximations

run_stage(snakemake, approximations)
