"""What this part's tasks share."""

from collections.abc import Iterator
from typing import Any

Cases = Iterator[dict[str, Any]]
LAYERS, PREDICTING = "decoder/llama.py", "decoder/predicting.py"
READY_MADE = (
    "transformers.*",
    "torch.*scaled_dot_product*",
    "torch.*multi_head_attention*",
    "torch.flex_attention*",
)
