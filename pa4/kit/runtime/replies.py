"""One call of graded code: the case that goes in, and the reply that comes back."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any

from .values import dumps

# A case whose probe's name begins with one of these asks for something in place of the result: the
# trace of the call, or a note about its devices.
TRACED, WATCHED = "trace:", "devices:"
RESEEDED = "reseeded:"  # before a probe's name, to run it with other random numbers
# These run another probe on the code with some edits. They give its result, the lines that run, or
# the values that one line makes.
EDITED, LISTED, PEEKED = "edited:", "lines:", "peek:"
ONLY_EXPLAINING = (TRACED, WATCHED, EDITED, LISTED, PEEKED)


class Case:
    """Inputs for a probe, with the words that tell a student what was tried."""

    def __init__(self, probe: str, tried: str, **inputs: Any) -> None:
        self.probe = probe
        self.tried = tried
        self.inputs = inputs

    def __getitem__(self, name: str) -> Any:
        return self.inputs[name]

    def but(self, change: str, probe: str | None = None, /, **inputs: Any) -> "Case":
        """Give a copy with some inputs replaced. `change` says what is different."""
        tried = f"{self.tried}; {change}" if change else self.tried
        return Case(probe or self.probe, tried, **{**self.inputs, **inputs})

    @cached_property
    def encoded(self) -> bytes:
        return dumps({"probe": self.probe, "inputs": self.inputs})


class Forbidden(BaseException):
    """Graded code ran something that the task rules out. The task scores 0."""


class Unusable(Exception):
    """The probe cannot use what the student defined. The message tells them why."""


class Trouble(str, Enum):
    """Why a call gave no value."""

    RAISED = "raised"
    UNUSABLE = "unusable"
    DIED = "died"
    MEMORY = "out of memory"
    REFUSED = "stopped by a limit of the grader"
    SYNTAX = "syntax error"
    NOT_STARTED = "not started"
    UNFINISHED = "not finished"
    MISSING = "not found"
    UNLOADED = "does not load"
    UNINSTALLED = "needs a package that is not installed"
    TIMEOUT = "timed out"
    FORBIDDEN = "not from scratch"


@dataclass(frozen=True)
class Reply:
    """What comes back from one case: a value, or else the trouble that prevented one."""

    value: Any = None
    trouble: Trouble | None = None
    error: str = ""  # such as "KeyError: 'cat'"
    where: str = ""  # the student's lines that led there
    printed: str = ""
    seconds: float = 0  # that the call is charged

    @property
    def explanation(self) -> str:
        opening = "Your code raised " if self.trouble is Trouble.RAISED else ""
        return f"{opening}{self.error}\n{self.where}".strip()


# Runs a case on the named file of one program: a student's, the reference, or a known mistake.
Runner = Callable[[str, Case], Reply]
