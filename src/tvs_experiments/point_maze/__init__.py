"""The PointMaze: Figs. 5, 9 and 10, and the checks behind them."""
