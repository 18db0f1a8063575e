"""Inputs for `exact_match` and `f1_score`."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from pa4.kit import Array, Case, Code, Failure, describe, expect
from pa4.kit.shrinking import one_less, shrink

NAMES = ("exact_match", "f1_score")
Pair = tuple[str, Sequence[str]]
Pairs = Sequence[Pair]

# No word here holds a, an or the, so that one slip in normalising shows in one place.
PLAIN: Pairs = [
    ("old river", ["old river"]),
    ("old river", ["new city"]),
    ("river old", ["old river"]),
    ("river", ["big old river"]),
    ("big old river bed", ["old river"]),
    ("big old river", ["old city of york"]),
]
NORMALISED: Pairs = [
    ("Old RIVER", ["old river"]),
    ("old river", ["OLD River"]),
    ("old, river!", ["old river"]),
    ("old river", ["(old river)"]),
    ("the old river", ["old river"]),
    ("old river", ["an old a river"]),
    ("The old river", ["old river"]),
    ("  old \t river\n", ["old river"]),
    ("well-known", ["wellknown"]),
    ("well-known", ["well known"]),
]
SEVERAL: Pairs = [
    ("old river", ["new city", "old river"]),
    ("old river", ["old river", "new city"]),
    ("big old river", ["city", "old river", "river"]),
    ("old river", ["old", "old river"]),
    ("old river", ["old", "big old river bed now", "city"]),
]
REPEATS: Pairs = [
    ("new york new york", ["new york"]),
    ("york", ["york york york city"]),
    ("new new new york", ["new new city"]),
]
WHOLE_WORDS: Pairs = [
    ("theory", ["ory", "ry"]),
    ("band", ["bnd", "b nd", "bd", "b d"]),
    ("bathe now", ["ba now", "banow", "b now"]),
    ("sofa bed", ["sof bed", "sofbed"]),
    ("to another", ["to other", "to nother"]),
]


def metric_case(name: str, pairs: Pairs) -> Case:
    tried = f"{name} on {len(pairs)} predictions, such as {pairs[0][0]!r}"
    if len(pairs) == 1:
        tried = f"{name}({pairs[0][0]!r}, {pairs[0][1]!r})"
    return Case("metrics.measure", tried, name=name, pairs=pairs)


def scores_of(reply: Any, case: Case) -> Array:
    for score in reply["scores"]:
        expect(type(score) is float, f"Expected a number from 0 to 1, but got {describe(score)}.")
    return np.array(reply["scores"])


def expect_scores(code: Code, names: Sequence[str], pairs: Pairs) -> None:
    """Try all the pairs in one call. If any is wrong, show the smallest by itself."""
    for name in names:
        case = metric_case(name, pairs)
        expected, reply = scores_of(code.reference(case), case), code.attempt(case)
        if not reply.trouble and np.allclose(scores_of(reply.value, case), expected, atol=1e-6):
            expect(not reply.value["changed"], "The call changed the list of answers.")
            continue
        for pair, right in sorted(zip(pairs, expected, strict=True), key=lambda row: len(str(row))):
            if _difference(code, name, pair, right):
                smallest = shrink(code, pair, _simpler, partial(_difference, code, name))
                known = right if smallest == pair else None
                raise Failure(_difference(code, name, smallest, known))
        code.run(case)
        expect(False, "Each score is right alone, and one is wrong after other calls.")


def _difference(code: Code, name: str, pair: Pair, expected: float | None = None) -> str:
    case = metric_case(name, [pair])
    (got,) = scores_of(code.run(case), case)
    expected = scores_of(code.reference(case), case)[0] if expected is None else expected
    if np.isclose(got, expected, atol=1e-6):
        return ""
    return f"Got {got:.6g}, expected {expected:.6g}."


def _simpler(pair: Pair) -> Iterator[Pair]:
    """Yield the pair with one answer or one word less."""
    prediction, answers = pair
    yield from ((prediction, fewer) for fewer in one_less(answers) if fewer)
    yield from ((" ".join(words), answers) for words in one_less(prediction.split()) if words)
    for place, answer in enumerate(answers):
        for words in filter(None, one_less(answer.split())):
            yield prediction, [*answers[:place], " ".join(words), *answers[place + 1 :]]
