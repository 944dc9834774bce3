from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.point_maze.split import split

run_stage(snakemake, split)
