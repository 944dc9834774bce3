"""The experiments that the Snakemake workflow runs, a package for each study."""
