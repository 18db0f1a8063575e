"""Groups examples of like length, and turns them into tensors."""

import random
from collections.abc import Collection, Iterator, Mapping, Sequence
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
    numbers = {"": 0}
    rows = [make_row(example, numbers, config) for example in examples]
    padded = [pad_sequence(list(column), batch_first=True) for column in zip(*rows, strict=True)]
    spans = torch.tensor([example.span for example in examples])
    return Batch._make([*describe_words(numbers, word_ids), *padded, spans])


def make_row(example: Example, numbers: dict[str, int], config: Config) -> tuple[Tensor, ...]:
    """Give the paragraph, the question and the features of each. New words join `numbers`."""
    context, question = example.paragraph.tokens, example.question.tokens[: config.max_question]

    def number(tokens: Sequence[Token]) -> Tensor:
        return torch.tensor([numbers.setdefault(token.text, len(numbers)) for token in tokens])

    def describe(tokens: Sequence[Token], others: Sequence[Token], is_wanted: bool) -> Tensor:
        if config.features and is_wanted:
            return context_features(list(tokens), list(others))
        return torch.zeros(len(tokens), FEATURES * config.features)

    return (
        number(context),
        number(question),
        describe(context, question, True),
        describe(question, context, config.question_features),
    )


def describe_words(words: Collection[str], word_ids: Mapping[str, int]) -> tuple[Tensor, Tensor]:
    """Give each word's row in the table of vectors, and its first bytes."""
    rows = torch.tensor([word_ids.get(word.lower(), 0) for word in words])
    padded = np.array([word.encode(errors="replace") for word in words], dtype=f"S{WORD_BYTES}")
    return rows, torch.from_numpy(padded.view(np.uint8).reshape(-1, WORD_BYTES)).long()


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
    return batching.sorted_groups(examples, length_of, SCORING_TOKENS)
