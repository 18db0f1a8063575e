"""Train the encoder to classify discourse relations. This file is given, and you may change it.

Try `python run.py`, then `--no-positions` or `--heads 4`. `--help` lists every setting.
"""

import argparse
import copy
import hashlib
import io
import json
import math
import random
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from tqdm import tqdm

# isort: split
# BEGIN STAFF
from bonus import ACTIVATIONS, ResidualEncoder

# END STAFF
from corpus import PDTBDataset, PDTBRelation, build_vocab, load_data
from model import MiniTransformerEncoder

HERE = Path(__file__).resolve().parent
SPLITS = ("train", "dev", "test")
RECORD_VERSION = 1
PAD_ID = 0
GET_THE_CORPUS = "run `python get_data.py gdtb` (staff: `pa4 data gdtb`)"
CPU_CHUNK_ROWS = 32  # Fewer rows hold less padding, and more rows cost fewer calls.
# Each gives the share of the learning rate to use, from the share of the epochs that are done.
SCHEDULES: dict[str, Callable[[float], float]] = {
    "cosine": lambda done: (1 + math.cos(math.pi * done)) / 2,
    "constant": lambda done: 1.0,
    "linear": lambda done: 1 - done,
    "warmup": lambda done: min(0.1 + 4.5 * done, 1.25 * (1 - done)),
}


class RunError(Exception):
    """A problem that its message explains in full, so it needs no traceback."""


def setting(default: Any, about: str, **rules: Any) -> Any:
    """Declare a field of `Config`. Its rules are `low`, `high` and `choices`."""
    return field(default=default, metadata={"about": about, **rules})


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
    # BEGIN STAFF
    residuals: str = setting("none", "and where their norm goes", choices=("none", "pre", "post"))
    activation: str = setting("elu", "in the feed-forward block", choices=tuple(ACTIVATIONS))
    # END STAFF

    epochs: int = setting(25, "passes over the training data", low=1)
    batch_size: int = setting(128, "relations in each step", low=1)
    lr: float = setting(1e-4, "Adam's learning rate at the start")
    schedule: str = setting("cosine", "how the rate changes", choices=tuple(SCHEDULES))
    seed: int = setting(0, "seed of the weights and the batches", low=0, high=2**32 - 1)

    device: str = setting("auto", "where to train", choices=("auto", "cpu", "cuda", "mps"))
    precision: str = setting("auto", "auto is bfloat16 where faster", choices=("auto", "float32"))

    def __post_init__(self) -> None:
        for option in fields(self):
            name, value, rules = flag(option.name), getattr(self, option.name), option.metadata
            if "low" in rules and value < rules["low"]:
                raise RunError(f"{name} must be at least {rules['low']}, not {value}.")
            if "high" in rules and value > rules["high"]:
                raise RunError(f"{name} must be at most {rules['high']}, not {value}.")
        if not 0 < self.lr < math.inf:
            raise RunError(f"--lr must be a positive number, not {self.lr}.")
        if self.hidden_size % 2:
            raise RunError(f"--hidden-size must be even, not {self.hidden_size}.")
        if self.hidden_size % self.heads:
            raise RunError(f"--heads {self.heads} must divide --hidden-size {self.hidden_size}.")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@contextmanager
def task(name: str) -> Iterator[None]:
    """Turn the error of an unwritten task into advice."""
    try:
        yield
    except NotImplementedError as error:
        detail = str(error) or f"Task {name} is not started."
        raise RunError(f"{detail}\nDo task {name} first, then run this again.") from None


@dataclass(frozen=True)
class Split:
    """N relations, encoded once so that no epoch pays for it again."""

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


def find_data() -> Path:
    """Find the prepared corpus beside this file or above it, or else the sample."""
    for name in ("pdtb", "sample"):
        for root in (HERE, HERE.parent):
            if any((root / "data" / name).glob("*.json")):
                return root / "data" / name
    raise RunError(f"Found no data/pdtb or data/sample. Pass --data, or {GET_THE_CORPUS}.")


def without_inserted_connective(relation: PDTBRelation) -> PDTBRelation:
    """An implicit relation's connective is not in the text: an annotator chose it for the sense."""
    if relation.stype.lower() != "implicit":
        return relation
    return PDTBRelation(relation.arg1, relation.arg2, "", relation.label, relation.stype)


def read_data(folder: Path, config: Config) -> Data:
    """Read and encode the three splits. Only train adds words to the vocabulary."""
    paths = [folder / f"{name}.json" for name in SPLITS]
    if not folder.is_dir():
        raise RunError(f"--data must be a folder, and there is none at {folder}.")
    try:
        splits = load_data(str(folder), config.sense_level)
    except (OSError, ValueError) as error:
        raise RunError(f"Cannot read the corpus: {error}") from None
    if not config.implicit_connectives:
        for relations in splits:
            relations[:] = map(without_inserted_connective, relations)

    digest = hashlib.sha256()
    for path, relations in zip(paths, splits, strict=True):
        if not relations:
            raise RunError(f"{path} holds no relations.")
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    name = folder.resolve().name
    sizes = dict(zip(SPLITS, map(len, splits), strict=True))
    source = {"name": name, "sample": name == "sample", "sha256": digest.hexdigest(), **sizes}

    train_texts = [tokens for relation in splits[0] for tokens in relation.features]
    vocab = build_vocab(train_texts, config.min_freq)
    # Every split names senses, so that one which train lacks is a wrong answer and not a crash.
    senses = sorted({relation.label for relations in splits for relation in relations})
    label_to_index = {sense: index for index, sense in enumerate(senses)}

    def encode_split(relations: Sequence[PDTBRelation]) -> Split:
        with task("dataset"):
            dataset = PDTBDataset(relations, vocab, config.max_len, label_to_index)
            items = [dataset[index] for index in range(len(dataset))]
        labels = torch.stack([label for label, _ in items])
        texts = torch.stack([text for _, text in items])
        real_places = (texts != PAD_ID) * torch.arange(1, texts.shape[1] + 1)
        return Split(relations, labels, texts, lengths=real_places.amax(dim=1))

    train, dev, test = map(encode_split, splits)
    return Data(train, dev, test, vocab, senses, source)


def open_data(folder: Path | None, config: Config) -> Data:
    """Read the corpus that was asked for, or else the one that is found, and say which it is."""
    folder = folder or find_data()
    data = read_data(folder, config)
    print(f"Data: {folder}, {len(data.train.labels):,} to train on, {len(data.senses)} senses")
    if data.source["sample"]:
        print("This is the small, model-written sample: its scores do not belong in a report.")
        print(f"To get the real corpus, {GET_THE_CORPUS}.")
    return data


def chunks(
    split: Split, rows: Tensor, size: int, device: torch.device
) -> Iterator[tuple[Tensor, Tensor]]:
    """Yield (rows, texts) in groups of like length, without the padding that a group shares."""
    by_length = rows[split.lengths[rows].argsort(stable=True)]
    for chunk in by_length.split(size):
        longest = int(split.lengths[chunk].max())
        yield chunk, split.texts[chunk, :longest].to(device)


def score_baselines(data: Data) -> dict[str, dict[str, float]]:
    """Score two guesses from train: its commonest sense, and that of each connective."""
    majority = Counter(relation.label for relation in data.train.relations).most_common(1)[0][0]
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for relation in data.train.relations:
        counts[relation.connective.lower()][relation.label] += 1
    lookup = {connective: senses.most_common(1)[0][0] for connective, senses in counts.items()}

    def accuracy(split: Split, table: dict[str, str]) -> float:
        hits = [table.get(r.connective.lower(), majority) == r.label for r in split.relations]
        return sum(hits) / len(hits)

    return {
        name: {"dev": accuracy(data.dev, table), "test": accuracy(data.test, table)}
        for name, table in (("majority", {}), ("connective", lookup))
    }


class NoPositions(nn.Module):
    """Stands in for `pos_emb`, and gives every position a vector of zeros."""

    def __init__(self, hidden_size: int, device: torch.device) -> None:
        super().__init__()
        self.dim = hidden_size
        self.device = device

    def forward(self, x: Tensor) -> Tensor:
        return torch.zeros(*x.shape, self.dim, device=self.device)


def choose_device(wanted: str) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    available = [name for name in present if present[name]] + ["cpu"]
    if wanted not in ("auto", *available):
        raise RunError(f"--device {wanted} is not available here. Use {' or '.join(available)}.")
    return torch.device(available[0] if wanted == "auto" else wanted)


def build_model(config: Config, data: Data, device: torch.device) -> MiniTransformerEncoder:
    """Make a seeded model, and try its parts in the order in which they are best written."""
    random.seed(config.seed)
    np.random.seed(config.seed)
    torch.manual_seed(config.seed)
    num_vocab = max(data.vocab.values()) + 1  # not len(): a marker has two spellings and one id
    width = config.hidden_size
    model = MiniTransformerEncoder(num_vocab, len(data.senses), width, config.heads, device)
    # BEGIN STAFF
    if config.residuals != "none":
        pre_norm = config.residuals == "pre"
        model = ResidualEncoder(num_vocab, len(data.senses), width, config.heads, device, pre_norm)
    if config.activation != "elu":
        model.feedforward_block[2] = ACTIVATIONS[config.activation]()
    # END STAFF
    if not config.positions:
        model.pos_emb = NoPositions(width, device)
    model.to(device)

    tokens = torch.zeros(1, config.max_len, width, device=device)
    with task("positions"):
        model.pos_emb(torch.arange(config.max_len, device=device).unsqueeze(0))
    with task("attention"):
        model.multihead_attn_block(tokens, tokens, tokens, None)
    with task("encoder"):
        model(data.train.texts[:1].to(device))
    return model


def classify(model: nn.Module, texts: Tensor, precision: str) -> Tensor:
    """Give the float32 logits (B, C) of position 0, the [SOS] token."""
    mixed = precision == "bfloat16"
    with torch.autocast(texts.device.type, torch.bfloat16) if mixed else nullcontext():
        logits: Tensor = model(texts)[0]  # (B, L, C)
    return logits[:, 0].float()


def query_from_sos(_: nn.Module, args: Any, named: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Cut the attention block's `query` down to position 0."""
    if "query" in named:
        return args, {**named, "query": named["query"][:, :1]}
    return (*args[:2], args[2][:, :1], *args[3:]), named


@torch.no_grad()
def skip_unread_tokens(model: MiniTransformerEncoder, texts: Tensor) -> None:
    """Only [SOS] is classified, so other tokens are needed as keys and values, and no further.

    That saves most of the work. It is kept only if a trial on these texts gives the same logits.
    """
    model.eval()
    # A layer whose gate starts at zero shows only once it is trained, so nudge every weight.
    nudges, untrained = torch.Generator().manual_seed(0), copy.deepcopy(model.state_dict())
    for weight in model.parameters():
        if weight is not model.embedding.weight:
            weight.add_(0.05 * torch.randn(weight.shape, generator=nudges).to(weight.device))
    # Untrained embeddings are too small to show a difference.
    with model.embedding.register_forward_hook(lambda _, __, words: 1000 * words):
        expected = classify(model, texts, "float32")
        cut = model.multihead_attn_block.register_forward_pre_hook(query_from_sos, with_kwargs=True)
        try:
            logits = classify(model, texts, "float32")
            torch.testing.assert_close(logits, expected, atol=1e-4, rtol=1e-4)
        except Exception:  # Right code can fail here, as can a model with a second layer.
            print("Running every token through, which is slower, since this model needs them all.")
            cut.remove()
    model.load_state_dict(untrained)


def has_native_bfloat16(device: torch.device) -> bool:
    """Elsewhere bfloat16 is emulated, and slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    cpu_has_it = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    return device.type == "cpu" and torch.backends.mkldnn.is_available() and cpu_has_it()


def try_bfloat16(model: MiniTransformerEncoder, texts: Tensor) -> str:
    """Give "bfloat16" if the model survives a trial on these texts, and "float32" if not."""
    # bfloat16 keeps under three digits, too few for a phase, so positions stay in float32.
    in_float32 = torch.autocast(texts.device.type, enabled=False)
    model.pos_emb.forward = in_float32(model.pos_emb.forward)
    try:
        classify(model, texts, "bfloat16").sum().backward()
        if not all(p.grad is None or p.grad.isfinite().all() for p in model.parameters()):
            raise RuntimeError("its gradients are not finite")
    except Exception as error:  # Right code can fail here: float32's minimum overflows bfloat16.
        print(f"Using float32, which is slower, since this model fails in bfloat16: {error}")
        return "float32"
    return "bfloat16"


def score(logits: Tensor, labels: Tensor) -> dict[str, float]:
    correct = int((logits.argmax(dim=1) == labels).sum())
    return {"loss": cross_entropy(logits, labels).item(), "accuracy": correct / len(labels)}


class Trainer:
    """A model and its optimiser."""

    def __init__(self, config: Config, data: Data) -> None:
        self.config = config
        self.data = data
        self.device = choose_device(config.device)
        try:
            self.model = build_model(config, data, self.device)
        except (RuntimeError, TypeError) as error:
            if config.device != "auto" or self.device.type == "cpu":
                raise
            self.model = build_model(config, data, torch.device("cpu"))
            print(f"Using the CPU, since this model fails on {self.device}: {error}")
            print("A new tensor needs the device of the input. `pytest` shows the line.")
            self.device = torch.device("cpu")
        trial = data.train.texts[:3].clone().to(self.device)
        trial[0, -1] = PAD_ID  # A trial must exercise the mask.
        skip_unread_tokens(self.model, trial)
        self.precision = "float32"
        if config.precision == "auto" and has_native_bfloat16(self.device):
            self.precision = try_bfloat16(self.model, trial)
        # With a generator of its own, every model of one seed sees the same batches.
        self.shuffler = torch.Generator().manual_seed(config.seed)
        fused = torch.__version__ >= "2.5"  # One pass over the weights. Older versions lack it.
        self.optimizer = torch.optim.Adam(self.model.parameters(), lr=config.lr, fused=fused)
        self.chunk_rows = config.batch_size
        if self.device.type == "cpu":
            self.chunk_rows = min(CPU_CHUNK_ROWS, config.batch_size)
            # Add each chunk's few rows to one lasting gradient, not a fresh table of zeros.
            self.model.embedding.sparse = True
            self.model.embedding.weight.grad = torch.zeros_like(self.model.embedding.weight)

    def step(self, rows: Tensor) -> Tensor:
        """Learn from these rows of train. Their chunks' gradients add up to the batch's."""
        train = self.data.train
        self.optimizer.zero_grad(set_to_none=False)
        batch_loss = torch.zeros((), device=self.device)
        for chunk, texts in chunks(train, rows, self.chunk_rows, self.device):
            logits = classify(self.model, texts, self.precision)
            labels = train.labels[chunk].to(self.device)
            loss = cross_entropy(logits, labels, reduction="sum") / len(rows)
            loss.backward()
            batch_loss += loss.detach()
        self.optimizer.step()
        return batch_loss

    @torch.no_grad()
    def predict(self, split: Split) -> Tensor:
        """Give the logits (N, C) of a split, in the order of its relations."""
        self.model.eval()
        rows = torch.arange(len(split.labels))
        logits = torch.empty(len(rows), len(self.data.senses))
        for chunk, texts in chunks(split, rows, self.chunk_rows, self.device):
            logits[chunk] = classify(self.model, texts, self.precision).cpu()
        return logits

    def run_epoch(self, epoch: int) -> dict[str, float]:
        """Train for one epoch, counted from 1, then score dev. Give a point of the curves."""
        started = time.perf_counter()
        config = self.config
        lr = config.lr * SCHEDULES[config.schedule]((epoch - 1) / config.epochs)
        self.optimizer.param_groups[0]["lr"] = lr

        self.model.train()
        order = torch.randperm(len(self.data.train.labels), generator=self.shuffler)
        batches = tqdm(order.split(config.batch_size), f"Epoch {epoch}", leave=False, disable=None)
        train_loss = float(sum(self.step(rows) * len(rows) for rows in batches)) / len(order)

        dev = score(self.predict(self.data.dev), self.data.dev.labels)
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
        curves = []
        best = {"dev_accuracy": -math.inf}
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


def default_out(config: Config, data: Data) -> Path:
    """Name a folder that no run with other settings or other data shares."""
    settings = asdict(config)
    changed = [f"{key}={value}" for key, value in settings.items() if value != getattr(Config, key)]
    tag = hashlib.sha256(json.dumps([settings, data.source]).encode("utf-8")).hexdigest()[:8]
    return Path("runs") / "-".join([data.source["name"], *changed, tag])


def write_atomically(path: Path, content: bytes) -> None:
    """Leave the old file or the new one, never half of one."""
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(content)
    partial.replace(path)


def run(config: Config, data: Data, out: Path, **extra: Any) -> dict[str, Any]:
    """Train, score test once, and save the weights and the run record in `out`, with `extra`."""
    trainer = Trainer(config, data)
    out.mkdir(parents=True, exist_ok=True)  # A bad path should fail now, not after training.
    parameters = sum(weight.numel() for weight in trainer.model.parameters())
    print(f"Model: {parameters:,} parameters, on {trainer.device} in {trainer.precision}")
    curves, best = trainer.fit()
    record = {
        "version": RECORD_VERSION,
        "settings": asdict(config),
        "data": data.source,
        "device": trainer.device.type,
        "precision": trainer.precision,
        "torch": torch.__version__,
        "parameters": parameters,
        "seconds": sum(point["seconds"] for point in curves),
        "best_epoch": best["epoch"],
        "dev": {"loss": best["dev_loss"], "accuracy": best["dev_accuracy"]},
        "test": score(trainer.predict(data.test), data.test.labels),
        "baselines": score_baselines(data),
        "curves": curves,
        **extra,
    }

    weights = trainer.model.cpu().state_dict()
    checkpoint = io.BytesIO()
    saved = {"settings": asdict(config), "vocab": dict(data.vocab), "senses": data.senses}
    torch.save({**saved, "weights": weights}, checkpoint)
    # The record goes first and comes back last, so it never describes another run's weights.
    (out / "record.json").unlink(missing_ok=True)
    write_atomically(out / "best.pt", checkpoint.getvalue())
    write_atomically(out / "record.json", json.dumps(record, indent=2).encode("utf-8"))
    return record


def print_scores(record: dict[str, Any]) -> None:
    model = {split: record[split]["accuracy"] for split in ("dev", "test")}
    rows = {
        "Majority class": record["baselines"]["majority"],
        "Connective lookup": record["baselines"]["connective"],
        f"Model, epoch {record['best_epoch']}": model,
    }
    print(f"\n{'Accuracy':<20}{'dev':>8}{'test':>8}")
    for name, accuracy in rows.items():
        print(f"{name:<20}{accuracy['dev']:>8.1%}{accuracy['test']:>8.1%}")
    print(f"{'Model loss':<20}{record['dev']['loss']:>8.4f}{record['test']['loss']:>8.4f}\n")


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description="Train the encoder on discourse relations.")
    parser.add_argument("--data", type=Path, help="corpus folder (default: data/pdtb or sample)")
    parser.add_argument("--out", type=Path, help="folder for the results")
    for option in fields(Config):
        about = f"{option.metadata.get('about', option.name)} (default: {option.default})"
        how: dict[str, Any] = {"type": option.type, "choices": option.metadata.get("choices")}
        if option.type is bool:
            how = {"action": argparse.BooleanOptionalAction}
        parser.add_argument(flag(option.name), default=option.default, help=about, **how)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    settings = vars(make_parser().parse_args(argv))
    folder, out = settings.pop("data"), settings.pop("out")
    try:
        config = Config(**settings)
        data = open_data(folder, config)
        out = out or default_out(config, data)
        print_scores(run(config, data, out))
    except (RunError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted before the run was saved.", file=sys.stderr)
        return 130
    print(f"Saved best.pt and record.json in {out}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
