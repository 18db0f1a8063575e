"""Ranks the pairs of uploads whose own code is most alike. It changes no grade."""
