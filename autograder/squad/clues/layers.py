"""Clues, symptoms and advice that all of squad/model.py shares."""

from collections.abc import Iterator, Mapping

import numpy as np

from pa4.kit import Array, Case, Code, Failure, close, is_tensor
from pa4.kit.signs import device_symptoms, random_symptoms, read
from pa4.kit.tensors import lacks_gradient

from ..cases.layer import Layer, changed, without_padding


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
    yield from device_symptoms(code, case)
    before = values(code, layer, case)
    if before is None:
        return
    one_row = without_padding(one_row)
    if read(code, one_row, layer.read_all) is None and not code.attempt(one_row).trouble:
        yield "bare-squeeze"
    twice = code.attempt(case.but("", twice=True))
    if not twice.trouble:
        yield from random_symptoms(twice.value)
        if twice.value["changed"]:
            yield "changes-input"

    backward = code.attempt(layer.with_signals(np.random.default_rng(0), case))
    gradients = {} if backward.trouble else backward.value["gradients"]
    if any(is_tensor(each) and not np.isfinite(each).all() for each in gradients.values()):
        yield "nan-gradients"
    # Something unused has no gradient either, so see whether the result depends on it.
    for name in gradients.keys() & case["given"].keys():
        if lacks_gradient(gradients[name]):
            flipped = changed(case, "", **{name: -case["given"][name]})
            if not close(values(code, layer, flipped), before):
                yield "detached"


def first_to_fail(code: Code, steps: Mapping[str, tuple[Layer, Case]]) -> str:
    """Add one difficulty at a time, and stop at the first that goes wrong."""
    so_far = ""
    for what, (layer, case) in steps.items():
        try:
            layer.expect_values(code, case)
        except Failure as failure:
            return f"{so_far}It first goes wrong with {what}: {case.tried}. {failure}"
        so_far = f"Your values are right up to {what}. "
    return (
        f"Your values are right on {len(steps)} simpler inputs, so start from what is special in "
        "the one above: its sizes, how large its values are, or the calls before it."
    )
