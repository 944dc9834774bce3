from tvs_experiments.ddm.tables import paths
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, paths)
