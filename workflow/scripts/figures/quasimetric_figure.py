from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.point_maze.figures import distance_fields

run_stage(snakemake, distance_fields)
