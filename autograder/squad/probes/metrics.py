"""Calls `exact_match` or `f1_score`."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from torch import Tensor

from pa4.kit.probing import Program, snapshot


def measure(program: Program, name: str, pairs: Sequence[Sequence[Any]]) -> dict[str, Any]:
    """Score each pair of a prediction and its answers."""
    function = program.find("squad/metrics.py", name)
    scores, is_changed = [], False
    for prediction, answers in pairs:
        given = list(answers)
        score = function(prediction, given)
        is_number = isinstance(score, Real | np.bool_ | Tensor) and not getattr(score, "shape", ())
        scores.append(float(score) if is_number else snapshot(score))
        is_changed |= given != answers
    return {"scores": scores, "changed": is_changed}
