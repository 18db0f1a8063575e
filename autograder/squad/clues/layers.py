"""Clues and symptoms that all of squad/model.py shares."""

from collections.abc import Iterator

import numpy as np

from pa4.kit import Array, Case, Code
from pa4.kit.layers import Layer
from pa4.kit.signs import has_nan_gradients, read

from ..cases.layer import without_padding


def values(code: Code, layer: Layer, case: Case) -> Array | None:
    """All the results in one row, if there are finite ones."""
    results = read(code, case, layer.read_all)
    flat = None if results is None else np.concatenate([each.ravel() for each in results])
    return flat if flat is not None and np.isfinite(flat).all() else None


def joined(code: Code, *parts: tuple[Layer, Case]) -> Array:
    """Join several pieces' values. One that gives none counts as right, and so hides nothing."""
    found = []
    for layer, case in parts:
        right = np.concatenate(
            [each.ravel() for each in layer.read_all(code.reference(case), case)]
        )
        mine = values(code, layer, case)
        found.append(right if mine is None else mine)
    return np.concatenate(found).astype(np.float64)


def layer_symptoms(code: Code, layer: Layer, case: Case, one_row: Case) -> Iterator[str]:
    if values(code, layer, case) is None:
        return
    one_row = without_padding(one_row)
    if read(code, one_row, layer.read_all) is None and not code.attempt(one_row).trouble:
        yield "bare-squeeze"
    if has_nan_gradients(code, layer.with_signals(np.random.default_rng(0), case), layer.read):
        yield "nan-gradients"
