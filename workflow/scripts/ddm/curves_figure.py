from tvs_experiments.ddm.figures import goal_curves
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, goal_curves)
