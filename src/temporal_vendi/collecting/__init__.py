"""Episodes from a live agent."""
