from tvs_experiments.ddm.gait_figures import video
from tvs_experiments.pipeline.job import run_stage

run_stage(snakemake, video, path=snakemake.output[0])
