from tvs_experiments.ddm.path_figures import continuous
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, continuous)
