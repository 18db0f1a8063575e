"""Builds what an instructor hands out."""
