from tvs_experiments.grid.metric import calibrate
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, calibrate)
