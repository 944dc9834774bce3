from tvs_experiments.execute import run_job

run_job(snakemake.params.call, snakemake.output[0], snakemake.log[0], snakemake.threads)
