from os.path import dirname

from tvs_experiments.ddm.training import train_seeds
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, train_seeds, folder=dirname(snakemake.output[0]))
