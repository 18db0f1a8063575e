"""For clues: symptoms that code for any task can show."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .code import Code, Failure
from .compare import close, is_tensor
from .layers import Layer
from .runtime.replies import Case
from .runtime.values import Array

Reading = TypeVar("Reading")
MISSING_DEVICE = re.compile(r"CUDA|NVIDIA|\bcuda\b|\bmps\b|\bMPS\b")


class Blame(NamedTuple):
    """A fault that a task finds by itself, where a trace of values would point at a wrong line."""

    words: str  # what is wrong at the first of the places
    places: Sequence[Sequence[Any]]  # each a file and a line, the likeliest first


def read(code: Code, case: Case, reader: Callable[[Any, Case], Reading]) -> Reading | None:
    """Give what `reader` makes of the result, or None if there is no usable one."""
    try:
        return reader(code.run(case), case)
    except Failure:
        return None


def result_of(code: Code, layer: Layer, case: Case, number: int = 0) -> Array | None:
    """Give one of a layer's results, or None if there is no usable one."""
    return read(code, case, partial(layer.read, number=number))


def unchecked(code: Code, layer: Layer, case: Case, number: int = 0) -> Any:
    """Give whatever comes back in one result's place, or None if the code raises."""
    return read(code, case, partial(layer.pick, number=number))


def shape_of(value: Any) -> tuple[int, ...] | None:
    return value.shape if is_tensor(value) else None


def device_symptoms(code: Code, case: Case) -> Iterator[str]:
    if MISSING_DEVICE.search(code.attempt(case).error):
        yield "hard-coded-device"


def random_symptoms(called_twice: dict[str, Any]) -> Iterator[str]:
    random_calls = " ".join(called_twice["random_calls"])
    if re.search("dropout|bernoulli", random_calls):
        yield "dropout-in-eval"
    if called_twice["grew"] or re.search("uniform_|normal_", random_calls):
        yield "layer-built-in-forward"


def has_nan_gradients(code: Code, case: Case, reader: Callable[[Any, Case], Array]) -> bool:
    """Whether the results of a backward pass are finite, and its gradients are not."""
    found = read(code, case, lambda reply, _: (reader(reply, case), reply["gradients"].values()))
    if found is None or not np.isfinite(found[0]).all():
        return False
    return any(is_tensor(each) and not np.isfinite(each).all() for each in found[1])


def hiding_symptoms(
    code: Code,
    reader: Callable[[Any, Case], Array],
    mask: Array,
    usual: Case,
    harder: Sequence[Case],
    unmasked: Case,
) -> Iterator[str]:
    """Tell the ways of hiding entries from a softmax that work only on modest scores.

    In the `harder` cases the hidden scores are far above the real ones. `unmasked` has large
    scores and hides nothing, so a failure there is the softmax's own.
    """
    weights = read(code, usual, reader)
    if weights is None or not np.isfinite(weights).all() or np.abs(weights * ~mask).max() > 1e-3:
        return
    for case in harder:
        got = read(code, case, reader)
        if got is not None and np.nan_to_num(np.abs(got) * ~mask).sum(axis=-1).max() > 1e-3:
            yield "weak-fill"
        elif got is not None and not close(got.sum(axis=-1), weights.sum(axis=-1)):
            large = read(code, unmasked, reader)
            is_whole = close(weights.sum(axis=-1), weights.any(axis=-1).astype(float))
            if is_whole and large is not None and np.isfinite(large).all():
                yield "renormalised-mask"
