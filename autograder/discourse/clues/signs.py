"""Symptoms that attention and the encoder share."""

from collections.abc import Iterator
from typing import Any

from pa4.kit import Case, Code, is_tensor

from ..cases.pairs import pair


def first_of(result: Any, case: Case) -> Any:
    return pair(result["returned"])[0]


def second_of(result: Any, case: Case) -> Any:
    return pair(result["returned"])[1]


def pair_symptoms(code: Code, case: Case) -> Iterator[str]:
    """For a module that should return a result with three axes, then weights with four."""
    reply = code.attempt(case)
    if reply.trouble:
        return
    first, second = pair(reply.value["returned"])
    if is_tensor(first) and second is None and first.ndim < 4:
        yield "no-attention-returned"
    if is_tensor(first) and is_tensor(second) and (first.ndim, second.ndim) == (4, 3):
        yield "swapped-return"
