from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.shared.tables import concatenate

run_stage(snakemake, concatenate)
