from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.point_maze.metric import check

run_stage(snakemake, check)
