print(snakemake.params.text, end="")
