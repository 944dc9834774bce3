from tvs_experiments.grid.panels import PANELS
from tvs_experiments.pipeline.job import run_stage
from tvs_experiments.shared.tables import final_scores

run_stage(snakemake, final_scores, panels=PANELS[snakemake.wildcards.name])
