"""The true labels of the course's corpora, by the digest that a run record gives."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

SPLITS = ("train", "dev", "test")
SCORED = ("dev", "test")


@dataclass(frozen=True)
class Label:
    sense: str
    type: str


def corpus_of(record: Any, data: Path) -> Path | None:
    """Give the folder in `data` that has the record's corpus, if one does."""
    for folder in sorted(train.parent for train in data.glob("*/train.json")):
        if _digest(folder, _written(folder)) == record["data"]["sha256"]:
            return folder
    return None


def labels_for(record: Any, data: Path) -> dict[str, list[Label]] | None:
    """Give the labels of dev and test."""
    folder, level = corpus_of(record, data), min(int(record["settings"]["sense_level"]), 3)
    return _labels(folder, _written(folder), level) if folder else None


def _written(folder: Path) -> tuple[int, ...]:
    paths = (folder / f"{split}.json" for split in SPLITS)
    return tuple(path.stat().st_mtime_ns for path in paths if path.is_file())


@cache
def _digest(folder: Path, written: tuple[int, ...]) -> str:
    """This is the digest of toolbox/relations.py. `written` renews the cache."""
    if len(written) < len(SPLITS):
        return ""
    digest = hashlib.sha256()
    for split in SPLITS:
        digest.update(hashlib.sha256((folder / f"{split}.json").read_bytes()).digest())
    return digest.hexdigest()


@cache
def _labels(folder: Path, written: tuple[int, ...], level: int) -> dict[str, list[Label]]:
    """corpus.py reads the same files, but it needs torch, which takes seconds to import."""
    labels: dict[str, list[Label]] = {split: [] for split in SCORED}
    for split in SCORED:
        for line in (folder / f"{split}.json").read_bytes().splitlines():
            if text := line.decode("utf-8-sig").strip():
                relation = json.loads(text)
                senses = relation["Sense"]
                sense = _text(senses[0] if isinstance(senses, list) else senses)
                at_level = ".".join(sense.split(".")[:level])
                labels[split].append(Label(at_level, _text(relation["Type"])))
    return labels


def _text(value: Any) -> str:
    return str(value["RawText"] if isinstance(value, dict) else value).strip()


def hits_of(record: Any, split: str, labels: list[Label]) -> list[bool]:
    """Say of each relation whether the record's prediction is right."""
    senses, ids = record["predictions"]["senses"], record["predictions"][split]["ids"].split()
    return [senses[int(id)] == label.sense for id, label in zip(ids, labels, strict=True)]
