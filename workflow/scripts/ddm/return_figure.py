from tvs_experiments.ddm.figures import return_against_tvs
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, return_against_tvs)
