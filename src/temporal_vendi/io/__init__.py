"""Episodes from the files in which people keep them. Nothing is unpickled."""
