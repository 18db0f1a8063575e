"""What tells one mistake in `BiDAFAttention` from another."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pa4.kit import Code, close
from pa4.kit.signs import read, shape_of

from ..cases.bidaf import BIDAF, bidaf_case
from ..cases.layer import with_other_padding, without_padding
from .layers import layer_symptoms

TOLERANCE = 1e-3
PADDED = bidaf_case(np.random.default_rng(0), batch=5)
PLAIN = without_padding(PADDED)


def clues(code: Code) -> list[Any]:
    """The arithmetic is seen apart from the masking, and the weights apart from the blend."""
    nothing: list[Any] = [None] * 3
    plain, padded = (read(code, case, BIDAF.read_all) or nothing for case in (PLAIN, PADDED))
    return [*plain, *padded[1:], padded[0]]


def symptoms(code: Code) -> Iterator[str]:
    rng = np.random.default_rng(0)
    yield from layer_symptoms(code, BIDAF, PADDED, bidaf_case(rng, batch=1))
    reply = code.attempt(PLAIN)
    if not reply.trouble and isinstance(reply.value["returned"], list):
        shapes = [shape_of(each) for each in reply.value["returned"]]
        expected = [result.shape for result in BIDAF.results(PLAIN)]
        if shapes != expected and sorted(shapes, key=str) == sorted(expected, key=str):
            yield "return-order"
    before = read(code, PADDED, BIDAF.read_all)
    if before is None:
        return
    for one, two in (((1, 5), (2, 5)), ((3, 1), (3, 2))):  # rows and paragraph tokens
        with_one, with_two = (read(code, bidaf_case(rng, *n), BIDAF.read_all) for n in (one, two))
        if with_one is None and with_two is not None:
            yield "bare-squeeze"

    # A padded question token that moves q2c and not c2q got in through the maximum.
    after = read(code, with_other_padding(rng, PADDED, "question"), BIDAF.read_all)
    if after is not None and close(after[1], before[1]) and not close(after[2], before[2]):
        yield "max-over-padding"
