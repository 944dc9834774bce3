from tvs_experiments.ddm.theorem import enumerate_populations
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, enumerate_populations)
