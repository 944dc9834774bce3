from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.point_maze.sets import assemble

run_stage(snakemake, assemble)
