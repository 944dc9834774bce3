from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.shared.tables import convergence

run_stage(snakemake, convergence)
