"""Runs graded code in worker processes, so that it never shares one with its judge."""
