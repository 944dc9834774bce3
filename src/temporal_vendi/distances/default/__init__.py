"""The default distance: what it leaves out, its coordinates, and its windows."""
