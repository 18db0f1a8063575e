"""Keeps a class's facts, which are only ever added to."""
