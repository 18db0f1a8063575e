"""The folder of a run: last.pt to resume from, best.pt to answer with, and record.json."""

import ast
import hashlib
import io
import json
import pickle
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from toolbox.files import write_atomically

from .data import Corpus
from .engine import Engine
from .errors import RunError
from .settings import Config, config_of

VERSION = 1
RUNS = Path("runs", "squad")
YOUR_FILES = ("corpus.py", "metrics.py", "model.py", "spans.py")
# While these are off they are no part of a folder's name, so a run begun without them is found.
NEWER_SETTINGS = ("self_attention",)


def default_folder(rung: str, config: Config, corpus: Corpus, parent: Path = RUNS) -> Path:
    """Name a folder that no run with other settings, other data or other code of yours shares."""
    code = [ast.dump(ast.parse(Path(__file__).with_name(n).read_bytes())) for n in YOUR_FILES]
    settings = {k: v for k, v in asdict(config).items() if v or k not in NEWER_SETTINGS}
    tag = hashlib.sha256(json.dumps([settings, corpus.digest, code]).encode()).hexdigest()
    usual = asdict(config_of(rung))
    changed = [f"{key}={value}" for key, value in asdict(config).items() if value != usual[key]]
    begun = parent.glob(f"{rung}-*{tag[:8]}")  # Its name may come from other defaults.
    return next(begun, parent / "-".join([rung, *changed[:4], tag[:8]]))


def save(path: Path, config: Config, corpus: Corpus, **state: Any) -> None:
    about = {"version": VERSION, "settings": asdict(config), "corpus": corpus.digest}
    checkpoint = io.BytesIO()
    torch.save(about | state, checkpoint)
    write_atomically(path, checkpoint.getvalue())


def load(path: Path, corpus: Corpus) -> dict[str, Any]:
    try:
        state: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
    except (RuntimeError, EOFError, pickle.UnpicklingError):
        raise RunError(f"{path} is damaged, or is not a checkpoint.") from None
    if not isinstance(state, dict) or state.get("version") != VERSION:
        raise RunError(f"{path} is not in a format that this code knows.")
    if state["corpus"] != corpus.digest:
        raise RunError(f"{path} was trained on another corpus than {corpus.folder}. See --data.")
    return state


def newest() -> Path:
    found = max(RUNS.glob("*/best.pt"), key=lambda path: path.stat().st_mtime, default=None)
    if found is None:
        raise RunError(f"There is no trained reader in {RUNS}. Run `train`, or pass --run.")
    return found.parent


def trained_engine(folder: Path, corpus: Corpus, device: str) -> Engine:
    if not (folder / "best.pt").is_file():
        raise RunError(f"{folder} has no best.pt. A run writes one after its first epoch.")
    state = load(folder / "best.pt", corpus)
    engine = Engine(Config(**state["settings"]), corpus, device)
    engine.reader.load_state_dict(state["weights"])
    return engine
