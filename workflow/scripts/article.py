from tvs_experiments.article.page import write
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, write, path=snakemake.output[0])
