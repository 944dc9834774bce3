"""What the grid and the PointMaze experiments share.

Their stages pass on lists of entries: dicts with `environment`, `agent`, `seed` and their data.
"""
