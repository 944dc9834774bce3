from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.shared.figures import jitter

run_stage(snakemake, jitter)
