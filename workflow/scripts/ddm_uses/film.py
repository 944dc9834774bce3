from tvs_experiments.ddm.gaits import film
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, film)
