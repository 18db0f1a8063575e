"""The one error that is shown as a message, with no traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class RunError(Exception):
    """A problem that its message explains in full."""


@contextmanager
def task(name: str) -> Iterator[None]:
    """Turn the error of an unwritten task into advice."""
    try:
        yield
    except NotImplementedError as error:
        detail = str(error) or f"Task {name} is not started."
        raise RunError(f"{detail}\nDo task {name} first, then run this again.") from None
