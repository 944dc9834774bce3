"""The Point task's shape, for its environment and its figure. The start is the origin."""

GOAL = (0.0, 6.0)
GOAL_RADIUS = 1.0
WALL_Y = 3.0
WALL_HALF_WIDTH = 3.0
