from tvs_experiments.ddm.gait_figures import contacts
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, contacts)
