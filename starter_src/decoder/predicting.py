"""From a decoder's logits to a loss, to a choice, and to a text.

Axes: B batch, L length, V the size of the vocabulary. Floats are float32, in and out. No function
may change its arguments. One that runs the `transformers` library scores 0.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

Model = Callable[[list[int], Any], tuple[Tensor, Any]]


def next_token_loss(logits: Tensor, ids: Tensor, real: Tensor) -> Tensor:
    """Measure how well a model predicts each token from those before it.

    1. The logits at place t are the prediction of the token at place t + 1.
    2. Find the cross-entropy of each prediction whose token, at t + 1, is real.
    3. Give the mean of those, over the whole batch. A longer row therefore counts for more.

    You may use torch's cross_entropy. Gradients must reach the logits.

    Args:
        logits: (B, L, V). They may be as large as 1,000.
        ids: long (B, L). Padding may be any id, so only `real` shows where it is.
        real: bool (B, L), True at real tokens. Those come first in their row. Each row has at least
            one, and some row has at least two.

    Returns:
        A tensor with no axes.
    """
    # TODO (task next-token-loss): write this, as the docstring above describes.
    raise NotImplementedError(
        "Task next-token-loss is not started: write next_token_loss in decoder/predicting.py."
    )


def next_token_probabilities(logits: Tensor, temperature: float, top_p: float) -> Tensor:
    """Turn each row of logits into the distribution that the next token is drawn from.

    1. At temperature 0, the largest logit gets probability 1, whatever top_p is. Otherwise, divide
       the logits by the temperature and take the softmax.
    2. Keep the fewest of the likeliest tokens whose probabilities add up to top_p or more. So the
       token that crosses top_p is kept, and there is always at least one.
    3. Give the others 0, and scale what is kept so that it adds up to 1.

    Draw nothing here. No gradient is needed.

    Args:
        logits: (B, V). They may be as large as 1,000, and no two in a row are equal.
        temperature: 0, or else at least 0.01.
        top_p: Above 0, and at most 1. Where a sum is within rounding of it, either cut is right.

    Returns:
        (B, V), with each token's probability in that token's own column.
    """
    # TODO (task sampling): write this, as the docstring above describes.
    raise NotImplementedError(
        "Task sampling is not started: write next_token_probabilities in decoder/predicting.py."
    )


def generate(
    prompt: list[int], limit: int, end_id: int, model: Model, choose: Callable[[Tensor], int]
) -> list[int]:
    """Continue a prompt, a token at a time.

    `model(ids, cache)` reads a list of ids that it has not seen. It returns the logits (V,) of the
    token that comes next, and a new cache. `choose(logits)` draws that token's id.

    1. Give the model the whole prompt, with None as the cache.
    2. Choose the next token. `choose` may draw at random and print what it draws, so call it just
       once for each token, and never for one past the limit.
    3. Stop if that is `end_id`, which is left out of the result, or once you have `limit` tokens.
    4. Otherwise give the model that one token, with the latest cache, and go back to step 2.

    Args:
        prompt: At least one id. It may hold `end_id`, which ends nothing there.
        limit: The most new tokens to make. It may be 0.
        end_id: The token with which the model ends a text.

    Returns:
        The new ids, without the prompt.
    """
    # TODO (task generate): write this, as the docstring above describes.
    raise NotImplementedError(
        "Task generate is not started: write generate in decoder/predicting.py."
    )
