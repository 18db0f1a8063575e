"""Calls `MultiHeadSelfAttention`."""

from typing import Any

from pa4.kit.modules import exercise
from pa4.kit.probing import Program, inject

from ...shared.scratch import from_scratch


def attend(program: Program, heads: int, weights: Any, **inputs: Any) -> dict[str, Any]:
    given = {name: inputs.pop(name) for name in ("values", "keys", "query", "mask")}
    module = program.find("model.py", "MultiHeadSelfAttention")(given["query"].shape[-1], heads)
    with from_scratch():
        return exercise(module, given, inject(module, weights), **inputs)
