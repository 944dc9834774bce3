from tvs_experiments.ddm.scores import score_task
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, score_task)
