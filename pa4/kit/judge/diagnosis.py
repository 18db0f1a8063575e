"""Names a mistake by how the code behaves.

A task may have a clues module, with functions of `code` that run public cases only:

    clues      Values that the code returns. All must equal a known mistake's for it to be named.
    symptoms   Optional. The ids of mistakes that show in errors, shapes or gradients.
    advice     Optional. Words for when the trace has no line to show.

It may also have `blame(code, case)`, which gets a failed case on which the code did not raise. If
that gives a `Blame`, its lines are shown, and no trace is taken.

Its `TOLERANCE`, if it has one, says how far two values may differ and still be taken as equal.
"""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from ..code import Code, Failure
from ..compare import is_tensor
from ..runtime.values import Array, dumps
from .tracing.locating import Location

PROJECTIONS = 6
TOLERANCE = 1e-3

# A few numbers that stand for a float tensor, or a digest of anything else. None means no clue.
Summary = list[float] | str | None


@dataclass(frozen=True)
class Behaviour:
    """How one program behaves on a task's clues, and the mistakes that it is known to have."""

    summaries: Sequence[Summary]
    symptoms: Sequence[str]
    mistakes: Sequence[str] = ()


# Given 1, gives those of the known programs with at most one mistake. Given 2, those with two.
Behaviours = Callable[[int], Sequence[Behaviour]]


@dataclass(frozen=True)
class Diagnosis:
    hints: dict[str, str] = field(default_factory=dict)  # by the mistake's id
    advice: str = ""
    location: Location = field(default_factory=Location)
    is_certain: bool = False  # whether those lines are known to be why this very check fails


def summarise_clues(clues: ModuleType, code: Code) -> list[Summary]:
    try:
        with np.errstate(all="ignore"):  # Wrong code may return NaN.
            return [_summary(clue) for clue in clues.clues(code)] or [None]
    except Failure:
        return [None]


def observe(clues: ModuleType, code: Code) -> Behaviour:
    symptoms = getattr(clues, "symptoms", lambda code: ())
    return Behaviour(summarise_clues(clues, code), sorted(set(symptoms(code))))


def tolerance_of(clues: ModuleType) -> float:
    return getattr(clues, "TOLERANCE", TOLERANCE)


def explanations(seen: Behaviour, behaviours: Behaviours, tolerance: float) -> list[Behaviour]:
    """Give the known programs that behave as `seen`, with as few mistakes as will do."""

    def explains(known: Behaviour) -> bool:
        """Whether all clues agree. A mistake that has a symptom must show that symptom too."""
        pairs = zip(known.summaries, seen.summaries, strict=False)
        return set(known.mistakes) & set(known.symptoms) <= set(seen.symptoms) and all(
            theirs is mine is None or _agree(theirs, mine, tolerance) for theirs, mine in pairs
        )

    if seen.summaries[0] is None:
        return []
    return list(filter(explains, behaviours(1))) or list(filter(explains, behaviours(2)))


def name_mistakes(seen: Behaviour, behaviours: Behaviours, tolerance: float) -> list[str]:
    """Give the ids that explain `seen`."""
    candidates = explanations(seen, behaviours, tolerance)
    if not candidates:
        return list(seen.symptoms)
    fewest = min(len(known.mistakes) for known in candidates)
    simplest = [known for known in candidates if len(known.mistakes) == fewest]
    certain = set.intersection(*(set(known.mistakes) for known in simplest))
    # One mistake can show another's symptom, as when a wrong mask makes the gradients NaN.
    side_effects = {symptom for known in simplest for symptom in known.symptoms}
    side_effects -= {mistake for known in simplest for mistake in known.mistakes}
    return sorted(certain | (set(seen.symptoms) - side_effects))


def _summary(clue: Any) -> Summary:
    """Reduce a clue to a few numbers, so that what is stored is small and reveals no values."""
    if clue is None:
        return None
    if not is_tensor(clue) or clue.dtype.kind != "f":
        return hashlib.sha256(dumps(clue)).hexdigest()[:16]
    flat = clue.astype(np.float64).ravel()
    is_ordinary = np.abs(flat) < 1e30
    if not is_ordinary.any():
        # Many mistakes give nothing but NaN, so such a tensor cannot tell them apart.
        return None
    flat = np.where(is_ordinary, flat, 7 * np.abs(flat[is_ordinary]).mean())
    size = math.sqrt(np.mean(flat**2))
    return [flat.size, *(float(f"{x:.7g}") for x in (size, *(_directions(flat.size) @ flat)))]


@cache
def _directions(size: int) -> Array:
    """Give the unit vectors that a summary projects onto.

    They come from NumPy's legacy generator, because that gives the same ones in every version, and
    a summary made by the build must match one made on a student's machine.
    """
    directions: Array = np.random.RandomState(0).standard_normal((PROJECTIONS, size))
    return directions / math.sqrt(size)


def _agree(known: Summary, seen: Summary, tolerance: float) -> bool:
    if not isinstance(known, list) or not isinstance(seen, list):
        return known is not None and known == seen
    gap = tolerance * known[1]
    return known[0] == seen[0] and all(abs(a - b) <= gap for a, b in zip(known, seen, strict=True))
