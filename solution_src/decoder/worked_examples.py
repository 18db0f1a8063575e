"""The handout's examples, on your own code: `python -m decoder.worked_examples rope`.

Change the inputs as you like. A `breakpoint()` in your code stops as usual.
"""

import sys
from typing import Any

import torch
from torch import Tensor

from toolbox.showing import show_example

from . import bpe, llama, predicting


def merges() -> dict[str, Any]:
    ranks = {("n", "a"): 0, ("a", "n"): 1, ("na", "na"): 2, ("b", "a"): 3}
    return {"tokens": bpe.apply_merges(list("banana"), ranks)}


def norm() -> dict[str, Any]:
    x = torch.tensor([[1.0, 2, 2, 4], [10, 20, 20, 40], [0, 0, 0, 0]])
    return {"x": x, "output": llama.RmsNorm(4, 1e-5)(x)}


def rotation() -> dict[str, Any]:
    x = torch.tensor([1.0, 1, 0, 0]).expand(1, 1, 3, 4)
    return {"at positions 0, 1 and 2": llama.rope(x, torch.arange(3), 100.0)[0, 0]}


def attention() -> dict[str, Any]:
    """Queries of 0 score every key alike, and the other layers pass numbers on as they are."""
    layer = llama.CausalAttention(2, 1, 1, 100.0)
    layer.queries.weight.data.zero_()
    for each in (layer.keys, layer.values, layer.output):
        each.weight.data.copy_(torch.eye(2))
    x = torch.tensor([[[6.0, 0], [0, 6], [3, 3], [7, 7]]])
    first, cache = layer(x[:, :2])
    return {"x": x[0], "the first two": first[0], "then two more": layer(x[:, 2:], cache)[0][0]}


def loss() -> dict[str, Any]:
    chances = torch.tensor([[[0.5, 0.25, 0.25], [0.1, 0.1, 0.8], [0.3, 0.3, 0.4], [0.2, 0.2, 0.6]]])
    ids, real = torch.tensor([[0, 1, 2, 0]]), torch.tensor([[True, True, True, False]])
    return {"loss": predicting.next_token_loss(chances.log(), ids, real)}


def sampling() -> dict[str, Any]:
    logits = torch.tensor([[0.15, 0.5, 0.05, 0.3]]).log()
    return {
        f"temperature {heat}, top-p {p}": predicting.next_token_probabilities(logits, heat, p)[0]
        for heat, p in ((1, 1), (0.5, 1), (1, 0.7), (0, 1))
    }


def generation() -> dict[str, Any]:
    calls = []

    def counter(ids: list[int], cache: str | None) -> tuple[Tensor, str]:
        """This model counts up from the last id that it reads."""
        calls.append((list(ids), cache))
        return torch.eye(10)[ids[-1] + 1], f"cache {len(calls)}"

    made = predicting.generate([2, 3], 5, 6, counter, lambda logits: int(logits.argmax()))
    return {"calls": calls, "result": made}


EXAMPLES = {
    "bpe": merges,
    "rms-norm": norm,
    "rope": rotation,
    "causal-attention": attention,
    "next-token-loss": loss,
    "sampling": sampling,
    "generate": generation,
}

if __name__ == "__main__":
    sys.exit(show_example(EXAMPLES))
