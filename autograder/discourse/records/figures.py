"""The numbers that a report may quote from its run records. The main ones come first."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from pa4.kit.records import Figure

from .checking import model_of, name_of
from .labels import SCORED, hits_of, labels_for

MOST_MODELS = 12  # whose differences are listed
MOST_EPOCHS = 200
Seeds = Sequence[Any]  # the records of one model


def figures(records: Sequence[Any], data: Path) -> Iterator[Figure]:
    models = _by_model(records)
    for seeds in models:
        yield from _scores(seeds)
    for first, second in combinations(models[:MOST_MODELS], 2):
        if conditions_of(first[0]) == conditions_of(second[0]):
            yield from _differences(first, second, data)
    for seeds in models:
        for group, shares in _by_group(seeds, data).items():
            name = f"dev accuracy on {group}, {model_of(seeds[0])}"
            yield Figure(100 * shares, name, near=_last_word(group))
    for record in records:
        yield from _details(record)


def conditions_of(record: Any) -> str:
    """Give the data, and every setting that a comparison must hold equal."""
    varied = ("heads", "positions", "seed", "device", "precision")
    held = {name: value for name, value in record["settings"].items() if name not in varied}
    return json.dumps([record["data"]["sha256"], held], sort_keys=True)


def _by_model(records: Sequence[Any]) -> list[Seeds]:
    models: defaultdict[object, dict[int, Any]] = defaultdict(dict)
    for record in records:
        models[conditions_of(record), model_of(record)][record["settings"]["seed"]] = record
    return [[seeds[seed] for seed in sorted(seeds)] for seeds in models.values()]


def _values(seeds: Seeds, split: str, what: str = "accuracy") -> list[float]:
    return [float(record[split][what]) for record in seeds]


def _share(value: float, name: str, near: str = "") -> Iterator[Figure]:
    """A report may give it as a percentage or as a fraction."""
    yield Figure(100 * value, name, near)
    yield Figure(value, name, near)


def _scores(seeds: Seeds) -> Iterator[Figure]:
    model = model_of(seeds[0])
    for split in SCORED:
        accuracies, losses = _values(seeds, split), _values(seeds, split, "loss")
        if len(seeds) > 1:
            yield from _share(mean(accuracies), f"mean {split} accuracy, {model}")
            yield from _share(stdev(accuracies), f"spread of {split} accuracy, {model}", "±")
            yield Figure(mean(losses), f"mean {split} loss, {model}")
            yield Figure(stdev(losses), f"spread of {split} loss, {model}", "±")
        for record, accuracy, loss in zip(seeds, accuracies, losses, strict=True):
            yield from _share(accuracy, f"{split} accuracy, {name_of(record)}")
            yield Figure(loss, f"{split} loss, {name_of(record)}")
        for baseline, scores in seeds[0].get("baselines", {}).items():
            yield from _share(float(scores[split]), f"{split} accuracy of the {baseline} baseline")


def _differences(first: Seeds, second: Seeds, data: Path) -> Iterator[Figure]:
    between = f"between ({model_of(first[0])}) and ({model_of(second[0])})"
    for split in SCORED:
        before, after = _values(first, split), _values(second, split)
        name = f"difference on {split} {between}"
        yield Figure(100 * abs(mean(after) - mean(before)), name)
        # Students often subtract the rounded numbers of their table.
        yield Figure(abs(round(100 * mean(after), 1) - round(100 * mean(before), 1)), name)
        if len(before) == len(after) > 1:
            gains = [new - old for old, new in zip(before, after, strict=True)]
            yield Figure(100 * stdev(gains), f"spread of the {name}", "±")
    if first[0]["settings"]["heads"] == second[0]["settings"]["heads"]:
        before_by_group, after_by_group = _by_group(first, data), _by_group(second, data)
        for group in sorted(before_by_group.keys() & after_by_group.keys()):
            gain = 100 * abs(after_by_group[group] - before_by_group[group])
            yield Figure(gain, f"difference on {group} {between}", _last_word(group))


def _by_group(seeds: Seeds, data: Path) -> dict[str, float]:
    """Give the dev accuracy on each sense and each type of relation, over all the seeds."""
    hits: defaultdict[str, list[bool]] = defaultdict(list)
    for record in seeds:
        if "predictions" in record and (labels := labels_for(record, data)):
            dev = labels["dev"]
            for label, is_right in zip(dev, hits_of(record, "dev", dev), strict=True):
                hits[label.sense].append(is_right)
                hits[label.type].append(is_right)
    return {group: sum(own) / len(own) for group, own in hits.items()}


def _last_word(group: str) -> str:
    return group.rpartition(".")[2]


def _details(record: Any) -> Iterator[Figure]:
    run = name_of(record)
    yield Figure(float(record["settings"].get("lr", 0)), "the learning rate")
    yield Figure(float(record.get("seconds", 0)), f"seconds of training, {run}", "second")
    yield Figure(float(record.get("parameters", 0)) / 1e6, "millions of parameters", "parameter")
    for number, point in enumerate(record["curves"][:MOST_EPOCHS], start=1):
        when = f"after epoch {number}, {run}"
        yield from _share(float(point["dev_accuracy"]), f"dev accuracy {when}", f"epoch {number}")
        for split in ("train", "dev"):
            loss = float(point.get(f"{split}_loss", 0))
            yield Figure(loss, f"{split} loss {when}", f"{split} loss")
