"""Symptoms that tasks of more than one part share."""

from collections.abc import Iterator

from pa4.kit import Case, Code, is_tensor
from pa4.kit.layers import Layer


def pair_symptoms(code: Code, layer: Layer, case: Case) -> Iterator[str]:
    """For a module that should return a result with three axes, then weights with four."""
    reply = code.attempt(case)
    if reply.trouble:
        return
    first, second = (layer.pick(reply.value, case, number) for number in range(2))
    if is_tensor(first) and second is None and first.ndim < 4:
        yield "no-attention-returned"
    if is_tensor(first) and is_tensor(second) and (first.ndim, second.ndim) == (4, 3):
        yield "swapped-return"
