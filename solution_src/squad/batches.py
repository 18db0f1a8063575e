"""Groups examples of like length, and turns them into tensors."""

import random
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from toolbox import batching

from .corpus import FEATURES, Token, context_features
from .data import Example
from .settings import Config

WORD_BYTES = 16
POOL_BATCHES = batching.POOL_BATCHES
SCORING_TOKENS = 16_000


class Batch(NamedTuple):
    """A batch holds U distinct words, each embedded once. Word 0 is the padding."""

    words: Tensor  # (U,), rows of the table of vectors
    spellings: Tensor  # (U, WORD_BYTES)
    context: Tensor  # (B, M), numbers of words
    question: Tensor  # (B, N)
    context_features: Tensor  # (B, M, 40), or no columns without features
    question_features: Tensor  # (B, N, 40), likewise
    spans: Tensor  # (B, 2)

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(tensor.to(device) for tensor in self))


def make_batch(examples: Sequence[Example], word_ids: Mapping[str, int], config: Config) -> Batch:
    paragraphs = [example.paragraph.tokens for example in examples]
    questions = [example.question.tokens[: config.max_question] for example in examples]
    numbers = {"": 0}

    def number(rows: Sequence[Sequence[Token]]) -> Tensor:
        numbered = [[numbers.setdefault(token.text, len(numbers)) for token in row] for row in rows]
        return pad_sequence([torch.tensor(row) for row in numbered], batch_first=True)

    def describe(rows: Sequence[Sequence[Token]], others: Sequence[Sequence[Token]]) -> Tensor:
        pairs = zip(map(list, rows), map(list, others), strict=True)
        return pad_sequence([context_features(*pair) for pair in pairs], batch_first=True)

    context, question = number(paragraphs), number(questions)
    columns = FEATURES if config.features else 0
    of_context, of_question = (torch.zeros(*each.shape, columns) for each in (context, question))
    if config.features:
        of_context = describe(paragraphs, questions)
        of_question = describe(questions, paragraphs) if config.question_features else of_question

    words = torch.tensor([word_ids.get(word.lower(), 0) for word in numbers])
    padded = np.array([word.encode(errors="replace") for word in numbers], dtype=f"S{WORD_BYTES}")
    spellings = torch.from_numpy(padded.view(np.uint8).reshape(-1, WORD_BYTES)).long()
    spans = torch.tensor([example.span for example in examples])
    return Batch(words, spellings, context, question, of_context, of_question, spans)


def length_of(example: Example) -> int:
    return len(example.paragraph.tokens)


def subset(examples: Sequence[Example], size: int) -> list[Example]:
    """Give the same random few to every run, or all for a size of 0."""
    return random.Random(0).sample(examples, size) if 0 < size < len(examples) else list(examples)


def training_groups(examples: Sequence[Example], size: int, seed: str) -> list[list[Example]]:
    """Shuffle into batches whose paragraphs are of like length, so that little is padding."""
    return batching.shuffled_groups(examples, length_of, size, seed)


def scoring_groups(examples: Sequence[Example]) -> Iterator[list[Example]]:
    """Every example, in batches that hold fewer of them as the paragraphs get longer."""
    left = sorted(examples, key=length_of)
    while left:
        size = max(1, SCORING_TOKENS // length_of(left[-1]))
        yield left[-size:]
        del left[-size:]
