from tvs_experiments.ddm.robustness import robustness
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, robustness)
