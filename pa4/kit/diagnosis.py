"""Names a mistake by how the code behaves.

A task's clues module gives three functions of `code`, all of which run public cases only:

    clues      Values that the code returns. The first must equal a known mistake's for that
               mistake to be named, and the others break ties.
    symptoms   The ids of mistakes that show without a comparison: in errors, shapes or gradients.
    advice     Words for when nothing is named.
"""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from .checks import Failure
from .code import Code
from .compare import is_tensor
from .values import Array, dumps

PROJECTIONS = 6

# A few numbers that stand for a float tensor, or a digest of anything else. None means no clue.
Sketch = list[float] | str | None


@dataclass(frozen=True)
class Behaviour:
    """How one program behaves on a task's clues, and the mistakes that it is known to have."""

    sketches: Sequence[Sketch]
    symptoms: Sequence[str]
    mistakes: Sequence[str] = ()


@dataclass(frozen=True)
class Diagnosis:
    hints: dict[str, str] = field(default_factory=dict)  # by the mistake's id
    advice: str = ""


def sketch_clues(clues: ModuleType, code: Code) -> list[Sketch]:
    try:
        with np.errstate(all="ignore"):  # Wrong code may return NaN.
            return [_sketch(clue) for clue in clues.clues(code)]
    except Failure:
        return [None]


def observe(clues: ModuleType, code: Code) -> Behaviour:
    return Behaviour(sketch_clues(clues, code), sorted(set(clues.symptoms(code))))


def name_mistakes(
    seen: Behaviour, atlas: Callable[[int], Sequence[Behaviour]], tolerance: float
) -> list[str]:
    """Give the ids that explain `seen`. `atlas(1)` has up to one mistake each, `atlas(2)` two."""

    def agreeing(known: Sequence[Behaviour], clue: int) -> list[Behaviour]:
        return [k for k in known if _agree(k.sketches[clue], seen.sketches[clue], tolerance)]

    def possible(mistakes: int) -> list[Behaviour]:
        """A mistake that has a symptom is never named without it."""
        return [
            known
            for known in agreeing(atlas(mistakes), 0)
            if set(known.mistakes) & set(known.symptoms) <= set(seen.symptoms)
        ]

    if seen.sketches[0] is None:
        return list(seen.symptoms)
    tie_breakers = range(1, len(seen.sketches))
    candidates = possible(1)
    if not any(all(agreeing([known], clue) for clue in tie_breakers) for known in candidates):
        candidates += possible(2)
    if not candidates:
        return list(seen.symptoms)
    for clue in tie_breakers:
        candidates = agreeing(candidates, clue) or candidates

    fewest = min(len(known.mistakes) for known in candidates)
    simplest = [known for known in candidates if len(known.mistakes) == fewest]
    certain = set.intersection(*(set(known.mistakes) for known in simplest))
    # One mistake can show another's symptom, as when a wrong mask makes the gradients NaN.
    side_effects = {symptom for known in simplest for symptom in known.symptoms}
    side_effects -= {mistake for known in simplest for mistake in known.mistakes}
    return sorted(certain | (set(seen.symptoms) - side_effects))


def _sketch(clue: Any) -> Sketch:
    if clue is None:
        return None
    if not is_tensor(clue) or clue.dtype.kind != "f":
        return hashlib.sha256(dumps(clue)).hexdigest()[:16]
    if not clue.size or not np.isfinite(clue).all() or np.abs(clue).max() > 1e30:
        return None
    flat = clue.astype(np.float64).ravel()
    size = math.sqrt(np.mean(flat**2))
    return [flat.size, *(float(f"{x:.7g}") for x in (size, *(_directions(flat.size) @ flat)))]


@cache
def _directions(size: int) -> Array:
    """Fixed unit vectors. The legacy generator gives the same ones in every NumPy."""
    directions: Array = np.random.RandomState(0).standard_normal((PROJECTIONS, size))
    return directions / math.sqrt(size)


def _agree(known: Sketch, seen: Sketch, tolerance: float) -> bool:
    if not isinstance(known, list) or not isinstance(seen, list):
        return known is not None and known == seen
    gap = tolerance * known[1]
    return known[0] == seen[0] and all(abs(a - b) <= gap for a, b in zip(known, seen, strict=True))
