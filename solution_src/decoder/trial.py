"""Tries each task on one small case before a model runs, since wrong code would talk nonsense.

This takes a moment, and is no substitute for `pytest -m decoder`.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn

from toolbox.errors import RunError, task

from . import bpe, llama, predicting
from .conventions import GAIN_OFFSET, ROPE_TURN


def _numbers(*shape: int, start: int = 0) -> Tensor:
    steps = torch.arange(start, start + math.prod(shape), dtype=torch.float64)
    return (steps * steps / 7).sin().float().view(shape)


def _sum_up(*results: Tensor) -> float:
    """Give one number that changes with any of the results' numbers."""
    return sum(float((each * _numbers(*each.shape, start=5)).sum()) for each in results)


def _filled(module: nn.Module) -> nn.Module:
    for name, weight in module.named_parameters():
        weight.copy_(_numbers(*weight.shape, start=sum(name.encode())) / 2)
        if name.endswith("gain"):
            weight.add_(1 - GAIN_OFFSET)
        elif name.endswith(("queries.weight", "keys.weight")):
            weight.view(-1, 2, 2, weight.shape[1])[:, 1] *= ROPE_TURN
    return module


def _in_pieces(layer: nn.Module) -> float:
    cache, outputs = None, []
    for piece in _numbers(1, 6, 24).split([3, 2, 1], dim=1):
        output, cache = _filled(layer)(piece, cache)
        outputs.append(output)
    return _sum_up(torch.cat(outputs, dim=1))


def _merged() -> str:
    ranks = {("a", "b"): 2, ("aa", "bc"): 3, ("b", "c"): 0, ("a", "a"): 1}
    words = ("aabc", "aaab", "abcabc", "cab", "a", "aaaaa")
    return " ".join("-".join(bpe.apply_merges(list(word), ranks)) for word in words)


def _on(call: Callable[[Tensor], Tensor], *shape: int) -> float:
    """A change to the input counts too, since it would spoil the task that passes it in."""
    x = _numbers(*shape)
    return _sum_up(call(x), x - _numbers(*shape))


def _turned(x: Tensor) -> Tensor:
    return llama.rope(x, ROPE_TURN * torch.arange(4, 7), 50.0)


def _loss() -> float:
    real = torch.arange(5) < torch.tensor([[5], [3]])
    ids = torch.tensor([[1, 0, 3, 2, 0], [2, 3, 1, 1, 2]])
    return float(predicting.next_token_loss(_numbers(2, 5, 4), ids, real))


def _probabilities() -> float:
    settings = (0.0, 0.5), (0.25, 0.7), (0.6, 0.7), (2.0, 1.0), (1.0, 0.01)
    logits = _numbers(1, 7, start=3) + 50
    return _sum_up(*(predicting.next_token_probabilities(logits.clone(), *s) for s in settings))


def _generated() -> list[list[int]]:
    end_id = 301

    def model(ids: list[int], cache: tuple[int, ...] | None) -> tuple[Tensor, tuple[int, ...]]:
        text = (*(cache or ()), *ids)
        if len(text) > 99:
            raise ValueError("it does not stop")
        token = (1, 2, 3, end_id, 0, 4, 5)[(sum(text) + len(text)) % 7]
        return -torch.eye(end_id + 1)[token], text

    def choose(logits: Tensor) -> int:
        drawn.append(int(logits.argmin()))
        return drawn[-1]

    drawn: list[int] = []
    texts = [predicting.generate([3, end_id, 2], limit, end_id, model, choose) for limit in (1, 9)]
    return [*texts, drawn]


# Each task comes after those that it uses, and with what right code gives.
TRIALS: dict[str, tuple[Callable[[], Any], Any]] = {
    "bpe": (_merged, "aabc aa-ab a-bc-a-bc c-ab a aa-aa-a"),
    "rms-norm": (lambda: _on(_filled(llama.RmsNorm(6, 0.1)), 1, 3, 6), 0.9087),
    "rope": (lambda: _on(_turned, 1, 2, 3, 8), 0.1835),
    "causal-attention": (lambda: _in_pieces(llama.CausalAttention(24, 6, 2, 50.0)), 3.9366),
    "decoder-block": (lambda: _in_pieces(llama.DecoderBlock(24, 9, 6, 2, 50.0, 0.1)), 8.2819),
    "next-token-loss": (_loss, 1.1249),
    "sampling": (_probabilities, -2.3347),
    "generate": (_generated, [[2], [2, 0, 4], [2, 2, 0, 4, 301]]),
}


@torch.no_grad()
def try_tasks(needed: Iterable[str]) -> None:
    for name in needed:
        trial, expected = TRIALS[name]
        advice = f"`pytest -m {name}` shows where."
        try:
            with task(name):
                got = trial()
        except RunError:
            raise
        except Exception as error:  # The student's code may fail in any way.
            raise RunError(f"Task {name} raises {type(error).__name__}. {advice}") from None
        is_near = isinstance(expected, float) and abs(got - expected) < 0.002
        if not is_near and got != expected:
            raise RunError(f"Task {name} gives wrong results, so the model was not run. {advice}")
