"""Loads a student's code, calls it, and records what it computes. It never holds an answer."""
