"""A user's own study: stable-baselines3 agents on any Gymnasium environment."""
