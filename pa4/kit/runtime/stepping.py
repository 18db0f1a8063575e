"""Follows graded code a line at a time, for the recorder, for `following` and for edited calls."""

import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any


class Stopped(BaseException):
    """The call has gone far enough. `except Exception` must not hide that."""


class Stepper:
    """Stops the code after so many steps. A subclass hears of each in its `on_` methods."""

    def __init__(self, files: Collection[str], most_steps: float) -> None:
        self._files = files
        self._steps_left = most_steps

    @contextmanager
    def stepping(self) -> Iterator[None]:
        """A debugger that was there is put back."""
        earlier = sys.gettrace()
        sys.settrace(self._on_call)
        try:
            yield
        finally:
            sys.settrace(earlier)

    def is_followed(self, frame: FrameType) -> bool:
        return frame.f_code.co_filename in self._files

    def on_enter(self, frame: FrameType) -> None:
        """A function of the graded code begins."""

    def on_line(self, frame: FrameType) -> None:
        """A line of it is about to run."""

    def on_error(self, frame: FrameType, error: BaseException) -> None:
        """That line has raised."""

    def on_return(self, frame: FrameType, value: Any) -> None:
        """The function ends, even if by an error."""

    def on_other_call(self, frame: FrameType) -> Any:
        """Any other function begins. Give a function to trace it with, or None."""

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        if not self.is_followed(frame):
            return self.on_other_call(frame)
        self.on_enter(frame)
        return self._on_step

    def _on_step(self, frame: FrameType, event: str, argument: Any) -> Any:
        self._steps_left -= 1
        if self._steps_left < 0:
            raise Stopped
        if event == "line":
            self.on_line(frame)
        elif event == "return":
            self.on_return(frame, argument)
        elif event == "exception":
            self.on_error(frame, argument[1])
        return self._on_step
