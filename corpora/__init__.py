"""Imports real corpora into the layout that the assignment reads."""
