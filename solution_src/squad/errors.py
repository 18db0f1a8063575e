"""The one error that is shown as a message, with no traceback."""

from toolbox.errors import RunError

__all__ = ["RunError"]
