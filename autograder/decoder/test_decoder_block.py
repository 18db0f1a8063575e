"""The cases of `DecoderBlock`."""

from typing import Any

from numpy.random import Generator

from pa4.kit.standard import ModuleTask

from .cases.common import LAYERS, READY_MADE, Cases
from .cases.layers import with_cache


def sizes(size: int, inner_size: int) -> dict[str, Any]:
    heads = {"heads": 2, "kv_heads": 1}
    return {"size": size, "inner_size": inner_size, **heads, "base": 100.0, "eps": 1e-5}


def examples(rng: Generator) -> Cases:
    yield with_cache(rng, sizes(8, 12), batch=2, length=5, past=0)
    yield with_cache(rng, sizes(8, 12), batch=2, length=3, past=6)


TASK = ModuleTask(
    "decoder-block",
    "The decoder's block",
    LAYERS,
    examples=examples,
    banned=READY_MADE,
    probe="layers.transform",
    axes=("row", "token", "column"),
)


@TASK.cases(weight=3)
def test_other_sizes(rng: Generator) -> Cases:
    """With no cache, the results are right at other sizes."""
    yield with_cache(rng, sizes(4, 4), batch=4, length=4, past=0)
    yield with_cache(rng, sizes(32, 20), batch=1, length=1, past=0)


@TASK.cases(weight=2)
def test_one_token(rng: Generator) -> Cases:
    """The results are right for one token after a cache."""
    yield with_cache(rng, sizes(12, 30), batch=1, length=1, past=9)
