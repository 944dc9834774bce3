"""The experiments of the Temporal Vendi Score paper, as stages of a Snakemake workflow."""
