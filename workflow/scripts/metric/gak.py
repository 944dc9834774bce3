from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.shared.metric import similarities

run_stage(snakemake, similarities)
