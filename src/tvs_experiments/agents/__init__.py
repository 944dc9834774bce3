"""Agents: soft value iteration and PPO."""
