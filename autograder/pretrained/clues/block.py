"""What tells one mistake in `Block` from another."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pa4.kit import Case, Code
from pa4.kit.signs import Blame, result_of

from ...shared.signs import pair_symptoms
from ..cases.block import BLOCK, block_case, with_revealing_activation
from ..cases.model import in_training
from .signs import blame_calls, draw_symptoms, squeeze_symptoms

PADDED = block_case(np.random.default_rng(0))
REVEALING, TRAINING = with_revealing_activation(PADDED), in_training(PADDED)
UNMASKED = PADDED.but("mask=None", mask=None)
ONE_ROW = block_case(np.random.default_rng(0), batch=1)


def clues(code: Code) -> list[Any]:
    return [BLOCK.got(code, PADDED), *(result_of(code, BLOCK, c) for c in (REVEALING, TRAINING))]


def symptoms(code: Code) -> Iterator[str]:
    yield from pair_symptoms(code, BLOCK, PADDED)
    yield from squeeze_symptoms(code, BLOCK, PADDED, ONE_ROW)
    yield from draw_symptoms(code, BLOCK, PADDED, places=2)
    reply = code.attempt(PADDED)
    if not reply.trouble and code.attempt(UNMASKED).trouble:
        yield "crashes-without-mask"
    if "not GELU" in reply.error:
        yield "activation-not-built"
    if "argument 'input' (position 1) must be Tensor, not tuple" in reply.error:
        yield "attention-not-unpacked"


def blame(code: Code, case: Case) -> Blame | None:
    return blame_calls(code, case, PADDED)
