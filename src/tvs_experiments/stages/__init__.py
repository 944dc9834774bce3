"""One function for each stage of the workflow: data in, data out.

Most stages pass on a list of entries: dicts with `environment`, `agent`, `seed` and their data.
"""
