"""Calls `best_span`."""

from typing import Any

import numpy as np
from torch import Tensor

from pa4.kit.probing import Program, snapshot


def pick(program: Program, p_start: Tensor, p_end: Tensor, max_span: int | None) -> dict[str, Any]:
    given = p_start.clone(), p_end.clone()
    options = {} if max_span is None else {"max_span": max_span}
    returned = program.find("squad/spans.py", "best_span")(*given, **options)
    is_changed = not (given[0].equal(p_start) and given[1].equal(p_end))
    return {"returned": snapshot(_as_lists(returned)), "changed": is_changed}


def _as_lists(value: Any, depth: int = 3) -> Any:
    """Tensors, arrays and lists are all accepted, in any mix."""
    if isinstance(value, Tensor | np.ndarray) and not value.shape and depth > 1:
        return value  # It has lost the batch's axis, and the check says what it is.
    if isinstance(value, Tensor | np.ndarray | np.generic) and np.prod(value.shape) < 10_000:
        return value.tolist()
    if isinstance(value, list | tuple) and depth and len(value) < 10_000:
        return [_as_lists(item, depth - 1) for item in value]
    return value
