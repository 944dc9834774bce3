from tvs_experiments.ddm.tables import summary_of_parts
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, summary_of_parts)
