from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.point_maze.sets import count_routes

run_stage(snakemake, count_routes)
