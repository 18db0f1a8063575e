"""The one offline page about a class."""

import base64
import hashlib
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jinja2

from pa4.classroom.grades import Grade
from pa4.classroom.store import Store
from pa4.files import replacing
from pa4.grading.part import Part
from pa4.grading.terminal import render

TEMPLATES = Path(__file__).with_name("templates")
BINS = 10
MISTAKES_SHOWN = 6


def write_page(part: Part, grades: Sequence[Grade], store: Store, gaps: Sequence[str]) -> Path:
    keys = dict.fromkeys(grade.entry.key for grade in grades if grade.score is not None)
    anchors = {key: f"feedback-{number}" for number, key in enumerate(keys, start=1)}
    entries = {grade.entry.key: grade.entry for grade in grades}
    scores = [grade.score for grade in grades if grade.score is not None]
    script = (TEMPLATES / "page.js").read_text(encoding="utf-8")

    def feedback() -> Iterator[tuple[str, str, str, list[Any]]]:
        """One at a time, so that a large class needs no more memory than a small one."""
        for key, anchor in anchors.items():
            if results := store.results(key):
                names = ", ".join(person.name for person in entries[key].people)
                tasks = results["extra_data"]["tasks"]
                functions = [each for task in tasks for each in task.get("functions", ())]
                yield anchor, names, render(results), functions

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["points"] = lambda value: "" if value is None else f"{round(value, 2):g}"
    pieces = environment.get_template("page.html").generate(
        part=part,
        grades=grades,
        anchors=anchors,
        feedback=feedback(),
        scores=scores,
        median=statistics.median(scores) if scores else None,
        spread=_spread(scores, part.total),
        mistakes=_commonest(part, grades),
        gaps=gaps,
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    path = store.folder / "index.html"
    with replacing(path) as file:
        file.writelines(piece.encode(errors="replace") for piece in pieces)
    return path


def _spread(scores: Sequence[float], total: float) -> list[tuple[str, int]]:
    """Count scores by tenths of the total. Full marks stand apart."""
    counts = Counter(int(BINS * score / total + 1e-9) for score in scores)
    labels = [f"{total * place / BINS:g}+" for place in range(BINS)] + [f"{total:g}"]
    return [(label, counts[place]) for place, label in enumerate(labels)]


def _commonest(part: Part, grades: Sequence[Grade]) -> list[tuple[str, int, str]]:
    """Give ids, counts and hints. An id belongs to its task, and two tasks may use the same."""
    hints = {(t, each.id): each.hint for t in part.suites for each in part.catalogues[t].mistakes}
    counts = Counter(pair for grade in grades for pair in grade.by_task if pair in hints)
    commonest = sorted(counts, key=lambda pair: (-counts[pair], pair))[:MISTAKES_SHOWN]
    return [(id, counts[task, id], f"In {task}: {hints[task, id]}") for task, id in commonest]
