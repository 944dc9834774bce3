from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.point_maze.agents import roll_out

run_stage(snakemake, roll_out)
