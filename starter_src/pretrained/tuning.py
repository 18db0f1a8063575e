"""Fine-tuning: how the learning rate changes, and one step of training.

Axes: B batch, L length, C classes. Write both functions yourself, without `transformers`.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler


class Batch(NamedTuple):
    ids: Tensor  # (B, L)
    segment_ids: Tensor  # (B, L)
    labels: Tensor  # (B,)


def rate_share(step: int, warmup_steps: int, total_steps: int) -> float:
    """Give the share of the peak learning rate to use once `step` steps are done.

    It rises in a straight line from 0, at step 0, to 1, at `warmup_steps`. From there it falls in
    a straight line to 0, at `total_steps`, and it stays 0 after that. With no warm-up it starts
    at 1. Large steps at the start would wreck what the published weights have learned.

    Args:
        step: 0 or more.
        warmup_steps: 0 or more, and less than `total_steps`.
        total_steps: 1 or more.

    Returns:
        A number from 0 to 1.
    """
    # TODO (task fine-tune): write this, as the docstring above describes.
    raise NotImplementedError(
        "Task fine-tune is not started: write rate_share in pretrained/tuning.py."
    )


def training_step(
    model: nn.Module, batch: Batch, optimizer: Optimizer, schedule: LRScheduler, max_norm: float
) -> float:
    """Learn from one batch.

    Steps:
        1. Clear the gradients. Any that are there when you are called must not count.
        2. Find the loss: the cross-entropy of the logits and the labels, as a mean over the batch.
        3. Find its gradients.
        4. Clip them. If their norm, taken over all the weights as one vector, is above
           `max_norm`, scale them all down to that. `nn.utils` has a function for it.
        5. Step the optimiser.
        6. Step the schedule, which sets the rate for the next call.

    This is graded by the weights after a few steps. The grader brings the model, the optimiser
    and the schedule, so a slip in another task, or in `rate_share`, is not charged again.

    Args:
        model: `model(batch.ids, batch.segment_ids)` gives the logits (B, C). It is in
            training mode, and stays so. Some of its weights may be frozen, and get no gradient.
        batch: On the model's device. Do not change it.
        optimizer: It holds the weights that are not frozen, in one group or several.
        schedule: It sets that optimiser's learning rate.
        max_norm: Above 0.

    Returns:
        The loss before the update, as a float. A tensor of one number is accepted too.
    """
    # TODO (task fine-tune): write this, as the docstring above describes.
    raise NotImplementedError(
        "Task fine-tune is not started: write training_step in pretrained/tuning.py."
    )
