from tvs_experiments.grid.layout_tables import tracking
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, tracking)
