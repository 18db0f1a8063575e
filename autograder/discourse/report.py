"""What run records show for each line of the report's rubric. No points hang on it."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

from pa4.kit import Case

from .records.checking import check
from .records.figures import conditions_of, figures
from .records.labels import corpus_of

__all__ = ["HAND_IN", "SCRIPT", "check", "evidence", "figures", "read_run", "trial"]

SCRIPT = "run.py"
# What pack.py looks for beside the code.
HAND_IN = {
    SCRIPT: SCRIPT,
    "*.pdf": "report as a PDF",
    "record*.json": "run record. Run experiments.py",
}
SAMPLE = Path(__file__).resolve().parents[2] / "data/sample"
LEAST_HEAD_COUNTS = 4
LEAST_EPOCHS = 25


@dataclass(frozen=True)
class Run:
    heads: int
    positions: bool
    seed: int
    epochs: int
    dev: float
    test: float
    is_sample: bool
    conditions: str


def read_run(record: Any) -> Run:
    """Anything but a run record raises one of Python's usual errors."""
    settings, data = record["settings"], record["data"]
    dev, test = (float(record[split]["accuracy"]) for split in ("dev", "test"))
    if not (0 <= dev <= 1 and 0 <= test <= 1):
        raise ValueError("an accuracy is a share from 0 to 1")
    return Run(
        heads=int(settings["heads"]),
        positions=bool(settings["positions"]),
        seed=int(settings["seed"]),
        epochs=len(record["curves"]),
        dev=dev,
        test=test,
        is_sample=bool(data["sample"]) or corpus_of(record, SAMPLE.parent) == SAMPLE,
        conditions=conditions_of(record),
    )


def evidence(runs: Sequence[Run]) -> dict[str, str]:
    """Give a sentence or two for each line of the rubric."""
    groups: defaultdict[str, list[Run]] = defaultdict(list)
    for run in dict.fromkeys(runs):
        groups[run.conditions].append(run)
    # Real data and full training first, so that a quick trial beside them is not what is shown.
    ranked = sorted(groups.values(), key=lambda group: (group[0].is_sample, -group[0].epochs))
    return {
        "no-positions": next(_without_positions(ranked), "No run without positions."),
        "with-positions": next(_with_positions(ranked), "No two runs differ in positions alone."),
        "head-count": _head_counts(ranked),
    }


def _scores(runs: Sequence[Run]) -> str:
    return f"dev {mean(r.dev for r in runs):.1%}, test {mean(r.test for r in runs):.1%}"


def _caveats(runs: Sequence[Run]) -> str:
    seeds, epochs = len({run.seed for run in runs}), runs[0].epochs
    return (
        f" {epochs} epochs, {seeds} seed{'s' * (seeds > 1)}."
        + f" That is fewer than {LEAST_EPOCHS} epochs." * (epochs < LEAST_EPOCHS)
        + " Trained on the sample, not on real data." * runs[0].is_sample
    )


def _without_positions(groups: Sequence[Sequence[Run]]) -> Iterator[str]:
    for group in groups:
        if without := [run for run in group if not run.positions]:
            without = [run for run in without if run.heads == without[0].heads]
            yield f"Without positions: {_scores(without)}.{_caveats(without)}"


def _with_positions(groups: Sequence[Sequence[Run]]) -> Iterator[str]:
    for group in groups:
        for heads in dict.fromkeys(run.heads for run in group if not run.positions):
            without = [run for run in group if run.heads == heads and not run.positions]
            if paired := [run for run in group if run.heads == heads and run.positions]:
                yield f"With: {_scores(paired)}. Without: {_scores(without)}.{_caveats(paired)}"


def _head_counts(groups: Sequence[Sequence[Run]]) -> str:
    def counts(runs: Sequence[Run]) -> list[int]:
        return sorted({run.heads for run in runs})

    comparable = [[run for run in group if run.positions] for group in groups]
    best = max(comparable, key=lambda runs: min(len(counts(runs)), LEAST_HEAD_COUNTS), default=[])
    if not best:
        return "No run with positions."
    shown = (f"{n}: {_scores([run for run in best if run.heads == n])}" for n in counts(best)[:8])
    text = f"Heads {'; '.join(shown)}.{_caveats(best)}"
    if len(counts(best)) < LEAST_HEAD_COUNTS:
        text += f" Only {len(counts(best))} of {LEAST_HEAD_COUNTS} counts have all else equal."
    return text


def trial() -> Case:
    """One epoch of a tiny model, on a made-up corpus."""
    senses = {"so": "Contingency.Cause", "but": "Comparison.Contrast"}
    relations = (
        {"Arg1": "it rained", "Arg2": "we left", "Connective": word, "Sense": [sense]}
        for word, sense in senses.items()
    )
    lines = "".join(json.dumps({**each, "Type": "Explicit"}) + "\n" for each in relations) * 8
    return Case(
        "script.run_main",
        f"{SCRIPT} for one epoch",
        file=SCRIPT,
        arguments=["--data", "trial", "--out", "out", "--epochs", "1"],
        files={f"trial/{split}.json": lines for split in ("train", "dev", "test")},
    )
