from tvs_experiments.ddm.tables import goals
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, goals)
