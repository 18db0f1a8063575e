"""What comes back from one call of graded code."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any

from .checks import Case

# Before a probe's name, these ask for the trace of the call, and for a note about its devices.
TRACED, WATCHED = "trace:", "devices:"


class Trouble(str, Enum):
    """Why a call gave no value."""

    RAISED = "raised"
    UNUSABLE = "unusable"
    DIED = "died"
    MEMORY = "out of memory"
    NOT_STARTED = "not started"
    MISSING = "not found"
    TIMEOUT = "timed out"
    FORBIDDEN = "not from scratch"


@dataclass(frozen=True)
class Reply:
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
