from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.shared.tables import sigma

run_stage(snakemake, sigma)
