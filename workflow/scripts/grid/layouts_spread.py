from tvs_experiments.grid.layout_tables import spread
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, spread)
