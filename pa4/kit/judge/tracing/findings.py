"""What a trace shows: each fault, with the lines that are likeliest to hold it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from ...runtime.trace import Node
from ...source.edit import Place

MOST_LINES = 3
RANDOM = re.compile(r"dropout|rand|bernoulli|uniform|normal|multinomial")


class Cause(Enum):
    STRANGE = "it is the first value that no right solution computes"
    FEEDS = "it decides the first such value, as a mask, an index or a divisor does"
    MISFIT = "it has not the shape or the type that the next step needs"
    SKIPPED = "it is right, and a step is missing after it"
    BRANCH = "it decides which way the code goes, and that way lacks a step"
    REPEATED = "it works out again what an earlier line did, in place of something else"
    DISCARDED = "nothing uses it"
    CRASH = "it raised, though all that it was given is right"
    RESULT = "all that was computed is right, and yet the result is not"
    CHANGED = "it overwrites an argument"
    CUT = "no gradient passes through it"
    HOOKED = "it sets a hook on a gradient"
    BENT = "its result gets the right gradient, and its operand does not"
    LEARNED = "it takes a gradient, and should not"
    BAD_GRADIENT = "its gradient is not finite"


@dataclass(frozen=True)
class Finding:
    cause: Cause
    culprit: Node  # the likeliest to be at fault
    symptom: Node  # where the fault first shows, which may be the culprit itself
    places: Sequence[Place]  # the likeliest first

    @staticmethod
    def at(cause: Cause, culprit: Node, symptom: Node | None = None) -> "Finding":
        places = [*culprit.places[:1], *(symptom or culprit).places[:2]]
        return Finding(cause, culprit, symptom or culprit, list(dict.fromkeys(places)))
