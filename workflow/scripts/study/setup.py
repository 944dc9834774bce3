from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.study.setup import check

run_stage(snakemake, check)
