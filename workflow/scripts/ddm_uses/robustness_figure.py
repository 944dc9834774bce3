from tvs_experiments.ddm.figures import coping
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, coping)
