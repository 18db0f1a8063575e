"""Decides whether forgiven mistakes are all that fails a check.

Only what the code returns or raises counts here. No trace, cache or clock does, since points hang
on it.
"""

import math
import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ..checks import UNREADABLE
from ..code import BrokenReference, Failure
from ..runtime.replies import Runner
from ..suite import Suite, code_for

NUMBER = re.compile(r"(-?\d+\.?\d*(?:e[-+]?\d+)?)")


class Failing(NamedTuple):
    """How a program fails a check."""

    tried: str
    words: str  # They quote the first wrong value, or the error, and no line of the code.
    relied_on: frozenset[str] = frozenset()  # the other tasks whose code the check used

    def is_like(self, other: "Failing") -> bool:
        """Whether both fail on one case, with the same words and all but the same numbers."""
        mine, theirs = NUMBER.split(self.words), NUMBER.split(other.words)
        if self.tried != other.tried or mine[::2] != theirs[::2]:
            return False
        pairs = zip(map(float, mine[1::2]), map(float, theirs[1::2]), strict=True)
        return all(math.isclose(one, two, rel_tol=1e-3, abs_tol=1e-4) for one, two in pairs)


def symptoms_of(suite: Suite, runner: Runner, reference: Runner) -> set[str]:
    """Give the mistakes that the task's clues see in the code's errors, shapes and gradients."""
    found: set[str] = set()
    if suite.clues and hasattr(suite.clues, "symptoms"):
        with suppress(Failure, BrokenReference, *UNREADABLE), np.errstate(all="ignore"):
            found.update(suite.clues.symptoms(code_for(suite, None, runner, reference)))
    return found
