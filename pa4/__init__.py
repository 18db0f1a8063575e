"""The machinery that grades and releases the PA4 assignment."""

__version__ = "0.3.0"
