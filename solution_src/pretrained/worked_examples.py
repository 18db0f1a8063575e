"""The handout's examples, on your own code: `python -m pretrained.worked_examples layer-norm`.

Change the inputs as you like. A `breakpoint()` in your code stops as usual.
"""

import sys
from typing import Any

import torch

from toolbox.showing import show_example

from . import bert, tuning


def layer_norm() -> dict[str, Any]:
    x = torch.tensor([[1.0, 2, 3, 6], [110, 120, 130, 160], [5, 5, 5, 5]])
    return {"x": x, "output": bert.LayerNorm(4)(x)}


def stack() -> dict[str, Any]:
    mini_lm = bert.Bert(bert.Architecture(30522, 384, 6, 12, 1536))
    return {
        "parameters": sum(weight.numel() for weight in mini_lm.parameters()),
        "of those, word embeddings": mini_lm.embeddings.words.weight.numel(),
    }


def fine_tune() -> dict[str, Any]:
    return {"shares": [tuning.rate_share(step, 2, 10) for step in range(13)]}


EXAMPLES = {"layer-norm": layer_norm, "stack": stack, "fine-tune": fine_tune}

if __name__ == "__main__":
    sys.exit(show_example(EXAMPLES))
