"""What a score means: its statistics, the modes behind it, and comparisons."""
