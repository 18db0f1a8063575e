"""The machinery that grades and releases the PA4 assignment."""

from pa4 import moved

moved.install()

__version__ = "0.2.0"
