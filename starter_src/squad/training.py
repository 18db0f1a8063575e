"""Trains a reader. A run that is stopped goes on from its checkpoint, to the same result."""

import json
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from toolbox.errors import RunError

from . import runs
from .batches import length_of, subset, training_groups
from .data import Corpus, Example
from .descent import Descent
from .engine import Engine
from .scoring import score
from .settings import Config

CHECKPOINT_SECONDS = 60


@dataclass
class Progress:
    steps: int = 0
    seconds: float = 0.0
    losses: list[float] = field(default_factory=list)  # of this epoch's steps
    curves: list[dict[str, float]] = field(default_factory=list)  # a point for each epoch


class Trainer:
    def __init__(self, config: Config, corpus: Corpus, device: str = "auto") -> None:
        self.config, self.corpus = config, corpus
        usable = [
            example
            for example in corpus.train
            if example.span[0] >= 0 and length_of(example) <= config.max_paragraph
        ]
        if not usable:
            raise RunError(f"No paragraph is within --max-paragraph {config.max_paragraph}.")
        self.examples = subset(usable, config.train_questions)
        self.dev = subset(corpus.dev, config.dev_questions)
        self.all_steps = config.epochs * math.ceil(len(self.examples) / config.batch_size)

        self.engine = Engine(config, corpus, device)
        if config.precision == "auto":
            self.engine.try_bfloat16([min(usable, key=length_of), max(usable, key=length_of)])
        self.score(self.dev[:1])  # An unwritten task should show now, not after an epoch.
        self.weights = list(self.engine.reader.parameters())
        self.average = [weight.detach().clone() for weight in self.weights if config.averaging]
        self.optimizer = Descent(self.weights, config.lr, weight_decay=config.l2)
        self.progress = Progress()

    def step(self, examples: Sequence[Example]) -> None:
        started, config, steps = time.perf_counter(), self.config, self.progress.steps
        torch.manual_seed(config.seed * self.all_steps + steps)  # So that dropout resumes too.
        if config.schedule == "decay":  # Twice the rate for the first half, then down to 0.
            share_left = 1 - steps / self.all_steps
            self.optimizer.param_groups[0]["lr"] = config.lr * min(2, 4 * share_left)

        self.engine.reader.train()
        loss = self.engine.loss(examples)
        if not self.optimizer.lower(loss):
            raise RunError(f"The gradients of step {steps + 1} are not finite. Check your masks.")
        for average, weight in zip(self.average, self.weights, strict=False):
            average.lerp_(weight.detach(), max(0.001, 9 / (10 + steps)))

        self.progress.steps += 1
        self.progress.losses.append(loss.item())
        self.progress.seconds += time.perf_counter() - started

    def score(self, examples: Sequence[Example]) -> dict[str, float]:
        return score([(each.id, each.answers) for each in examples], self.engine.answer(examples))

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Swap in the average of the weights, if one is kept."""

        def swap() -> None:
            for average, weight in zip(self.average, self.weights, strict=False):
                held = weight.detach().clone()
                weight.detach().copy_(average)  # In place: cuDNN keeps a GRU's weights together.
                average.copy_(held)

        swap()
        yield
        swap()

    def fit(self, folder: Path) -> None:
        """Train for the epochs that are left. Dev picks the one that best.pt keeps."""
        config, progress = self.config, self.progress
        for epoch in range(len(progress.curves) + 1, config.epochs + 1):
            self.engine.expect([*self.examples, *self.dev])
            groups = training_groups(self.examples, config.batch_size, f"{config.seed} {epoch}")
            done, saved_at = len(progress.losses), progress.seconds
            title = f"Epoch {epoch} of {config.epochs}"
            for group in tqdm(groups[done:], title, len(groups), False, initial=done, disable=None):
                self.step(group)
                if progress.seconds - saved_at > CHECKPOINT_SECONDS:
                    self.save(folder)
                    saved_at = progress.seconds

            with self.averaged():
                self.end_epoch(folder, sum(progress.losses) / len(groups))
            progress.losses.clear()
            self.save(folder)

    def end_epoch(self, folder: Path, loss: float) -> None:
        """Score the weights as they are, and keep them."""
        curves, weights = self.progress.curves, self.engine.reader.state_dict()
        point = {"epoch": len(curves) + 1, "loss": loss, **self.score(self.dev)}
        runs.save(folder / f"epoch-{point['epoch']}.pt", self.config, self.corpus, weights=weights)
        if all(point["f1"] > earlier["f1"] for earlier in curves):
            runs.save(folder / "best.pt", self.config, self.corpus, weights=weights)
        curves.append(point)
        line = "Epoch {epoch:>2}   loss {loss:.3f}   dev F1 {f1:.1f}   EM {exact_match:.1f}"
        print(line.format(**point), flush=True)

    def borrow(self, folder: Path, twin: Path) -> None:
        """If the run in `twin` differs only in how it picks spans, score its weights as ours."""
        epochs = [twin / f"epoch-{epoch}.pt" for epoch in range(1, self.config.epochs + 1)]
        if not all(path.is_file() for path in epochs):
            return
        state = runs.load(twin / "last.pt", self.corpus)
        decoding = {"joint_span": self.config.joint_span, "max_span": self.config.max_span}
        if Config(**state["settings"] | decoding) == self.config:
            print(f"Scoring the weights in {twin}, since training would give the same.")
            trained = Progress(**state["progress"])
            self.progress = Progress(trained.steps, trained.seconds)
            for path, point in zip(epochs, trained.curves, strict=True):
                self.engine.reader.load_state_dict(runs.load(path, self.corpus)["weights"])
                self.end_epoch(folder, point["loss"])
            self.save(folder)

    def save(self, folder: Path) -> None:
        runs.save(
            folder / "last.pt",
            self.config,
            self.corpus,
            weights=self.engine.reader.state_dict(),
            average=self.average,
            optimizer=self.optimizer.state_dict(),
            progress=asdict(self.progress),
        )

    def resume(self, folder: Path) -> None:
        state = runs.load(folder / "last.pt", self.corpus)
        self.engine.reader.load_state_dict(state["weights"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.average = [each.to(self.engine.device) for each in state["average"]]
        self.progress = Progress(**state["progress"])
        print(f"Found {self.progress.steps:,} of {self.all_steps:,} steps done in {folder}.")


def train(
    rung: str, config: Config, corpus: Corpus, folder: Path, device: str, twin: Path | None = None
) -> dict[str, Any]:
    """Train in `folder`, from where any run there has got to, and give its record.

    `twin` is a finished run of the same code, which may have done this training already.
    """
    trainer = Trainer(config, corpus, device)
    print(
        f"{rung}: {len(trainer.examples):,} of {len(corpus.train):,} questions, with the vectors "
        f"{trainer.engine.vectors.name}, on {trainer.engine.hardware}"
    )
    folder.mkdir(parents=True, exist_ok=True)
    if (folder / "last.pt").exists():
        trainer.resume(folder)
    elif twin:
        trainer.borrow(folder, twin)
    trainer.fit(folder)
    record = {
        "version": runs.VERSION,
        "rung": rung,
        "settings": asdict(config),
        "training_file": corpus.manifest["splits"]["train"],
        "sample": corpus.is_sample,
        "questions": {"train": len(trainer.examples), "dev": len(trainer.dev)},
        "vectors": trainer.engine.vectors.name,
        "hardware": trainer.engine.hardware,
        "parameters": sum(weight.numel() for weight in trainer.weights),
        "seconds": trainer.progress.seconds,
        "best": max(trainer.progress.curves, key=lambda point: point["f1"]),
        "curves": trainer.progress.curves,
    }
    (folder / "record.json").write_text(json.dumps(record, indent=2), encoding="utf-8")
    return record
