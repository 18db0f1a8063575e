"""Fine-tunes a published model on discourse relations: the loop around your `training_step`."""

import math
import time
from collections.abc import Sequence
from dataclasses import asdict
from operator import attrgetter
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.optim.lr_scheduler import LambdaLR
from tqdm import tqdm

from corpus import PDTBRelation
from toolbox.batching import shuffled_groups
from toolbox.errors import RunError
from toolbox.relations import Relations, baselines
from toolbox.speed import on_best_device, try_bfloat16

from .heads import Classifier
from .padding import padded
from .published import Published
from .settings import Config
from .shortcuts import take_shortcuts
from .tuning import Batch, rate_share, training_step

RECORD_VERSION = 1
length_of = attrgetter("length")


class Item(NamedTuple):
    ids: list[int]
    segment_ids: list[int]
    label: int

    @property
    def length(self) -> int:
        return len(self.ids)


def make_batch(items: Sequence[Item], device: torch.device) -> Batch:
    ids, segment_ids, labels = zip(*items, strict=True)
    on_device = torch.tensor(labels, device=device)
    return Batch(padded(ids, device), padded(segment_ids, device), on_device)


class Trainer:
    """A model, its optimiser and its schedule."""

    def __init__(self, config: Config, corpus: Relations) -> None:
        self.config, self.senses = config, corpus.senses
        published = Published(config.model)
        if config.max_len > (most := published.architecture.max_positions):
            raise RunError(f"--max-len must be at most {most} for this model.")
        self.tokenizer = published.tokenizer()
        self.tokenizer.enable_truncation(config.max_len)  # It trims the longer text first.
        self.train, self.dev, self.test = map(self.encode, (corpus.train, corpus.dev, corpus.test))

        torch.manual_seed(config.seed)
        bert = published.bert(config.dropout, config.random_weights)
        # Most words are too rare in this corpus to be worth their share of the optimiser's time.
        bert.embeddings.words.requires_grad_(config.train_words or config.random_weights)
        self.model = Classifier(bert, len(self.senses), config.dropout)

        # Rows of unlike length, so that a trial exercises the mask.
        trial = [min(self.train, key=length_of), max(self.train, key=length_of)]
        self.device, _ = on_best_device(config.device, lambda each: self._loss_on(each, trial))
        self.shortcuts = take_shortcuts(self.model, make_batch(trial, self.device))
        if config.precision == "auto":
            precision = try_bfloat16(self.model, lambda: self._loss_on(self.device, trial))
            self.model.precision = precision

        weights = [weight for weight in self.model.parameters() if weight.requires_grad]
        fused = torch.__version__ >= "2.5"  # One pass over the weights. Older versions lack it.
        self.optimizer = torch.optim.AdamW(weights, config.lr, fused=fused)
        total = config.epochs * math.ceil(len(self.train) / config.batch_size)
        warmup = int(config.warmup * total)
        self.schedule = LambdaLR(self.optimizer, lambda step: rate_share(step, warmup, total))

    def encode(self, relations: Sequence[PDTBRelation]) -> list[Item]:
        """Spell each relation as [CLS] Arg1 [SEP] Connective | Arg2 [SEP]."""
        pairs = [(each.arg1, f"{each.connective} | {each.arg2}") for each in relations]
        return [
            Item(tokens.ids, tokens.type_ids, self.senses.index(relation.label))
            for relation, tokens in zip(relations, self.tokenizer.encode_batch(pairs), strict=True)
        ]

    def _loss_on(self, device: torch.device, items: Sequence[Item]) -> Tensor:
        ids, segment_ids, labels = make_batch(items, device)
        return cross_entropy(self.model.to(device)(ids, segment_ids), labels)

    def step(self, items: Sequence[Item]) -> float:
        batch, most = make_batch(items, self.device), self.config.max_norm
        loss = training_step(self.model, batch, self.optimizer, self.schedule, most)
        if loss is None or not math.isfinite(loss):
            raise RunError(f"Your training_step gave the loss {loss}. Run `pytest`; check --lr.")
        return float(loss)

    def train_epoch(self, epoch: int) -> float:
        """Train on batches of like length, so that little is padding. Give the mean loss."""
        config = self.config
        groups = shuffled_groups(self.train, length_of, config.batch_size, f"{config.seed} {epoch}")
        self.model.train()
        progress = tqdm(groups, f"Epoch {epoch}", leave=False, disable=None)
        return sum(self.step(group) * len(group) for group in progress) / len(self.train)

    @torch.no_grad()
    def score(self, items: Sequence[Item]) -> tuple[dict[str, float], list[str]]:
        """Give the loss and the accuracy, and the sense that is predicted for each item."""
        self.model.eval()
        logits = torch.empty(len(items), len(self.senses))
        by_length = torch.tensor([item.length for item in items]).argsort(stable=True)
        for rows in tqdm(by_length.split(32), "Scoring", leave=False, disable=None):
            batch = make_batch([items[row] for row in rows], self.device)
            logits[rows] = self.model(batch.ids, batch.segment_ids).cpu()
        labels, predicted = torch.tensor([item.label for item in items]), logits.argmax(dim=1)
        accuracy = int((predicted == labels).sum()) / len(items)
        scores = {"loss": cross_entropy(logits, labels).item(), "accuracy": accuracy}
        return scores, [self.senses[label] for label in predicted]

    def fit(self) -> tuple[list[dict[str, float]], dict[str, float]]:
        """Train, then restore the weights that did best on dev. Give the curves and that point."""
        curves = []
        best = {"dev_accuracy": -math.inf}
        for epoch in range(1, self.config.epochs + 1):
            started = time.perf_counter()
            point = {"epoch": epoch, "train_loss": self.train_epoch(epoch)}
            point |= {f"dev_{name}": value for name, value in self.score(self.dev)[0].items()}
            curves.append(point | {"seconds": time.perf_counter() - started})
            print(
                f"Epoch {epoch:>3}   train loss {point['train_loss']:.4f}   "
                f"dev loss {point['dev_loss']:.4f}   dev accuracy {point['dev_accuracy']:.1%}",
                flush=True,
            )
            if point["dev_accuracy"] > best["dev_accuracy"]:
                best = point
                weights = {name: p.detach().clone() for name, p in self.model.named_parameters()}
        self.model.load_state_dict(weights, strict=False)
        return curves, best


def fine_tune(config: Config, corpus: Relations) -> tuple[dict[str, Any], list[str]]:
    """Train, and score test once. Give the run record, and the predictions for test."""
    trainer = Trainer(config, corpus)
    model = trainer.model
    parameters = sum(weight.numel() for weight in model.parameters())
    print(f"Model: {parameters:,} parameters, on {trainer.device} in {model.precision}")
    curves, best = trainer.fit()
    test, predictions = trainer.score(trainer.test)
    record = {
        "version": RECORD_VERSION,
        "settings": asdict(config),
        "data": corpus.source,
        "device": trainer.device.type,
        "precision": model.precision,
        "torch": torch.__version__,
        "parameters": parameters,
        "seconds": sum(point["seconds"] for point in curves),
        "best_epoch": best["epoch"],
        "dev": {"loss": best["dev_loss"], "accuracy": best["dev_accuracy"]},
        "test": test,
        "baselines": baselines(corpus.train, corpus.dev, corpus.test),
        "curves": curves,
    }
    return record, predictions
