"""Symptoms and faults that the tasks of pretrained/bert.py share."""

from collections.abc import Iterator
from operator import itemgetter
from typing import Any

from pa4.kit import Case, Code, close
from pa4.kit.layers import Layer
from pa4.kit.signs import Blame, read, result_of, shape_of, unchecked

from ..cases.model import LEFT_ALONE, in_training, with_later_call


def squeeze_symptoms(code: Code, layer: Layer, usual: Case, one_row: Case) -> Iterator[str]:
    expected = layer.results(one_row)[0].shape
    if result_of(code, layer, usual) is not None:
        squeezed = tuple(size for size in expected if size != 1)
        if shape_of(unchecked(code, layer, one_row)) == squeezed:
            yield "bare-squeeze"


def draw_symptoms(code: Code, layer: Layer, case: Case, places: int) -> Iterator[str]:
    """Too few draws mean a shared mask only if dropout acts in all its places."""
    training = in_training(case)
    got = result_of(code, layer, training)
    if got is not None and close(got, layer.due(code, training)):
        twice = with_later_call(case, training=True)
        if read(code, twice, lambda reply, _: reply["drawn"] < places * got.size):
            yield "shared-dropout-mask"


def followed(code: Code, case: Case, training: bool) -> Any:
    """Give the reply to two calls, with what each line did."""
    return code.run(with_later_call(case, training).but("", follow=True))


def blame_calls(code: Code, case: Case, usual: Case) -> Blame | None:
    """Find the line that changes what a call must leave alone, or else that draws amiss.

    A changed weight or mode explains wrong values too, so the `usual` case is asked about those.
    """
    is_about_calls, training = "later" in case.inputs, case.inputs.get("training", False)
    if not is_about_calls and code.attempt(with_later_call(usual, training)).trouble:
        return None
    reply = followed(code, case if is_about_calls else usual, training)

    def places(*changes: str) -> list[Any]:
        return [line["place"] for line in reply["lines"] if {*changes} & {*line["changed"]}]

    for name in reply["changed"]:
        if is_about_calls or name != "result":
            return Blame(f"This line changes {LEFT_ALONE[name]}.", places(name))
    if not is_about_calls:
        return None
    if places("seed"):
        return Blame("This line resets the random numbers, so they repeat.", places("seed"))
    drawing = sorted((line for line in reply["lines"] if line["drawn"]), key=itemgetter("drawn"))
    suspects = [*(line["place"] for line in drawing), *places("chance")]
    return Blame("This line draws random numbers, but not as many as it should.", suspects)
