from tvs_experiments.pipeline.job import logged
from tvs_experiments.pipeline.publish import publish

with logged(snakemake.log[0]):
    publish(**snakemake.params.publication)
