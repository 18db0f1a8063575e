"""The one error that is shown as a message, with no traceback."""


class RunError(Exception):
    """A problem that its message explains in full."""
