"""Keeps examples on a GPU, which takes a step faster than Python can make the next batch."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from tqdm import tqdm

from .batches import Batch, describe_words, make_row
from .data import Example
from .settings import Config


class Ragged:
    """Rows of many lengths, laid end to end after one entry of padding."""

    def __init__(self, rows: Sequence[Tensor], device: torch.device) -> None:
        self.values = torch.cat([torch.zeros_like(rows[0][:1]), *rows]).to(device)
        self.lengths = torch.tensor([len(row) for row in rows])
        self.starts = 1 + self.lengths.cumsum(dim=0) - self.lengths

    def padded(self, chosen: Tensor) -> Tensor:
        starts, lengths = self.starts[chosen, None], self.lengths[chosen, None]
        places = torch.arange(int(lengths.max()))
        return self.values[torch.where(places < lengths, starts + places, 0)]


class Stock:
    """Makes each example's tensors once, so that a batch is a few lookups. SQuAD takes 1.2 GB."""

    def __init__(
        self,
        examples: Sequence[Example],
        word_ids: Mapping[str, int],
        config: Config,
        device: torch.device,
    ) -> None:
        self.examples = examples  # An object's id is its own only while it lives.
        self.places = {id(example): place for place, example in enumerate(examples)}
        numbers, rows = {"": 0}, []
        for example in tqdm(examples, "Moving the data", leave=False, disable=None):
            context, question, *features = make_row(example, numbers, config)
            rows.append((context, question, *(each.half() for each in features)))
        self.columns = [Ragged(column, device) for column in zip(*rows, strict=True)]
        self.words, self.spellings = (each.to(device) for each in describe_words(numbers, word_ids))
        self.spans = torch.tensor([example.span for example in examples], device=device)

    def holds(self, examples: Sequence[Example]) -> bool:
        return all(id(example) in self.places for example in examples)

    def batch(self, examples: Sequence[Example]) -> Batch:
        """Give what `make_batch` would, but for the order in which the words are numbered."""
        chosen = torch.tensor([self.places[id(example)] for example in examples])
        context, question, of_context, of_question = (each.padded(chosen) for each in self.columns)
        used = torch.cat([context.new_zeros(1), context.flatten(), question.flatten()]).unique()
        return Batch(
            self.words[used],
            self.spellings[used],
            torch.searchsorted(used, context),
            torch.searchsorted(used, question),
            of_context.float(),
            of_question.float(),
            self.spans[chosen],
        )
