from tvs_experiments.execute import logged
from tvs_experiments.publish import collect

with logged(snakemake.log[0]):
    collect(snakemake.rule, snakemake.params.runs, snakemake.params.sweep)
