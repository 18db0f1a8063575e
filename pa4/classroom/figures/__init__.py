"""Compares the numbers in a student's PDF with those of their run records."""
