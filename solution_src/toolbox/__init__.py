"""Given machinery that the parts share. You need not read it, and there is nothing to write."""
