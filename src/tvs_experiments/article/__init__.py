"""The replication report. Its prose is in templates/, and takes every number from the results."""
