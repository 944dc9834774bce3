from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.point_maze.check import check

run_stage(snakemake, check)
