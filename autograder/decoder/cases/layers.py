"""Inputs for the two layers that take a cache."""

from typing import Any

from numpy.random import Generator


def with_cache(
    rng: Generator, init: dict[str, Any], batch: int, length: int, past: int
) -> dict[str, Any]:
    shape = batch, init["kv_heads"], past, init["size"] // init["heads"]
    cache = (rng.normal(size=shape), rng.normal(size=shape)) if past else None
    return {"init": init, "x": rng.normal(size=(batch, length, init["size"])), "cache": cache}
