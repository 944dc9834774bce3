from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.study.scores import fit_distance

run_stage(snakemake, fit_distance, path=snakemake.output[0])
