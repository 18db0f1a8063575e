"""Makes fine-tuning faster. A shortcut is taken only if your model learns the same with it."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from toolbox.speed import query_from_sos, warn

from .bert import Bert, LayerNorm
from .heads import Classifier
from .tuning import Batch

TOLERANCE = 1e-4


@contextmanager
def fused_norms(bert: Bert) -> Iterator[None]:
    """Torch's own norm makes one pass over the numbers, where ours makes eight."""

    def fused(norm: LayerNorm, x: Tensor) -> Tensor:
        return nn.functional.layer_norm(x, x.shape[-1:], norm.gain, norm.bias, norm.eps)

    norms: list[Any] = [each for each in bert.modules() if isinstance(each, LayerNorm)]
    for norm in norms:
        norm.forward = partial(fused, norm)
    try:
        yield
    finally:
        for norm in norms:
            del norm.forward


@contextmanager
def first_token_only(bert: Bert) -> Iterator[None]:
    """Only [CLS] is classified, so the last block needs the others as keys and values alone."""
    last = bert.get_submodule(f"blocks.{bert.architecture.layers - 1}")
    attention, norm = map(last.get_submodule, ("attention", "attention_norm"))
    with (
        attention.register_forward_pre_hook(query_from_sos, with_kwargs=True),
        norm.register_forward_hook(lambda _, __, tokens: tokens[:, :1]),
    ):
        yield


SHORTCUTS: dict[str, Callable[[Bert], Any]] = {
    "the fused norm": fused_norms,
    "skipping the last block's unread tokens": first_token_only,
}


def take_shortcuts(model: Classifier, trial: Batch) -> ExitStack:
    """Take each shortcut that passes a trial on this batch, until the result is closed."""
    model.eval()
    expected = _logits_and_gradients(model, trial)
    taken = ExitStack()
    for name, shortcut in SHORTCUTS.items():
        try:
            with shortcut(model.bert):
                found = _logits_and_gradients(model, trial)
            is_same = all(map(_is_near, found, expected))
        except Exception:  # Right code can fail here, since a shortcut changes shapes.
            is_same = False
        if is_same:
            taken.enter_context(shortcut(model.bert))
        else:
            warn(f"Going without {name}, since your model gives other results with it.")
    return taken


def _logits_and_gradients(model: Classifier, batch: Batch) -> tuple[Tensor, Tensor]:
    """The gradients also show a layer that has no effect yet, such as one behind a gate of 0."""
    ids, segment_ids, _ = batch
    logits = model(ids, segment_ids)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    gradients = torch.autograd.grad(logits.square().sum(), weights, materialize_grads=True)
    return logits.detach(), torch.cat([gradient.flatten() for gradient in gradients])


def _is_near(found: Tensor, expected: Tensor) -> bool:
    return bool((found - expected).norm() <= TOLERANCE * expected.norm())
