from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.study.scores import score_checkpoints

run_stage(snakemake, score_checkpoints)
