from tvs_experiments.grid.layouts import score_family
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, score_family)
