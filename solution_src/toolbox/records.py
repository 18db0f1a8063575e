"""The folder of a run of run.py: best.pt to answer with, and record.json to hand in."""

import ast
import hashlib
import io
import json
import pickle
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from .errors import RunError
from .files import run_folder, write_atomically
from .relations import HERE
from .splits import Data

RECORD_VERSION = 2
CODE_FILES = ("corpus.py", "model.py", "run.py")


def code_digest() -> str:
    """Changes with your code, but not with its comments or layout."""
    paths = [HERE / name for name in CODE_FILES]
    trees = [ast.dump(ast.parse(path.read_bytes())) for path in paths if path.is_file()]
    return hashlib.sha256("".join(trees).encode()).hexdigest()


def predictions_of(data: Data, dev_logits: Tensor, test_logits: Tensor) -> dict[str, Any]:
    """Give what a marker needs to work out the accuracies again."""
    predictions: dict[str, Any] = {"senses": data.senses}
    for name, split, logits in (("dev", data.dev, dev_logits), ("test", data.test, test_logits)):
        guesses = logits.argmax(dim=1)
        predictions[name] = {
            "ids": " ".join(map(str, guesses.tolist())),  # As a list, each would take a line.
            "correct": int((guesses == split.labels).sum()),
        }
    return predictions


def default_out(config: Any, data: Data) -> Path:
    return run_folder(Path("runs"), config, data.source)


def save_run(out: Path, record: dict[str, Any], model: nn.Module, data: Data) -> None:
    checkpoint = io.BytesIO()
    saved = {"settings": record["settings"], "vocab": dict(data.vocab), "senses": data.senses}
    torch.save({**saved, "weights": model.cpu().state_dict()}, checkpoint)
    # The record goes first and comes back last, so it never describes another run's weights.
    (out / "record.json").unlink(missing_ok=True)
    write_atomically(out / "best.pt", checkpoint.getvalue())
    write_atomically(out / "record.json", json.dumps(record, indent=2).encode("utf-8"))


def newest_run() -> Path:
    """Find the last run that run.py or experiments.py saved."""
    found = [*Path().glob("runs/*/best.pt"), *Path().glob("results/runs/*/best.pt")]
    # Other parts save their models below runs/ too.
    for path in sorted(found, key=lambda path: -path.stat().st_mtime):
        if _is_encoder(_read(path)):
            return path.parent
    raise RunError("There is no trained encoder in runs/ or results/. Run run.py, or pass --run.")


def load_checkpoint(folder: Path) -> dict[str, Any]:
    """Give the `settings`, `vocab`, `senses` and `weights` that a run saved."""
    if not (folder / "best.pt").is_file():
        raise RunError(f"{folder} has no best.pt. A run writes one when it ends.")
    saved: dict[str, Any] = _read(folder / "best.pt")
    if not _is_encoder(saved):
        raise RunError(f"{folder / 'best.pt'} is damaged, or does not come from run.py.")
    return saved


def _read(path: Path) -> Any:
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except (RuntimeError, EOFError, LookupError, OSError, pickle.UnpicklingError):
        return None


def _is_encoder(saved: Any) -> bool:
    return isinstance(saved, dict) and saved.keys() >= {"settings", "vocab", "senses", "weights"}
