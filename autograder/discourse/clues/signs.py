"""Symptoms that more than one task can show."""

import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from pa4.kit import Case, Code, Failure, is_tensor

from ..cases.draws import pair

Reading = TypeVar("Reading")
MISSING_DEVICE = re.compile(r"CUDA|NVIDIA|\bcuda\b|\bmps\b|\bMPS\b")


def read(code: Code, case: Case, reader: Callable[[Any, Case], Reading]) -> Reading | None:
    """Give what `reader` makes of the result, or None if there is no usable one."""
    try:
        return reader(code.run(case), case)
    except Failure:
        return None


def first_of(result: Any, case: Case) -> Any:
    return pair(result["returned"])[0]


def second_of(result: Any, case: Case) -> Any:
    return pair(result["returned"])[1]


def shape_of(value: Any) -> tuple[int, ...] | None:
    return value.shape if is_tensor(value) else None


def device_symptoms(code: Code, case: Case) -> Iterator[str]:
    if MISSING_DEVICE.search(code.attempt(case).error):
        yield "hard-coded-device"


def module_symptoms(code: Code, case: Case) -> Iterator[str]:
    """For a module that should return a result with three axes, then weights with four."""
    yield from device_symptoms(code, case)
    reply = code.attempt(case.but("", twice=True))
    if reply.trouble:
        return
    first, second = pair(reply.value["returned"])
    if is_tensor(first) and second is None and first.ndim < 4:
        yield "no-attention-returned"
    if is_tensor(first) and is_tensor(second) and (first.ndim, second.ndim) == (4, 3):
        yield "swapped-return"

    random_calls = " ".join(reply.value["random_calls"])
    if re.search("dropout|bernoulli", random_calls):
        yield "dropout-in-eval"
    if reply.value["grew"] or re.search("uniform_|normal_", random_calls):
        yield "layer-built-in-forward"
