"""Sets the scores of your rungs beside those of the report, in a table and a plot."""

import itertools
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from .settings import LADDER

Record = dict[str, Any]


def provenance(records: Sequence[Record]) -> str:
    """Say how the scores were got: the data, the epochs, the vectors and the hardware."""

    def of_rungs(describe: Callable[[Record], Any]) -> str:
        stretches = []
        for value, alike in itertools.groupby(records, describe):
            first, *others = (record["rung"] for record in alike)
            stretches.append((value, f"{first} to {others[-1]}" if others else first))
        if len(stretches) == 1:
            return str(stretches[0][0])
        return "; ".join(f"{value} for {rungs}" for value, rungs in stretches)

    origin, questions = records[0]["training_file"], records[0]["questions"]
    kind = "the official file" if origin["official"] else "not the official file"
    kind = "the model-written sample" if records[0]["sample"] else kind
    return (
        f"Trained on {questions['train']:,} questions of {origin['file']} ({kind}), and scored on "
        f"{questions['dev']:,} of dev. Epochs: {of_rungs(lambda r: r['settings']['epochs'])}. "
        f"Vectors: {of_rungs(lambda r: r['vectors'])}. "
        f"Hardware: {of_rungs(lambda r: r['hardware'])}."
    )


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def table(records: Sequence[Record]) -> str:
    header = ["Rung", "Adds", "F1", "EM", "Report's F1", "Report's EM", "Minutes", "Vectors"]
    rows = []
    for record in records:
        rung, best = LADDER[record["rung"]], record["best"]
        numbers = [best["f1"], best["exact_match"], *(rung.reported or (None, None))]
        cells = ["" if n is None else f"{n:.1f}" for n in (*numbers, record["seconds"] / 60)]
        rows.append([record["rung"], rung.adds, *cells, record["vectors"]])
    return f"{markdown(header, rows)}\n{provenance(records)}\n"


def plot(records: Sequence[Record], path: Path, label: str = "This run") -> None:
    figure = Figure((7, 3.8), layout="constrained")
    names = [record["rung"] for record in records]
    reported = {name: pair for name in names if (pair := LADDER[name].reported)}
    pair_of_axes = figure.subplots(1, 2, sharey=True)
    for column, (key, title) in enumerate((("f1", "Dev F1"), ("exact_match", "Dev exact match"))):
        axes = pair_of_axes[column]
        yours = [record["best"][key] for record in records]
        axes.plot(yours, names, "o-", color="#0072B2", label=label)
        theirs = [pair[column] for pair in reported.values()]
        axes.plot(theirs, list(reported), "s--", color="#D55E00", label="The report")
        axes.set(xlabel=f"{title} (%)", xlim=(0, 100))
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    figure.supxlabel(textwrap.fill(provenance(records), 125), size=7, parse_math=False)
    figure.savefig(path, dpi=200)
