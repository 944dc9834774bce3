from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.point_maze.claims import claims

run_stage(snakemake, claims)
