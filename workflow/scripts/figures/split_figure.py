from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.point_maze.figures import split

run_stage(snakemake, split)
