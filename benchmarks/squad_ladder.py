"""Turn the records of the SQuAD ladder into the manual's tables, and the handout's scores and plot.

python benchmarks/squad_ladder.py

Each file in records/squad/ is the record.json of one run: RUNG.json at the rung's defaults,
and short/RUNG-seedN.json with --short.
"""

import json
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "solution_src"))

from squad.ladder import Record, markdown, plot, provenance
from squad.settings import LADDER, SHORT_RUNGS

ROOT = Path(__file__).resolve().parents[1]
RECORDS = ROOT / "benchmarks/records/squad"
MANUAL = ROOT / "docs/measurements.md"
HANDOUT_SCORES = ROOT / "handouts/squad_scores.json"
HANDOUT_PLOT = ROOT / "handouts/figures/squad-ladder.png"
SEEDS = (0, 1)
SCORES = ("f1", "exact_match")


def read(name: str) -> Record:
    record: Record = json.loads((RECORDS / name).read_bytes())
    return record


def full_ladder() -> list[Record]:
    return [read(f"{rung}.json") for rung in LADDER]


def short_ladder(seed: int) -> list[Record]:
    return [read(f"short/{rung}-seed{seed}.json") for rung in SHORT_RUNGS]


def scores_of(record: Record) -> str:
    return "{f1:.1f} / {exact_match:.1f}".format(**record["best"])


def curve_of(record: Record) -> str:
    return ", ".join(f"{point['f1']:.1f}" for point in record["curves"])


def ladder_table() -> str:
    records = full_ladder()
    rows = []
    for record, (name, rung) in zip(records, LADDER.items(), strict=True):
        theirs = "{:.1f} / {:.1f}".format(*rung.reported) if rung.reported else ""
        rows.append([f"`{name}`", theirs, scores_of(record), curve_of(record)])
    header = ["Rung", "The report's F1 / EM", "Our F1 / EM", "Our F1 after each epoch"]
    return f"{markdown(header, rows)}\n{provenance(records)}\n"


def short_table() -> str:
    ladders = [short_ladder(seed) for seed in SEEDS]
    rows = [
        [
            f"`{records[0]['rung']}`",
            *map(scores_of, records),
            f"{max(record['seconds'] for record in records) / 60:.0f}",
        ]
        for records in zip(*ladders, strict=True)
    ]
    header = ["Rung", *(f"F1 / EM, seed {seed}" for seed in SEEDS), "Minutes of training"]
    return f"{markdown(header, rows)}\n{provenance(ladders[0])}\n"


def manual() -> str:
    """The manual, with each table that stands between a pair of comments made anew."""
    tables = {"ladder": ladder_table, "short": short_table}
    return re.sub(
        r"(<!-- records: (\w+) -->\n).*?(<!-- end -->)",
        lambda found: found[1] + tables[found[2]]() + found[3],
        MANUAL.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )


def handout_scores() -> str:
    """A course has a copy of the handouts, and none of the records."""
    ladders = {"full": full_ladder(), "short": short_ladder(SEEDS[0])}
    scores = {
        name: {
            "rungs": {r["rung"]: [round(r["best"][key], 1) for key in SCORES] for r in runs},
            "provenance": provenance(runs),
        }
        for name, runs in ladders.items()
    }
    return json.dumps(scores, indent=2) + "\n"


def main() -> None:
    MANUAL.write_text(manual(), encoding="utf-8")
    HANDOUT_SCORES.write_text(handout_scores(), encoding="utf-8")
    plot(full_ladder(), HANDOUT_PLOT, "The reference")


if __name__ == "__main__":
    main()
