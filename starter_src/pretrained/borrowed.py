"""Uses your code from part `squad` where you have written it, and something rougher where not."""

import importlib
import re
from collections.abc import Callable, Sequence
from statistics import mean
from typing import Any

import torch
from torch import Tensor

from toolbox.errors import RunError

SpanFinder = Callable[[Tensor, Tensor, int], tuple[int, int]]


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
