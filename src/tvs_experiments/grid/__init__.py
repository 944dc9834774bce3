"""The grid mazes: Figs. 1 to 4, 6, 7 and 11, and Table 1."""
