__use_yte__: true
__definitions__:
  - from tvs_experiments.pipeline.slurm import status_command

executor: slurm
jobs: 64
local-cores: 2  # for the cheap rules, which run where snakemake does
retries: 2  # each retry doubles the memory and time requests
rerun-incomplete: true
latency-wait: 60
slurm-status-command: ?status_command()  # sacct where accounting answers, and else squeue
slurm-pass-command-as-script: true  # keeps the job's shell away from Hydra's ${...}

default-resources:
  # Set your account and partition here. Left out, they are the cluster's defaults.
  # slurm_account: my_account
  # slurm_partition: my_partition
  mem_mb: 1000
  runtime: 10
