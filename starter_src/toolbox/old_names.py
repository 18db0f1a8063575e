"""What scripts import from run.py, though it is no longer defined there."""

from collections.abc import Iterator

import torch
from torch import Tensor

from corpus import PDTBDataset, PDTBRelation, build_vocab, load_data
from model import MiniTransformerEncoder

from . import shortcuts
from .errors import task
from .files import write_atomically
from .relations import GET_THE_CORPUS, HERE, SPLITS, find_data, without_inserted_connective
from .settings import flag
from .shortcuts import CPU_CHUNK_ROWS
from .speed import choose_device, has_native_bfloat16, query_from_sos
from .splits import PAD_ID, Split, read_data

__all__ = [
    "CPU_CHUNK_ROWS",
    "GET_THE_CORPUS",
    "HERE",
    "PAD_ID",
    "SPLITS",
    "PDTBDataset",
    "PDTBRelation",
    "build_vocab",
    "choose_device",
    "chunks",
    "find_data",
    "flag",
    "has_native_bfloat16",
    "load_data",
    "query_from_sos",
    "read_data",
    "skip_unread_tokens",
    "task",
    "try_bfloat16",
    "without_inserted_connective",
    "write_atomically",
]  # fmt: skip


def chunks(
    split: Split, rows: Tensor, size: int, device: torch.device
) -> Iterator[tuple[Tensor, Tensor]]:
    """Yield (rows, texts) in groups of like length, without the padding that a group shares."""
    for chunk in rows[split.lengths[rows].argsort(stable=True)].split(size):
        yield chunk, split.texts[chunk, : int(split.lengths[chunk].max())].to(device)


def skip_unread_tokens(model: MiniTransformerEncoder, texts: Tensor) -> None:
    shortcuts.skip_unread_tokens(model, lambda rows: model(rows)[0][:, 0], texts)


def try_bfloat16(model: MiniTransformerEncoder, texts: Tensor) -> str:
    return shortcuts.try_bfloat16(model, lambda rows: model(rows)[0][:, 0], texts)
