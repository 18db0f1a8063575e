"""Holds the numbers in a student's PDF against those of their run records."""
