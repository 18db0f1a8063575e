"""A real Transformer on your own attention. Write bert.py, then tuning.py. The rest is given.

Axes: B batch, L length, H hidden size, C classes. A mask is boolean, and True means a real token.
"""
