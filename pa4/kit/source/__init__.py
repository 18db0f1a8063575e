"""Reads Python text: its statements, the names that each binds and uses, and small edits of it."""
