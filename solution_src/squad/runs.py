"""The folder of a run: last.pt to resume from, best.pt to answer with, and record.json."""

import ast
import hashlib
import io
import json
import pickle
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from toolbox.errors import RunError
from toolbox.files import write_atomically

from .data import Corpus
from .engine import Engine
from .settings import DEFAULT_RUNG, RUNG_SETTINGS, Config, config_of

VERSION = 1
RUNS = Path("runs", "squad")
YOUR_FILES = ("corpus.py", "metrics.py", "model.py", "spans.py")
# While these are off they are no part of a folder's name, so a run begun without them is found.
NEWER_SETTINGS = ("self_attention",)


def default_folder(rung: str, config: Config, corpus: Corpus, parent: Path = RUNS) -> Path:
    """Name a folder that no run with other settings, other data or other code of yours shares."""
    usual = asdict(config_of(rung))
    changed = [f"{key}={value}" for key, value in asdict(config).items() if value != usual[key]]
    return parent / "-".join([rung, *changed[:4], _tag(config, corpus)])


def _tag(config: Config, corpus: Corpus) -> str:
    code = [ast.dump(ast.parse(Path(__file__).with_name(n).read_bytes())) for n in YOUR_FILES]
    settings = {k: v for k, v in asdict(config).items() if v or k not in NEWER_SETTINGS}
    return hashlib.sha256(json.dumps([settings, corpus.digest, code]).encode()).hexdigest()[:8]


def find_folder(rung: str, flags: Mapping[str, Any], corpus: Corpus, parent: Path = RUNS) -> Path:
    """Give the folder of the run that these flags began, or else a new one.

    Defaults may have changed since it began, so a run is also known by the flags in its name.
    """
    wanted = config_of(rung, **flags)
    folder = default_folder(rung, wanted, corpus, parent)
    if folder.exists():
        return folder
    for path in sorted(parent.glob(f"{rung}-*/last.pt")):
        name = path.parent.name
        flags_in_name = set(re.findall(r"(\w+)=", name))
        if not flags_in_name <= flags.keys():
            continue
        with suppress(RunError):
            own = Config(**load(path, corpus)["settings"])
            has_other_defaults = name != default_folder(rung, own, corpus).name
            is_same_work = name.endswith(_tag(own, corpus))
            fits = not _differences(own, wanted, [*flags, *RUNG_SETTINGS])
            if is_same_work and fits and has_other_defaults:
                return path.parent
    return folder


def settings_for(
    folder: Path, rung: str | None, flags: Mapping[str, Any], corpus: Corpus
) -> Config:
    """A run that has begun goes on with its own settings, unless the command asks for others."""
    wanted = config_of(rung or DEFAULT_RUNG, **flags)
    if not (folder / "last.pt").exists():
        return wanted
    own = Config(**load(folder / "last.pt", corpus)["settings"])
    asked_for = [*flags, *RUNG_SETTINGS] if rung else list(flags)
    if clashes := _differences(own, wanted, asked_for):
        raise RunError(
            f"{folder} holds a run with other settings: {clashes}. Choose another --out."
        )
    if kept := _differences(own, wanted, asdict(own)):
        print(f"The run in {folder} goes on with its own settings: {kept}.")
    return own


def _differences(own: Config, wanted: Config, names: Iterable[str]) -> str:
    """List those of these settings of a run that are not as wanted."""
    differing = [name for name in names if getattr(own, name) != getattr(wanted, name)]
    return ", ".join(f"{name}={getattr(own, name)}" for name in dict.fromkeys(differing))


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
