"""The one error that is shown as a message, with no traceback."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import ParamSpec

Arguments = ParamSpec("Arguments")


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


def plain_errors(
    if_stopped: str,
) -> Callable[[Callable[Arguments, None]], Callable[Arguments, int]]:
    """Make a `main` print its errors and give an exit status. A bug keeps its traceback."""

    def decorate(main: Callable[Arguments, None]) -> Callable[Arguments, int]:
        @wraps(main)
        def guarded(*args: Arguments.args, **named: Arguments.kwargs) -> int:
            try:
                main(*args, **named)
            except (RunError, OSError) as error:
                print(error, file=sys.stderr)
                return 1
            except KeyboardInterrupt:
                print(if_stopped, file=sys.stderr)
                return 130
            return 0

        return guarded

    return decorate
