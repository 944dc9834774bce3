from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.point_maze.metric import calibrate

run_stage(snakemake, calibrate)
