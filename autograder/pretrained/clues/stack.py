"""What tells one mistake in `Bert` from another."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from pa4.kit import Case, Code, close, is_tensor
from pa4.kit.signs import Blame, read, result_of, shape_of, unchecked

from ..cases import stack as cases
from ..cases.embeddings import with_padding_inside
from ..cases.model import with_later_call
from ..cases.stack import STACK, WEIGHTS, init_case, init_faults, stack_case
from .signs import blame_calls, squeeze_symptoms

PADDED = with_padding_inside(stack_case(np.random.default_rng(0)))
AGAIN = PADDED.but("", earlier=[cases.inputs(PADDED)])
ONE_ROW = stack_case(np.random.default_rng(0), batch=1)
INIT = init_case(3)
SHORT_MASK = re.compile(r"a mask of shape \(2, (1, )?7\)")


def clues(code: Code) -> list[Any]:
    return [STACK.got(code, PADDED), result_of(code, STACK, PADDED, WEIGHTS)]


def symptoms(code: Code) -> Iterator[str]:
    yield from (name for name, _ in _init_faults(code, INIT))
    yield from squeeze_symptoms(code, STACK, PADDED, ONE_ROW)
    if SHORT_MASK.search(code.attempt(PADDED).error):
        yield "mask-missing-axis"
    output, weights = (unchecked(code, STACK, PADDED, number) for number in range(2))
    (batch, length, width), stacked = (result.shape for result in STACK.results(PADDED))
    if shape_of(output) == (batch, width):
        yield "pooled-output"
    if shape_of(output) == (batch, length, width) and weights is None:
        yield "no-attention-returned"
    is_one = shape_of(weights) in (stacked[1:], (1, *stacked[1:]))
    if is_one and close(result_of(code, STACK, PADDED), STACK.due(code, PADDED)):
        yield "last-weights-only"
    again = unchecked(code, STACK, AGAIN, WEIGHTS)
    if is_tensor(weights) and shape_of(again) == (2 * len(weights), *stacked[1:]):
        yield "weights-pile-up"
    elif read(code, with_later_call(PADDED), lambda reply, _: reply["changed"] == ["result"]):
        yield "result-overwritten"


def blame(code: Code, case: Case) -> Blame | None:
    """A trace sees neither what __init__ builds, nor which block a call goes to."""
    if case.probe == INIT.probe:
        return _blame_init(code, case)
    return blame_calls(code, case, PADDED) or _blame_loop(code, case)


def _blame_loop(code: Code, case: Case) -> Blame | None:
    visits = code.run(case.but("", "bert.follow_forward"))
    order = [number for visit in visits for number in visit["blocks"]]
    expected = list(range(case["sizes"]["layers"]))
    if not order or order == expected:
        return None
    call = next(visit for visit in visits if visit["blocks"])
    file, header = call["place"][0], call["inside"] or call["place"][1]
    places = [[file, header], call["place"]]
    if len(set(order)) == 1 < len(order):
        places.reverse()
    # A loop that runs to its end comes back to its header.
    last = [visit for visit in visits if visit["inside"] or visit["place"] == [file, header]][-1]
    if last["inside"]:
        places.insert(0, last["place"])
    if len(order) != len(expected):
        places = [*_miscounts([call], case), *places]
    words = f"The blocks that run are {order}, counted from 0, and should be {expected}."
    return Blame(words, places)


def _blame_init(code: Code, case: Case) -> Blame:
    name, words = _init_faults(code, case)[0]
    visits = code.run(case.but("", "bert.follow_init"))
    latest_first = [visit["place"] for visit in visits[::-1]]
    changing = [visit["place"] for visit in visits if visit["changes_blocks"]]
    # A loop's header runs last and sets the count. The list is made first, and filled later.
    showing = [v["place"] for v in visits if name in dict(init_faults(v["found"], case))]
    likeliest = {
        "wrong-block-count": [*_miscounts(visits, case), *latest_first],
        "block-reused": changing[::-1],
        "frozen-in-init": showing,
        "other-architecture": showing,
    }
    return Blame(words, [*likeliest.get(name, changing), *latest_first])


def _miscounts(visits: list[Any], case: Case) -> list[Any]:
    """Give the lines that set a number or a list for these, and not to the number of layers."""
    counts = (count for visit in visits for count in visit["counts"][::-1])
    return [place for made, *place in counts if made != case["sizes"]["layers"]]


def _init_faults(code: Code, case: Case) -> list[tuple[str, str]]:
    return read(code, case, lambda found, _: list(init_faults(found, case))) or []
