"""Holds a run record against its own curves and predictions, and against the corpus's labels."""

import json
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from pa4.kit.records import CheckedRun

from .labels import SCORED, Label, hits_of, labels_for

NO_PREDICTIONS = "they have no predictions, as is so of an older run.py's"
NO_LABELS = "the grader does not have their corpus"
OR_THE_DATASET = "A fault in the task `dataset` can cause that too"
# A student may round what is saved. Two runs can take the same time to the millisecond.
LEAST_DECIMALS_OF_A_TIME = 7


def check(record: Any, data: Path) -> CheckedRun:
    """`data` is the course's folder of corpora."""
    labels = labels_for(record, data) if "predictions" in record else None
    why_unchecked = NO_LABELS if "predictions" in record else NO_PREDICTIONS
    return CheckedRun(
        name_of(record),
        tuple(_fingerprints(record)),
        fault=next(_faults(record, labels), ""),
        why_unchecked="" if labels else why_unchecked,
    )


def name_of(record: Any) -> str:
    return f"{model_of(record)}, seed {int(record['settings']['seed'])}"


def model_of(record: Any) -> str:
    heads, positions = int(record["settings"]["heads"]), record["settings"]["positions"]
    return f"{heads} head{'s' if heads != 1 else ''}{'' if positions else ', no positions'}"


def _fingerprints(record: Any) -> Iterator[str]:
    """The same code and seed give the same scores, but never the same times."""
    if record.get("id"):
        yield str(record["id"])
    times = [float(point.get("seconds", 0)) for point in record["curves"]]
    if any(_decimals(time) >= LEAST_DECIMALS_OF_A_TIME for time in times):
        # One epoch's time is too few digits for a large class, so its loss goes with it.
        losses = [record["curves"][0].get("train_loss")] if len(times) == 1 else []
        yield json.dumps([*times, *losses])


def _faults(record: Any, labels: dict[str, list[Label]] | None) -> Iterator[str]:
    if "predictions" not in record:
        dev = float(record["dev"]["accuracy"])
        if not any(_agree(dev, float(point["dev_accuracy"])) for point in record["curves"]):
            yield f"it gives {dev:.1%} on dev, which no epoch of its curves has"
        return
    for split in SCORED:
        claimed, predicted = float(record[split]["accuracy"]), record["predictions"][split]
        correct, count = int(predicted["correct"]), len(predicted["ids"].split())
        claim = f"it gives {claimed:.1%} on {split}"
        if not _agree(claimed, correct / count):
            yield f"{claim}, and counts {correct} right of {count}, which is {correct / count:.1%}"
        elif labels and count != len(labels[split]):
            yield f"it has {count} predictions for {len(labels[split])} relations. {OR_THE_DATASET}"
        elif labels:
            share = sum(hits_of(record, split, labels[split])) / count
            if not _agree(claimed, share):
                yield f"{claim}, and its predictions score {share:.1%}. {OR_THE_DATASET}"


def _agree(claimed: float, true: float) -> bool:
    """Allow for float32, and for a score that was saved with three decimals or four."""
    return abs(claimed - true) < 1e-6 or claimed in (round(true, 3), round(true, 4))


def _decimals(number: float) -> int:
    return -int(Decimal(repr(number)).as_tuple().exponent)
