from tvs_experiments.ddm.claims import claims
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, claims)
