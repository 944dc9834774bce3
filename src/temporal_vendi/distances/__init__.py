"""Distances between states."""
