"""A real Transformer on your own attention. `python -m pretrained.run --help` lists what it does.

You write bert.py and tuning.py. The other files are given.
"""
