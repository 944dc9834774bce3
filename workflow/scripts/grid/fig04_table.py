from tvs_experiments.grid.panels import PANELS
from tvs_experiments.grid.tables import keys
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, keys, panels=PANELS["fig04"])
