from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.study.figures import training

run_stage(snakemake, training)
