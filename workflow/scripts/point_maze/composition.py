from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.point_maze.sets import composition

run_stage(snakemake, composition)
