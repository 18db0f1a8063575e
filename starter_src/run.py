"""Train the encoder to classify discourse relations. This file is given, and you may change it.

Try `python run.py`, then `--no-positions` or `--heads 4`. `--help` lists every setting.
"""

import argparse
import math
import sys
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from tqdm import tqdm

# isort: split
from model import MiniTransformerEncoder
from toolbox import shortcuts, speed
from toolbox.building import NoPositions, seed_everything, try_tasks
from toolbox.errors import RunError, plain_errors
from toolbox.records import RECORD_VERSION, code_digest, default_out, predictions_of, save_run
from toolbox.relations import print_scores
from toolbox.settings import add_flags, check_limits, setting, settings_in
from toolbox.splits import Data, Split, open_data, score_baselines

# Each gives the share of the learning rate to use, from the share of the epochs that are done.
SCHEDULES: dict[str, Callable[[float], float]] = {
    "cosine": lambda done: (1 + math.cos(math.pi * done)) / 2,
    "constant": lambda done: 1.0,
    "linear": lambda done: 1 - done,
    "warmup": lambda done: min(0.1 + 4.5 * done, 1.25 * (1 - done)),
}


@dataclass(frozen=True)
class Config:
    """The settings of a run. Each field becomes a flag, and is saved in the run record."""

    sense_level: int = setting(2, "levels of the sense to keep in the label", low=1, high=3)
    max_len: int = setting(60, "tokens in an input, its four markers included", low=5)
    min_freq: int = setting(1, "a word seen less often in train becomes <UNK>", low=1)
    implicit_connectives: bool = setting(True, "keep the connectives that annotators inserted")

    hidden_size: int = setting(256, "width of the encoder", low=2)
    heads: int = setting(2, "number of attention heads", low=1)
    positions: bool = setting(True, "add positional embeddings")

    epochs: int = setting(25, "passes over the training data", low=1)
    batch_size: int = setting(128, "relations in each step", low=1)
    lr: float = setting(1e-4, "Adam's learning rate at the start", above=0, below=math.inf)
    schedule: str = setting("cosine", "how the rate changes", *SCHEDULES)
    seed: int = setting(0, "seed of the weights and the batches", low=0, high=2**32 - 1)

    device: str = setting("auto", "where to train", *speed.DEVICES)
    precision: str = setting("auto", "auto is bfloat16 where that is faster", *speed.PRECISIONS)

    def __post_init__(self) -> None:
        check_limits(self)
        if self.hidden_size % 2:
            raise RunError(f"--hidden-size must be even, not {self.hidden_size}.")
        if self.hidden_size % self.heads:
            raise RunError(f"--heads {self.heads} must divide --hidden-size {self.hidden_size}.")


def classify(model: nn.Module, texts: Tensor, precision: str = "float32") -> Tensor:
    """Give the logits (B, C) of position 0, the [SOS] token."""
    with speed.in_precision(precision, texts.device):
        logits: Tensor = model(texts)[0]  # (B, L, C)
    return logits[:, 0].float()


class Trainer:
    """A model and its optimiser."""

    def __init__(self, config: Config, data: Data) -> None:
        self.config, self.data = config, data
        build = partial(build_model, config, data)
        self.device, self.model = speed.on_best_device(config.device, build)
        fused = torch.__version__ >= "2.5"  # One pass over the weights. Older versions lack it.
        self.optimizer = torch.optim.Adam(self.model.parameters(), lr=config.lr, fused=fused)
        # With a generator of its own, every model of one seed sees the same batches.
        self.shuffler = torch.Generator().manual_seed(config.seed)
        self.chunk_rows, self.precision = shortcuts.take(self.model, classify, data, config)
        self.dev_logits: dict[float, Tensor] = {}  # by epoch

    def step(self, rows: Tensor) -> Tensor:
        """Learn from one batch: these rows of train."""
        logits = self.logits(self.data.train.texts[rows])  # (B, C)
        loss = cross_entropy(logits, self.data.train.labels[rows].to(self.device))
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss.detach()

    def logits(self, texts: Tensor) -> Tensor:
        """The same as `classify` on the whole batch, with less time spent on padding."""
        classify_chunk = partial(classify, self.model, precision=self.precision)
        return shortcuts.in_chunks(classify_chunk, texts.to(self.device), self.chunk_rows)

    @torch.no_grad()
    def predict(self, split: Split) -> Tensor:
        """Give the logits (N, C) of a whole split."""
        self.model.eval()
        batches = split.texts.split(self.config.batch_size)
        return torch.cat([self.logits(texts) for texts in batches]).cpu()

    def run_epoch(self, epoch: int) -> dict[str, float]:
        """Train for one epoch, counted from 1, then score dev. Give a point of the curves."""
        started, config = time.perf_counter(), self.config
        lr = config.lr * SCHEDULES[config.schedule]((epoch - 1) / config.epochs)
        self.optimizer.param_groups[0]["lr"] = lr

        self.model.train()
        order = torch.randperm(len(self.data.train.labels), generator=self.shuffler)
        batches = tqdm(order.split(config.batch_size), f"Epoch {epoch}", leave=False, disable=None)
        train_loss = float(sum(self.step(rows) * len(rows) for rows in batches)) / len(order)

        self.dev_logits[epoch] = self.predict(self.data.dev)
        dev = score(self.dev_logits[epoch], self.data.dev.labels)
        if not math.isfinite(train_loss + dev["loss"]):
            raise RunError(f"The loss is not finite in epoch {epoch}. Check your mask, and --lr.")
        return {
            "epoch": epoch,
            "lr": lr,
            "train_loss": train_loss,
            "dev_loss": dev["loss"],
            "dev_accuracy": dev["accuracy"],
            "seconds": time.perf_counter() - started,
        }

    def fit(self) -> tuple[list[dict[str, float]], dict[str, float]]:
        """Train, then restore the weights that did best on dev. Give the curves and that point."""
        curves, best = [], {"dev_accuracy": -math.inf}
        for epoch in tqdm(range(1, self.config.epochs + 1), "Training", leave=False, disable=None):
            point = self.run_epoch(epoch)
            curves.append(point)
            tqdm.write(
                f"Epoch {epoch:>3}   train loss {point['train_loss']:.4f}   "
                f"dev loss {point['dev_loss']:.4f}   dev accuracy {point['dev_accuracy']:.1%}"
            )
            if point["dev_accuracy"] > best["dev_accuracy"]:
                best = point
                # Parameters only: a model's own caches may have changed size by the end.
                weights = {name: p.detach().clone() for name, p in self.model.named_parameters()}
        self.model.load_state_dict(weights, strict=False)
        return curves, best


def build_model(config: Config, data: Data, device: torch.device) -> MiniTransformerEncoder:
    seed_everything(config.seed)
    num_vocab = max(data.vocab.values()) + 1  # not len(): a marker has two spellings and one id
    sizes = num_vocab, len(data.senses), config.hidden_size, config.heads
    model = MiniTransformerEncoder(*sizes, device)
    if not config.positions:
        model.pos_emb = NoPositions(config.hidden_size, device)
    try_tasks(model.to(device), config.hidden_size, data.train.texts[:1].to(device))
    return model


def score(logits: Tensor, labels: Tensor) -> dict[str, float]:
    correct = int((logits.argmax(dim=1) == labels).sum())
    return {"loss": cross_entropy(logits, labels).item(), "accuracy": correct / len(labels)}


def run(config: Config, data: Data, out: Path, **extra: Any) -> dict[str, Any]:
    """Train, score test once, and save the weights and the run record in `out`, with `extra`."""
    trainer = Trainer(config, data)
    out.mkdir(parents=True, exist_ok=True)  # A bad path should fail now, not after training.
    parameters = sum(weight.numel() for weight in trainer.model.parameters())
    print(f"Model: {parameters:,} parameters, on {trainer.device} in {trainer.precision}")
    curves, best = trainer.fit()
    test_logits = trainer.predict(data.test)
    record = {
        "version": RECORD_VERSION,
        "id": uuid.uuid4().hex,
        "settings": asdict(config),
        "data": data.source,
        "device": trainer.device.type,
        "precision": trainer.precision,
        "torch": torch.__version__,
        "parameters": parameters,
        "seconds": sum(point["seconds"] for point in curves),
        "best_epoch": best["epoch"],
        "dev": {"loss": best["dev_loss"], "accuracy": best["dev_accuracy"]},
        "test": score(test_logits, data.test.labels),
        "baselines": score_baselines(data),
        "curves": curves,
        "predictions": predictions_of(data, trainer.dev_logits[best["epoch"]], test_logits),
        **extra,
    }
    save_run(out, record, trainer.model, data)
    return record


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description="Train the encoder on discourse relations.")
    parser.add_argument("--data", type=Path, help="corpus folder (default: data/pdtb or sample)")
    parser.add_argument("--out", type=Path, help="folder for the results")
    add_flags(parser, Config)
    return parser


@plain_errors(if_stopped="Interrupted before the run was saved.")
def main(argv: Sequence[str] | None = None) -> None:
    args = make_parser().parse_args(argv)
    config = Config(**settings_in(args, Config))
    data = open_data(args.data, config)
    out = args.out or default_out(config, data)
    print_scores(run(config, data, out, code=code_digest()))
    print(f"Saved best.pt and record.json in {out}")


if __name__ == "__main__":
    sys.exit(main())
