from tvs_experiments.ddm.gaits import gaits
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, gaits)
