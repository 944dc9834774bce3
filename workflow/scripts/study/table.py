from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.study.outputs import table

run_stage(snakemake, table)
