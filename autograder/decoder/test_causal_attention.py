"""The cases of `CausalAttention`, and what must hold of any causal layer with a cache."""

from typing import Any

import numpy as np
from numpy.random import Generator

from pa4.kit import Code, check, expect
from pa4.kit.standard import ModuleTask

from .cases.common import LAYERS, READY_MADE, Cases
from .cases.layers import with_cache


def sizes(heads: int, kv_heads: int, width: int, base: float = 100.0) -> dict[str, Any]:
    return {"size": heads * width, "heads": heads, "kv_heads": kv_heads, "base": base}


def examples(rng: Generator) -> Cases:
    yield with_cache(rng, sizes(12, 4, 6), batch=2, length=5, past=0)
    yield with_cache(rng, sizes(12, 4, 6), batch=2, length=1, past=7)
    yield with_cache(rng, sizes(12, 4, 6), batch=2, length=3, past=5)


TASK = ModuleTask(
    "causal-attention",
    "Causal attention with a cache",
    LAYERS,
    examples=examples,
    banned=READY_MADE,
    probe="layers.attend",
    axes=("row", "token", "column"),
)


@check(weight=1.5, public=True)
def test_later_token(code: Code) -> None:
    """A later token changes nothing earlier, however large it is."""
    case = TASK.worked_on(code)[0]
    x = case["given"]["x"].copy()
    x[:, -1] *= -100_000
    loud = case.but("again with a huge last token", given={**case["given"], "x": x})
    before, after = (TASK.got(code, each)[0][:, :-1] for each in (case, loud))
    TASK.contrast(case).with_itself().expect_equal(after, before, "the earlier tokens' output")


@check(weight=1, public=True)
def test_large_scores(code: Code) -> None:
    """The output is right where scores are very high, and very low."""
    case, factor = TASK.worked_on(code)[0], 400
    given = {**case["given"], "x": factor * case["given"]["x"]}
    large = case.but(f"again with x {factor} times as large", given=given)
    expected, got = TASK.expected(code, large)[0] / factor, TASK.got(code, large)[0] / factor
    expect(np.isfinite(got).all(), "The output has NaN or infinity.")
    if TASK.is_right(code, case):
        TASK.contrast(case).expect_equal(got, expected, f"the output, divided by {factor}")


@check(weight=2.5)
def test_pieces(code: Code) -> None:
    """A text gives the same whole, a token at a time, and in uneven pieces."""
    TASK.worked_on(code)
    arguments = with_cache(code.rng, sizes(4, 2, 4), batch=2, length=6, past=0)
    whole, _ = TASK.got(code, TASK.case(arguments))
    for cuts in ([1, 2, 3, 4, 5], [2, 5]):
        cache, pieces = None, np.split(arguments["x"], cuts, axis=1)
        for piece, expected in zip(pieces, np.split(whole, cuts, axis=1), strict=True):
            case = TASK.case({**arguments, "x": piece, "cache": cache and tuple(cache)})
            output, cache = TASK.got(code, case)
            TASK.contrast(case).with_itself().expect_equal(output, expected, "this piece's output")


@TASK.cases(weight=3)
def test_other_heads(rng: Generator) -> Cases:
    """With no cache, the results are right for other numbers of heads."""
    yield with_cache(rng, sizes(3, 3, 4), batch=3, length=4, past=0)
    yield with_cache(rng, sizes(4, 1, 2, base=1e4), batch=1, length=1, past=0)
    yield with_cache(rng, sizes(6, 3, 8, base=1e5), batch=1, length=40, past=0)


@TASK.cases(weight=3)
def test_other_caches(rng: Generator) -> Cases:
    """The results are right after caches of other lengths."""
    yield with_cache(rng, sizes(4, 2, 4), batch=4, length=4, past=4)
    yield with_cache(rng, sizes(2, 2, 6), batch=1, length=7, past=1)
    yield with_cache(rng, sizes(9, 3, 4), batch=1, length=1, past=150)
