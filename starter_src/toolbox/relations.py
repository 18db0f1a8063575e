"""Finds and reads a corpus of discourse relations, and scores the baselines on it.

This uses only what corpus.py gives, so it works before any task is written.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpus import PDTBRelation, load_data

from .errors import RunError

HERE = Path(__file__).resolve().parents[1]  # the folder of your code
SPLITS = ("train", "dev", "test")
GET_DATA = "python get_data.py" if (HERE / "get_data.py").exists() else "pa4 data"
GET_THE_CORPUS = f"run `{GET_DATA} gdtb`"


@dataclass(frozen=True)
class Relations:
    train: list[PDTBRelation]
    dev: list[PDTBRelation]
    test: list[PDTBRelation]
    senses: list[str]  # in the order of their ids
    source: dict[str, Any]  # what a run record says about the corpus, under "data"


def find_data() -> Path:
    """Find the prepared corpus beside your code or above it, or else the sample."""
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


def read_relations(
    folder: Path, sense_level: int = 2, implicit_connectives: bool = True
) -> Relations:
    if not folder.is_dir():
        raise RunError(f"--data must be a folder, and there is none at {folder}.")
    try:
        splits = load_data(str(folder), sense_level)
    except (OSError, ValueError) as error:
        raise RunError(f"Cannot read the corpus: {error}") from None
    if not implicit_connectives:
        for relations in splits:
            relations[:] = map(without_inserted_connective, relations)

    digest = hashlib.sha256()
    for split, relations in zip(SPLITS, splits, strict=True):
        path = folder / f"{split}.json"
        if not relations:
            raise RunError(f"{path} holds no relations.")
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    name = folder.resolve().name
    sizes = dict(zip(SPLITS, map(len, splits), strict=True))
    source = {"name": name, "sample": name == "sample", "sha256": digest.hexdigest(), **sizes}
    # Every split names senses, so that one which train lacks is a wrong answer and not a crash.
    senses = sorted({relation.label for relations in splits for relation in relations})
    return Relations(*splits, senses, source)


def open_relations(
    folder: Path | None, sense_level: int = 2, implicit_connectives: bool = True
) -> Relations:
    """Read the corpus that was asked for, or else the one that is found, and say which it is."""
    folder = folder or find_data()
    corpus = read_relations(folder, sense_level, implicit_connectives)
    print(f"Data: {folder}, {len(corpus.train):,} to train on, {len(corpus.senses)} senses")
    if corpus.source["sample"]:
        print("This is the small, model-written sample: its scores do not belong in a report.")
        print(f"To get the real corpus, {GET_THE_CORPUS}.")
    return corpus


def baselines(
    train: Sequence[PDTBRelation], dev: Sequence[PDTBRelation], test: Sequence[PDTBRelation]
) -> dict[str, dict[str, float]]:
    """Score two guesses from train: its commonest sense, and that of each connective."""
    majority = Counter(relation.label for relation in train).most_common(1)[0][0]
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for relation in train:
        counts[relation.connective.lower()][relation.label] += 1
    lookup = {connective: senses.most_common(1)[0][0] for connective, senses in counts.items()}

    def accuracy(relations: Sequence[PDTBRelation], table: dict[str, str]) -> float:
        hits = [table.get(each.connective.lower(), majority) == each.label for each in relations]
        return sum(hits) / len(hits)

    return {
        name: {"dev": accuracy(dev, table), "test": accuracy(test, table)}
        for name, table in (("majority", {}), ("connective", lookup))
    }


def print_scores(record: dict[str, Any]) -> None:
    """Print a run record's `dev` and `test`, from its `best_epoch`, below its `baselines`."""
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
