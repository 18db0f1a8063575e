"""What tells one mistake in `exact_match` or `f1_score` from another."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pa4.kit import Array, Code
from pa4.kit.signs import read

from ..cases.metrics import (
    NAMES,
    NORMALISED,
    PLAIN,
    REPEATS,
    SEVERAL,
    WHOLE_WORDS,
    Pairs,
    metric_case,
    scores_of,
)

TOLERANCE = 1e-4


def _scores(code: Code, name: str, pairs: Pairs) -> tuple[Array, Array]:
    """Give yours and the right ones. A function that gives none counts as right here."""
    case = metric_case(name, pairs)
    mine, right = read(code, case, scores_of), scores_of(code.reference(case), case)
    return right if mine is None else mine, right


def clues(code: Code) -> list[Any]:
    pairs = [*PLAIN, *SEVERAL, *REPEATS]
    tables = (pairs, NORMALISED)
    return [np.concatenate([_scores(code, name, each)[0] for name in NAMES]) for each in tables]


def symptoms(code: Code) -> Iterator[str]:
    for name in NAMES:
        same = _scores(code, name, [("old river", ["old river"]), ("old river", ["new city"])])[0]
        if same.tolist() == [1, 0]:
            if (_scores(code, name, WHOLE_WORDS)[0] == 1).any():
                yield "articles-as-substrings"
            # Each of these differs from its answer in one thing that normalising removes.
            elif (_scores(code, name, [*NORMALISED[:6], NORMALISED[7]])[0] < 1).any():
                yield "no-normalisation"
            if _scores(code, name, [("", [""])])[0][0] != (name == "exact_match"):
                yield "empty-texts"
        apart = code.attempt(metric_case(name, [("old river", ["new city"])]))
        if "ZeroDivisionError" in apart.error:
            yield "divides-by-zero"
