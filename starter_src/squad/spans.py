"""Picks the answer from the reader's probabilities."""

import torch
from torch import Tensor


def best_span(p_start: Tensor, p_end: Tensor, max_span: int = 15) -> tuple[Tensor, Tensor]:
    """In each row, find the i and j with the largest p_start[i] · p_end[j], where

        i ≤ j ≤ i + max_span

    So a span has from 1 to max_span + 1 tokens. Where several spans are best, any is right.

    Args:
        p_start: Probabilities (B, M). Some may be 0, and B and M may be 1. Do not change it.
        p_end: Likewise.
        max_span: 0 or more. It may exceed M.

    Returns:
        The starts and the ends, each B integers. An end is the span's last token, not the one
        after it. Tensors, NumPy arrays and lists are all accepted.
    """
    # TODO (task span): write this, as the docstring above describes.
    raise NotImplementedError("Task span is not started: write best_span in squad/spans.py.")
