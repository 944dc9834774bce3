"""The maze and the agent in each panel of the paper's figures."""

PANELS = {
    "fig02": [["small", agent] for agent in ("one_path", "left_paths", "two_paths", "all")],
    "fig04": [["multi_key", f"keys_{count}"] for count in range(1, 6)],
    "fig06": [["multi_goal", agent] for agent in ("goals_1", "goals_2", "goals_3", "all")],
    "fig07": [[maze, "all"] for maze in ("small", "medium", "large")],
}
