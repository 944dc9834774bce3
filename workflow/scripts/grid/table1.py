from tvs_experiments.grid.table1 import compare_metrics
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, compare_metrics)
