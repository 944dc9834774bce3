from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.study.outputs import report

run_stage(snakemake, report, path=snakemake.output[0])
