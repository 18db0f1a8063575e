"""Reads and writes the files of Canvas, Gradescope, Moodle and other systems."""
