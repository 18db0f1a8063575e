"""What students run themselves: the checks at home and in a notebook, and packing."""
