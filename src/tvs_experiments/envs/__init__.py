"""Mazes: MiniGrid grids and the MuJoCo PointMaze."""
