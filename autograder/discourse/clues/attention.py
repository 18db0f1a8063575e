"""What tells one mistake in `MultiHeadSelfAttention` from another."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pa4.kit import Array, Case, Code, close, describe, is_tensor
from pa4.kit.signs import read, shape_of
from pa4.kit.tensors import lacks_gradient

from ..cases.attention import (
    INPUTS,
    LAYERS,
    attention_case,
    output_of,
    real_queries,
    weights_of,
    with_large_scores,
    with_loud_padding,
    with_low_scores,
    with_query_length,
    with_signal,
    without_mask,
)
from ..cases.pairs import pair
from .signs import first_of, module_symptoms, second_of

TOLERANCE = 1e-3
# At these sizes no two wrong scales coincide.
MASKED = attention_case(np.random.default_rng(0), heads=3, head_dim=10, distinct=True)
UNMASKED = without_mask(MASKED)
ALL_REAL = MASKED.but("a mask that hides nothing", mask=np.ones_like(MASKED["mask"]))


def _plain(code: Code) -> Case:
    """A case that hides nothing, so that the arithmetic is seen apart from the masking."""
    return ALL_REAL if code.attempt(UNMASKED).trouble else UNMASKED


def clues(code: Code) -> list[Any]:
    plain = _plain(code)
    return [
        output_of(code.run(plain), plain),
        read(code, plain, weights_of),
        read(code, MASKED, output_of),
        read(code, MASKED, _hides_queries_only),
    ]


def _hides_queries_only(result: Any, case: Case) -> bool:
    """Hiding queries and hiding nothing differ only in the rows of padded queries."""
    if not weights_of(result, case)[..., -1].any():
        return False
    padded_rows = second_of(result, case)[:, :, -1]
    return not (np.ptp(padded_rows, axis=-1) > 1e-6).any()


def symptoms(code: Code) -> Iterator[str]:
    plain = _plain(code)
    yield from module_symptoms(code, plain)
    output = read(code, plain, output_of)
    if output is None:
        return
    if plain is ALL_REAL:
        yield "crashes-without-mask"
    else:
        unequal = with_query_length(np.random.default_rng(0), MASKED, 4)
        if read(code, unequal, output_of) is None:
            yield "assumes-equal-lengths"
    large = read(code, with_large_scores(plain), output_of)
    if large is not None and np.isfinite(output).all() and not np.isfinite(large).all():
        yield "unstable-softmax"
    if close(read(code, plain, second_of), weights_of(code.reference(plain), plain).mean(axis=1)):
        yield "weights-averaged"
    yield from _masking(code, plain)
    yield from _gradients(code)


def _masking(code: Code, plain: Case) -> Iterator[str]:
    twice = code.attempt(MASKED.but("", twice=True))
    if not twice.trouble and "mask" in twice.value["changed"]:
        yield "mutates-mask"
    free, masked = read(code, plain, weights_of), read(code, MASKED, weights_of)
    if free is None or masked is None or not np.allclose(free.sum(axis=-1), 1):
        return
    rows, keys = real_queries(MASKED)[:, None, :, None], MASKED["mask"]
    if close(masked, free, rows & keys) and not close(masked, free, rows & ~keys):
        yield "mask-after-softmax"
    for harder in (with_low_scores(MASKED), with_loud_padding(MASKED)):
        weights = read(code, harder, weights_of)
        if weights is not None and _padding_share(masked) < 1e-3 < _padding_share(weights):
            yield "weak-fill"


def _padding_share(weights: Array) -> float:
    return float(np.where(MASKED["mask"], 0, np.abs(weights)).sum(axis=-1).max())


def _gradients(code: Code) -> Iterator[str]:
    reply = code.attempt(with_signal(np.random.default_rng(0), MASKED))
    output = read(code, MASKED, output_of)
    if reply.trouble or output is None or not np.isfinite(output).all():
        return
    gradients = reply.value["gradients"]
    if any(is_tensor(each) and not np.isfinite(each).all() for each in gradients.values()):
        yield "nan-gradients"
    # Something unused has no gradient either, so see whether the output depends on it.
    weights = MASKED["weights"]
    flipped = {name: MASKED.but("", **{name: -MASKED[name]}) for name in INPUTS}
    for layer in LAYERS:
        changed = {**weights, layer: [-each for each in weights[layer]]}
        flipped[f"{layer}.weight"] = MASKED.but("", weights=changed)
    for name, case in flipped.items():
        if lacks_gradient(gradients[name]) and not close(read(code, case, output_of), output):
            yield "detached"


def advice(code: Code) -> str:
    """Add one difficulty at a time, and stop at the first that goes wrong."""
    rng = np.random.default_rng(0)

    def case(batch: int, length: int, heads: int, distinct: bool = False) -> Case:
        return attention_case(rng, batch, length, heads, 5, distinct=distinct)

    ladder = {
        "one token, where only `values` and `fc_out` matter": without_mask(case(1, 1, 1)),
        "three tokens and one head": without_mask(case(1, 3, 1)),
        "two heads": without_mask(case(1, 3, 2)),
        "several rows": without_mask(case(5, 3, 2)),
        "three different inputs": without_mask(case(5, 3, 2, distinct=True)),
        "a mask over one row": case(1, 5, 2),
        "a mask that differs between rows": case(3, 5, 2),
    }
    so_far = ""
    for what, step in ladder.items():
        if problem := _problem(code, step):
            return f"{so_far}It first goes wrong with {what}: {step.tried}. {problem}"
        so_far = f"Your values are right up to {what}. "
    return (
        "Your values are right on seven simpler inputs, so start from what is special in the one "
        "above: its sizes, its scores, where its padding is, or the calls before it."
    )


def _problem(code: Code, case: Case) -> str:
    reply, expected = code.attempt(case), code.reference(case)
    if reply.trouble:
        return f"It fails with {reply.error}"
    for got, reader in zip(pair(reply.value["returned"]), (first_of, second_of), strict=True):
        if shape_of(got) != (shape := reader(expected, case).shape):
            return f"You return {describe(got)} where the shape {shape} is due."
    weights, right_weights = weights_of(reply.value, case), weights_of(expected, case)
    is_output_right = close(output_of(reply.value, case), output_of(expected, case))
    if close(weights, right_weights):
        return "" if is_output_right else "Your weights are right; the output is not (steps 6, 7)."
    if is_output_right:
        return "Your output is right; the weights that you return are not those that it used."
    return _scale(weights, right_weights) or "Your weights are already wrong (steps 1 to 5)."


def _scale(got: Array, expected: Array) -> str:
    """Say so if the weights come from the right scores, times some number."""
    with np.errstate(all="ignore"):
        mine, right = (np.log(each[..., 1:] / each[..., :1]).ravel() for each in (got, expected))
        factor = (mine @ right) / (right @ right)
    if not np.isfinite(factor) or abs(factor - 1) < 1e-4 or not close(mine, factor * right):
        return ""
    return f"Your scores are {factor:.4g} times what they should be, so check the scale (step 3)."
