"""A BiDAF reader for SQuAD. `python -m squad.run --help` lists what it does.

You write model.py, spans.py, corpus.py and metrics.py. The other files are given.
"""
