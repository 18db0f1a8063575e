"""Uses your code from the other parts where you have written it, and something else where not."""

import importlib
import re
from collections.abc import Callable, Sequence
from statistics import mean
from typing import Any

import torch
from torch import Tensor

from model import MultiHeadSelfAttention
from toolbox.errors import RunError

SpanFinder = Callable[[Tensor, Tensor, int], tuple[int, int]]
# Your course divides attention's scores by the root of this many times a head's width. Published
# models have 1, so their queries are scaled to make up for any other.
SCORES_SCALE = 1


def lend_attention() -> None:
    """If your `MultiHeadSelfAttention` is not written, have torch's ready-made one do its work.

    A task that runs a ready-made attention scores 0, so this is only for running the models.
    """
    token = torch.zeros(1, 1, 2)
    try:
        with torch.random.fork_rng(devices=[]):  # The trial must not change a seeded run.
            MultiHeadSelfAttention(2, 1)(token, token, token, None)
    except NotImplementedError:
        print("The attention in model.py is not written, so torch's ready-made one is used.")
        setattr(MultiHeadSelfAttention, "forward", _ready_made)  # noqa: B010


def _ready_made(
    self: Any, values: Tensor, keys: Tensor, query: Tensor, mask: Tensor | None
) -> tuple[Tensor, Any]:
    out, weights = torch.nn.functional.multi_head_attention_forward(
        query.transpose(0, 1),  # It takes (L, B, H).
        keys.transpose(0, 1),
        values.transpose(0, 1),
        embed_dim_to_check=self.embed_size,
        num_heads=self.heads,
        use_separate_proj_weight=True,
        q_proj_weight=self.queries.weight / SCORES_SCALE**0.5,
        k_proj_weight=self.keys.weight,
        v_proj_weight=self.values.weight,
        in_proj_weight=None,
        in_proj_bias=torch.cat(
            [self.queries.bias / SCORES_SCALE**0.5, self.keys.bias, self.values.bias]
        ),
        out_proj_weight=self.fc_out.weight,
        out_proj_bias=self.fc_out.bias,
        bias_k=None,
        bias_v=None,
        add_zero_attn=False,
        dropout_p=0.0,
        key_padding_mask=None if mask is None else mask.flatten(1) == 0,
        average_attn_weights=False,
    )
    return out.transpose(0, 1), weights


def _written(module: str, name: str, *trial: Any) -> Any:
    """Give a function of part `squad`, or None if your course lacks it or it does not run yet."""
    try:
        function = getattr(importlib.import_module(f"squad.{module}"), name)
        function(*trial)
    except (ModuleNotFoundError, NotImplementedError):
        return None
    except Exception as error:
        print(f"Not using your {name}, in squad/{module}.py, which fails: {error}")
        return None
    return function


def span_finder() -> SpanFinder:
    """Give a function from the probabilities of start and end, each (M,), to a span."""
    best_span = _written("spans", "best_span", torch.ones(1, 1), torch.ones(1, 1), 1)

    def yours(p_start: Tensor, p_end: Tensor, max_span: int) -> tuple[int, int]:
        starts, ends = best_span(p_start[None], p_end[None], max_span)
        start, end = int(starts[0]), int(ends[0])
        if not 0 <= start <= end < len(p_start):
            raise RunError(f"Your best_span gave {start} to {end}, for {len(p_start)} tokens.")
        return start, end

    return yours if best_span else greedy_span


def greedy_span(p_start: Tensor, p_end: Tensor, max_span: int) -> tuple[int, int]:
    """Take the likeliest start, then the likeliest end in its reach. The pair may not be best."""
    start = int(p_start.argmax())
    return start, start + int(p_end[start : start + max_span + 1].argmax())


def scores(pairs: Sequence[tuple[str, list[str]]]) -> dict[str, Any]:
    """Score each prediction against its right answers, and give the means in percent."""
    names = {"f1": "f1_score", "exact_match": "exact_match"}
    yours = {key: _written("metrics", name, "a", ["a"]) for key, name in names.items()}
    is_official = all(yours.values())
    rough = {"f1": word_overlap, "exact_match": lambda *pair: word_overlap(*pair) == 1}
    means = {
        key: 100 * mean(float(metric(*pair)) for pair in pairs)
        for key, metric in (yours if is_official else rough).items()
    }
    return {**means, "rough": not is_official}


def word_overlap(prediction: str, answers: Sequence[str]) -> float:
    """This comes near SQuAD's F1, but it is not that score."""
    said, *right = (
        set(re.findall(r"\w+", text.lower())) - {"the"} for text in (prediction, *answers)
    )
    return max(2 * len(said & each) / (len(said) + len(each) or 1) for each in right)
