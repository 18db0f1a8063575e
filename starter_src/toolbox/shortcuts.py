"""Makes run.py several times as fast, without changing what is learned.

You may change your model in any way, so each shortcut is first tried on it. One that would change
its logits is left out.
"""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from model import MiniTransformerEncoder

from . import speed
from .splits import PAD_ID, Data, lengths_of

CPU_CHUNK_ROWS = 32  # Fewer rows hold less padding, and more rows cost fewer calls.
Classify = Callable[[Tensor], Tensor]  # from texts (B, L) to logits (B, C)


def take(
    model: MiniTransformerEncoder,
    classifier: Callable[[nn.Module, Tensor], Tensor],
    data: Data,
    config: Any,
) -> tuple[int | None, str]:
    """Set up what suits this model. Give the `chunk_rows` for `in_chunks`, and the precision."""
    classify = partial(classifier, model)
    trial = data.train.texts[:3].clone().to(model.embedding.weight.device)
    trial[0, trial.shape[1] // 2 :] = PAD_ID  # A trial must exercise the mask.

    skip_unread_tokens(model, classify, trial)
    chunk_rows = min(CPU_CHUNK_ROWS, config.batch_size) if trial.is_cpu else config.batch_size
    if not _can_run_in_chunks(model, classify, trial):
        speed.warn("Running whole batches, which is slower, since this model needs them whole.")
        chunk_rows = None
    if trial.is_cpu:
        _reuse_gradient_table(model.embedding)
    may_round = config.precision == "auto" and speed.has_native_bfloat16(trial.device)
    return chunk_rows, try_bfloat16(model, classify, trial) if may_round else "float32"


def in_chunks(classify: Classify, texts: Tensor, chunk_rows: int | None) -> Tensor:
    """Give `classify(texts)`, from groups of like length without the padding that they share."""
    if chunk_rows is None:
        return classify(texts)
    lengths, by_length = lengths_of(texts).sort(stable=True)
    chunks = zip(texts[by_length].split(chunk_rows), lengths.split(chunk_rows), strict=True)
    logits = torch.cat([classify(rows[:, : int(sizes[-1])].contiguous()) for rows, sizes in chunks])
    return logits[by_length.argsort()]


def try_bfloat16(model: MiniTransformerEncoder, classify: Classify, trial: Tensor) -> str:
    # bfloat16 keeps under three digits, too few for a phase, so positions stay in float32.
    in_float32 = torch.autocast(trial.device.type, enabled=False)
    model.pos_emb.forward = in_float32(model.pos_emb.forward)
    return speed.try_bfloat16(model, lambda: classify(trial).sum())


def skip_unread_tokens(model: MiniTransformerEncoder, classify: Classify, trial: Tensor) -> None:
    """Only [SOS] is classified, so other tokens are needed as keys and values, and no further."""
    with _as_if_trained(model):
        expected = classify(trial)
        cut = model.multihead_attn_block.register_forward_pre_hook(
            speed.query_from_sos, with_kwargs=True
        )
        if not _gives(expected, lambda: classify(trial)):
            speed.warn("Running every token, which is slower, since this model needs them all.")
            cut.remove()


def _can_run_in_chunks(model: MiniTransformerEncoder, classify: Classify, trial: Tensor) -> bool:
    # A batch norm mixes rows only in training, where dropout would spoil a trial.
    if any(isinstance(module, nn.modules.batchnorm._BatchNorm) for module in model.modules()):
        return False
    with _as_if_trained(model):
        return _gives(classify(trial), lambda: in_chunks(classify, trial, 1))


def _reuse_gradient_table(embedding: nn.Embedding) -> None:
    """Add a batch's few rows to one lasting gradient, not each chunk's to a fresh table."""
    table = torch.zeros_like(embedding.weight)

    def to_table(weight: Tensor) -> None:
        if weight.grad is not None and weight.grad.is_sparse:
            weight.grad = table.zero_().add_(weight.grad)

    if embedding.weight.requires_grad and not getattr(embedding, "sparse", True):
        embedding.sparse = True
        embedding.weight.register_post_accumulate_grad_hook(to_table)


@contextmanager
def _as_if_trained(model: MiniTransformerEncoder) -> Iterator[None]:
    """Nudge every weight for a while: a layer whose gate starts at zero would not show."""
    nudges, untrained = torch.Generator().manual_seed(0), copy.deepcopy(list(model.parameters()))
    model.eval()
    # Untrained embeddings are too small to show a difference.
    with torch.no_grad(), model.embedding.register_forward_hook(lambda _, __, words: 1000 * words):
        for weight in model.parameters():
            if weight is not model.embedding.weight:
                weight.add_(0.05 * torch.randn(weight.shape, generator=nudges).to(weight.device))
        yield
        for weight, before in zip(model.parameters(), untrained, strict=True):
            weight.copy_(before)


def _gives(expected: Tensor, compute: Callable[[], Tensor]) -> bool:
    try:
        torch.testing.assert_close(compute(), expected, atol=1e-4, rtol=1e-4)
    except Exception:  # Right code can fail here, such as code that needs equal lengths.
        return False
    return True
