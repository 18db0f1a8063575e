"""Encodes a corpus with your `PDTBDataset`, once, so that no epoch pays for it again."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import torch
from torch import Tensor

from corpus import PDTBDataset, PDTBRelation, build_vocab

from .errors import task
from .relations import Relations, baselines, open_relations, read_relations

PAD_ID = 0


class DataSettings(Protocol):
    """The part of run.py's `Config` that shapes the data."""

    @property
    def sense_level(self) -> int: ...
    @property
    def implicit_connectives(self) -> bool: ...
    @property
    def min_freq(self) -> int: ...
    @property
    def max_len(self) -> int: ...


@dataclass(frozen=True)
class Split:
    """N relations, and their tensors."""

    relations: Sequence[PDTBRelation]
    labels: Tensor  # (N,)
    texts: Tensor  # (N, max_len)
    lengths: Tensor  # (N,), up to the last real token


@dataclass(frozen=True)
class Data:
    train: Split
    dev: Split
    test: Split
    vocab: dict[str, int]
    senses: list[str]  # in the order of their ids
    source: dict[str, Any]  # what the run record says about the corpus


def lengths_of(texts: Tensor) -> Tensor:
    """Count each row's ids up to its last real one."""
    places = torch.arange(1, texts.shape[1] + 1, device=texts.device)
    return ((texts != PAD_ID) * places).amax(dim=1)


def encode_split(
    relations: Sequence[PDTBRelation], vocab: dict[str, int], senses: Sequence[str], max_len: int
) -> Split:
    label_to_index = {sense: index for index, sense in enumerate(senses)}
    with task("dataset"):
        dataset = PDTBDataset(relations, vocab, max_len, label_to_index)
        items = [dataset[index] for index in range(len(dataset))]
    labels = torch.stack([label for label, _ in items])
    texts = torch.stack([text for _, text in items])
    return Split(relations, labels, texts, lengths_of(texts))


def encode_corpus(corpus: Relations, config: DataSettings) -> Data:
    """Only train adds words to the vocabulary."""
    train_texts = [tokens for relation in corpus.train for tokens in relation.features]
    vocab = build_vocab(train_texts, config.min_freq)
    train, dev, test = (
        encode_split(relations, vocab, corpus.senses, config.max_len)
        for relations in (corpus.train, corpus.dev, corpus.test)
    )
    return Data(train, dev, test, vocab, corpus.senses, corpus.source)


def read_data(folder: Path, config: DataSettings) -> Data:
    corpus = read_relations(folder, config.sense_level, config.implicit_connectives)
    return encode_corpus(corpus, config)


def open_data(folder: Path | None, config: DataSettings) -> Data:
    """Read the corpus that was asked for, or else the one that is found, and say which it is."""
    corpus = open_relations(folder, config.sense_level, config.implicit_connectives)
    return encode_corpus(corpus, config)


def score_baselines(data: Data) -> dict[str, dict[str, float]]:
    return baselines(data.train.relations, data.dev.relations, data.test.relations)
