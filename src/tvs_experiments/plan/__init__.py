"""Which jobs make which files. This is read whenever the Snakefile is, so it imports little."""
