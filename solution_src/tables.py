"""The report's tables, each as Markdown and as CSV."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path
from statistics import mean, stdev

from analysis import Finished, Runs, gains, short_rows

Table = list[list[str]]  # The first row is the header.
SPLITS = ("dev", "test")
ERRORS_SHOWN = 5


def spread(values: Sequence[float], form: str) -> str:
    """Give the mean and, over several seeds, the standard deviation."""
    deviation = f" ± {stdev(values):{form.lstrip('+')}}" if len(values) > 1 else ""
    return f"{mean(values):{form}}{deviation}"


def accuracies(seeds: Sequence[Finished], split: str) -> list[float]:
    return [100 * each.record[split]["accuracy"] for each in seeds]


def scores_table(seeds: Sequence[Finished]) -> Table:
    table = [["Split", "Accuracy (%)", "Loss", "Majority class (%)", "Connective lookup (%)"]]
    for split in SPLITS:
        loss = spread([each.record[split]["loss"] for each in seeds], ".3f")
        baselines = [f"{100 * each[split]:.1f}" for each in seeds[0].record["baselines"].values()]
        table.append([split, spread(accuracies(seeds, split), ".1f"), loss, *baselines])
    return table


def positions_table(runs: Runs) -> Table:
    table = [["Split", "Without positions (%)", "With positions (%)", "Difference"]]
    for split in SPLITS:
        before = accuracies(runs.without_positions, split)
        after = accuracies(runs.with_positions, split)
        differences = [new - old for old, new in zip(before, after, strict=True)]
        table.append(
            [split, spread(before, ".1f"), spread(after, ".1f"), spread(differences, "+.1f")]
        )
    return table


def gains_table(runs: Runs, attribute: str, title: str) -> Table:
    table = [[title, "In dev", "Without (%)", "With (%)", "Gain"]]
    for gain in gains(runs, attribute):
        before, after = 100 * gain.without_positions, 100 * gain.with_positions
        numbers = [f"{before:.1f}", f"{after:.1f}", f"{after - before:+.1f}"]
        table.append([gain.group, str(gain.count), *numbers])
    return table


def heads_table(runs: Runs) -> Table:
    table = [["Heads", "Parameters", "Dev (%)", "Test (%)", "Best epoch", "Training time (s)"]]
    for heads, seeds in runs.by_heads.items():
        scores = [spread(accuracies(seeds, split), ".1f") for split in SPLITS]
        epoch = spread([each.record["best_epoch"] for each in seeds], ".0f")
        seconds = spread([each.record["seconds"] for each in seeds], ".0f")
        table.append([str(heads), f"{seeds[0].record['parameters']:,}", *scores, epoch, seconds])
    return table


def errors_table(finished: Finished) -> Table:
    """The short relations that the model is surest of and gets wrong, one for each true sense."""
    data, confidence = finished.data, finished.probabilities.amax(dim=1)
    hits, predictions = finished.hits, finished.predictions
    wrong = [row for row in short_rows(data, longest=24) if not hits[row]]
    examples: dict[str, list[str]] = {}
    for row in sorted(wrong, key=lambda row: -float(confidence[row])):
        each, predicted = data.dev.relations[row], data.senses[predictions[row]]
        senses = [sense.replace(".", ". ") for sense in (each.label, predicted)]
        examples.setdefault(each.label, [each.arg1, each.connective, each.arg2, *senses])
    header = ["Arg1", "Connective", "Arg2", "True sense", "Predicted"]
    return [header, *list(examples.values())[:ERRORS_SHOWN]]


def as_markdown(table: Table) -> str:
    cells = [
        [re.sub(r"([\\|*_`<>\[\]$@~^])", r"\\\1", " ".join(c.split())) for c in row]
        for row in table
    ]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    # In the PDF, dashes set a column's share of the page. Sentences must leave room for the rest.
    cells.insert(1, ["-" * min(width, 20) for width in widths])
    return "".join("| " + " | ".join(map(str.ljust, row, widths)) + " |\n" for row in cells)


def as_spreadsheet_text(cell: str) -> str:
    """A spreadsheet would take a sentence that opens with one of these signs for a formula."""
    is_formula = cell.startswith(("=", "+", "-", "@")) and not re.fullmatch(r"[-+\d. ±]+", cell)
    return f"'{cell}" if is_formula else cell


def write_tables(runs: Runs, folder: Path) -> None:
    tables = {}
    if runs.without_positions:
        tables["1-scores"] = scores_table(runs.without_positions)
        tables["1-errors"] = errors_table(runs.without_positions[0])
    if runs.without_positions and runs.with_positions:
        tables["2-scores"] = scores_table(runs.with_positions)
        tables["2-difference"] = positions_table(runs)
        tables["2-by-sense"] = gains_table(runs, "label", "Sense")
        tables["2-by-type"] = gains_table(runs, "stype", "Type")
        tables["2-errors"] = errors_table(runs.with_positions[0])
    if runs.by_heads:
        tables["3-heads"] = heads_table(runs)

    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        (folder / f"{name}.md").write_text(as_markdown(table), encoding="utf-8")
        with (folder / f"{name}.csv").open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows(map(as_spreadsheet_text, row) for row in table)
        if name in ("1-scores", "2-difference", "3-heads"):
            print(f"\nExperiment {name[0]}\n{as_markdown(table)}", end="")
