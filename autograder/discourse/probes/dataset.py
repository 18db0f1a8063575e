"""Calls `PDTBDataset`."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from pa4.kit.probing import Program, snapshot


class Relation:
    """The grader's own `PDTBRelation`, so that an edit to the student's costs nothing."""

    def __init__(self, arg1: str, arg2: str, connective: str, label: str, stype: str) -> None:
        self.arg1 = arg1
        self.arg2 = arg2
        self.connective = connective
        self.label = label
        self.stype = stype
        self.features = (arg1.split(), arg2.split(), connective.split())


def fetch(
    program: Program,
    relations: Sequence[Sequence[str]],
    vocab: dict[str, int],
    max_len: int,
    labels: dict[str, int],
    indices: Sequence[int],
    decoy: bool = False,
) -> dict[str, Any]:
    """Fetch items in the order of `indices`. A decoy is a second dataset, as dev is to train."""
    dataset_class = program.find("corpus.py", "PDTBDataset")
    objects = [Relation(*fields) for fields in relations]

    def arguments() -> dict[str, str]:
        given = {"relations": [vars(each) for each in objects], "vocab": vocab, "labels": labels}
        return {name: repr(value) for name, value in given.items()}

    before = arguments()
    dataset = dataset_class(objects, vocab, max_len, labels)
    if decoy:
        others = [Relation(*fields) for fields in reversed(relations)]
        other_vocab = {token: index + 2 * (index > 1) for token, index in vocab.items()}
        dataset_class(others, other_vocab, max_len + 1, dict(labels))[0]

    # A DataLoader holds a whole batch before it reads any item, so this does too.
    items = [dataset[index] for index in indices]
    return {
        "items": [snapshot(_without_numpy(item)) for item in items],
        "changed": [name for name, value in arguments().items() if value != before[name]],
    }


def _without_numpy(item: Any) -> Any:
    """Make NumPy's values lists, so that the wrong type is charged once and the ids still count."""
    if not isinstance(item, tuple | list):
        return item
    return [part.tolist() if isinstance(part, np.ndarray | np.generic) else part for part in item]


def count(
    program: Program,
    relations: Sequence[Sequence[str]],
    vocab: dict[str, int],
    max_len: int,
    labels: dict[str, int],
    indices: Sequence[int],
) -> int:
    objects = [Relation(*fields) for fields in relations]
    dataset = program.find("corpus.py", "PDTBDataset")(objects, vocab, max_len, labels)
    return operator.index(len(dataset))
