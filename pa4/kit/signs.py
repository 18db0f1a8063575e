"""For clues: symptoms that code for any task can show."""

import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from .checks import Case, Failure
from .code import Code
from .compare import is_tensor

Reading = TypeVar("Reading")
MISSING_DEVICE = re.compile(r"CUDA|NVIDIA|\bcuda\b|\bmps\b|\bMPS\b")


def read(code: Code, case: Case, reader: Callable[[Any, Case], Reading]) -> Reading | None:
    """Give what `reader` makes of the result, or None if there is no usable one."""
    try:
        return reader(code.run(case), case)
    except Failure:
        return None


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
