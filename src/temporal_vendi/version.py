"""In a module of its own, so that a new release reruns only the stages that print it."""

__version__ = "0.2.0"
