from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.point_maze.quasimetric import fit

run_stage(snakemake, fit)
