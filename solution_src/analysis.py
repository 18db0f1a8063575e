"""Finished runs, and what their models make of the dev set. Test is scored once, so not here."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

import run
from toolbox.splits import Data


@dataclass(frozen=True)
class Finished:
    config: run.Config
    data: Data
    folder: Path
    record: dict[str, Any]

    def restore(self, model: nn.Module) -> None:
        """Give a model the weights of the best epoch."""
        saved = torch.load(self.folder / "best.pt", weights_only=True)["weights"]
        weights = {name: saved[name] for name, _ in model.named_parameters()}
        model.load_state_dict(weights, strict=False)

    @cached_property
    def probabilities(self) -> Tensor:
        """(N, C), for dev."""
        trainer = run.Trainer(self.config, self.data)
        self.restore(trainer.model)
        return trainer.predict(self.data.dev).softmax(dim=1)

    @property
    def predictions(self) -> Tensor:
        return self.probabilities.argmax(dim=1)

    @property
    def hits(self) -> Tensor:
        return self.predictions == self.data.dev.labels

    @torch.no_grad()
    def attention(self, row: int) -> tuple[list[str], Tensor]:
        """Give one dev example's real tokens, and its attention weights (heads, L, L)."""
        model = run.build_model(self.config, self.data, torch.device("cpu")).eval()
        self.restore(model)
        ids = self.data.dev.texts[row, : self.data.dev.lengths[row]]
        _, weights = model(ids.unsqueeze(0))
        tokens = {index: token for token, index in reversed(self.data.vocab.items())}
        return [tokens[index] for index in ids.tolist()], weights[0]


@dataclass(frozen=True)
class Runs:
    """Each list has one run for each seed. It is empty if its experiment has not been run."""

    without_positions: Sequence[Finished]
    with_positions: Sequence[Finished]
    by_heads: dict[int, list[Finished]]

    def all(self) -> list[Finished]:
        groups = (self.without_positions, self.with_positions, *self.by_heads.values())
        return list({each.config: each for group in groups for each in group}.values())


@dataclass(frozen=True)
class Gain:
    """The dev accuracy of one group of relations, as a mean over the seeds."""

    group: str
    count: int
    without_positions: float
    with_positions: float


def gains(runs: Runs, attribute: str) -> list[Gain]:
    """Group dev by "label" or by "stype". The largest group comes first."""
    groups = [getattr(each, attribute) for each in runs.with_positions[0].data.dev.relations]
    before, after = (
        torch.stack([each.hits for each in seeds]).float().mean(dim=0)
        for seeds in (runs.without_positions, runs.with_positions)
    )
    found = []
    for group in sorted(set(groups)):
        rows = [row for row, name in enumerate(groups) if name == group]
        found.append(Gain(group, len(rows), before[rows].mean().item(), after[rows].mean().item()))
    return sorted(found, key=lambda gain: -gain.count)


def confusions(seeds: Sequence[Finished]) -> Tensor:
    """Count (C, C): the row is the true sense, and the column the predicted one."""
    classes = len(seeds[0].data.senses)
    pairs = torch.cat([each.data.dev.labels * classes + each.predictions for each in seeds])
    return pairs.bincount(minlength=classes**2).reshape(classes, classes)


def short_rows(data: Data, longest: int) -> list[int]:
    """Give the rows of dev that are short enough to show, or else the shortest."""
    lengths = data.dev.lengths
    rows: list[int] = (lengths <= max(longest, int(lengths.min()))).nonzero().flatten().tolist()
    return rows
