"""What tells one mistake in `BiGRU` or `SpanOutput` from another."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pa4.kit import Code, close
from pa4.kit.signs import read, shape_of

from ..cases.layer import changed, with_more_padding, without_padding
from ..cases.modeling import (
    GRU,
    OUTPUT,
    gru_case,
    output_case,
    with_distant_logits,
    with_low_logits,
)
from .layers import joined, layer_symptoms, values

TOLERANCE = 1e-3
PADDED = gru_case(np.random.default_rng(0), batch=4)
SHARED = output_case(np.random.default_rng(0), shared=True)
SEPARATE = output_case(np.random.default_rng(0), shared=False)


def clues(code: Code) -> list[Any]:
    return [joined(code, (GRU, PADDED), (OUTPUT, SHARED), (OUTPUT, SEPARATE))]


def symptoms(code: Code) -> Iterator[str]:
    rng = np.random.default_rng(0)
    yield from layer_symptoms(code, GRU, PADDED, gru_case(rng, batch=1))
    yield from layer_symptoms(code, OUTPUT, SEPARATE, output_case(rng, True, batch=1))
    longer = code.attempt(with_more_padding(rng, PADDED))
    if not longer.trouble and shape_of(longer.value["returned"]) == GRU.results(PADDED)[0].shape:
        yield "output-too-short"
    if _needs_sorted_rows(code):
        yield "unsorted-after-packing"
    for case, count, mistake in ((SHARED, 2, "not-shared"), (SEPARATE, 1, "always-shared")):
        if read(code, case, lambda reply, _: reply["grus"]) == count:
            yield mistake

    if values(code, OUTPUT, SHARED) is not None and OUTPUT.is_right(code, SHARED):
        distant = with_distant_logits(without_padding(SHARED))
        right = np.concatenate(OUTPUT.read_all(code.reference(distant), distant), axis=None)
        if not close(values(code, OUTPUT, distant), right, tolerance=2e-3):
            yield "log-of-softmax"
        elif _padding_share(code, SHARED) < 1e-6 < _padding_share(code, with_low_logits(SHARED)):
            yield "weak-fill"


def _needs_sorted_rows(code: Code) -> bool:
    longest_first = np.argsort(-PADDED["given"]["mask"].sum(axis=1))
    rows = {name: each[longest_first] for name, each in PADDED["given"].items()}
    in_order = changed(PADDED, "", **rows)
    if values(code, GRU, PADDED) is None or GRU.is_right(code, PADDED):
        return False
    return values(code, GRU, in_order) is not None and GRU.is_right(code, in_order)


def _padding_share(code: Code, case: Any) -> float:
    if read(code, case, OUTPUT.read_all) is None:
        return 0
    return float(np.exp(code.run(case)["returned"][:2])[:, ~case["given"]["mask"]].max())
