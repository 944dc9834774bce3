from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.study.training import train

run_stage(snakemake, train, folder=snakemake.output.models)
