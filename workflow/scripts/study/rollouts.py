from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.study.rollouts import roll_out

run_stage(snakemake, roll_out)
