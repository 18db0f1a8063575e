"""The one offline page about a class."""

import base64
import hashlib
import itertools
import math
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from pa4.classroom.grades import GRADED, REPLACED, Grade
from pa4.classroom.identity import number_people
from pa4.classroom.store import Store
from pa4.files import replacing
from pa4.grading.terminal import render
from pa4.spec.part import Part
from pa4.spec.times import in_words, read_time

TEMPLATES = Path(__file__).with_name("templates")
BINS = 10  # at most, and one more for full marks
MISTAKES_SHOWN = 6
GRADER_FAILED = "The grader failed: "
EXCEPTION = re.compile(r"""\w+\((?:\d+, )?(['"])(?P<message>.+)\1\)""")


@dataclass(frozen=True)
class _Row:
    """One person's upload, as the page shows it."""

    grade: Grade
    anchor: str
    counts: bool  # whether it stands for its person in the class's figures

    @property
    def flags(self) -> list[str]:
        """Give the upload's flags, less a grader's error, which the page says once for everyone."""
        return [text for text in self.grade.review if not text.startswith(GRADER_FAILED)]

    @property
    def remarks(self) -> list[str]:
        return list(
            filter(None, [self.grade.lateness, "not in the roster" * (not self.grade.is_listed)])
        )

    @property
    def needs_look(self) -> bool:
        is_usual = self.grade.status in (GRADED, REPLACED)
        return bool(self.grade.lateness or self.grade.review or not is_usual)


def load_template(name: str) -> jinja2.Template:
    """Whatever is filled in is escaped, so that a student's text stays text."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["points"] = lambda value: "" if value is None else f"{round(value, 2):g}"
    environment.filters["in_words"] = in_words
    return environment.get_template(name)


def write_page(part: Part, grades: Sequence[Grade], store: Store, gaps: Sequence[str]) -> Path:
    rows = _rows(grades)
    students = [row.grade for row in rows if row.counts]
    scores = [grade.score for grade in students if grade.score is not None]
    script = (TEMPLATES / "page.js").read_text(encoding="utf-8")
    pieces = load_template("page.html").generate(
        part=part,
        rows=rows,
        views=_views(rows, store),
        students=len(students),
        scores=scores,
        median=statistics.median(scores) if scores else None,
        made=_made(grades),
        errors=_grader_errors(grades),
        spread=_spread(scores, part.total),
        mistakes=_commonest(part, students),
        gaps=gaps,
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    path = store.folder / "index.html"
    with replacing(path) as file:
        file.writelines(piece.encode(errors="replace") for piece in pieces)
    return path


def _rows(grades: Sequence[Grade]) -> list[_Row]:
    """Make the rows. Each anchor comes from who the student is, so links outlive a regrade."""
    counted = _one_for_each_person(grades)
    rows = []
    for place, grade in enumerate(grades):
        person = grade.person
        who = (person.sid or person.email or person.canvas_id).casefold()
        label = [who] if who and place in counted else [who, person.name, grade.entry.key]
        digest = hashlib.sha256(ascii(label).encode()).hexdigest()
        rows.append(_Row(grade, f"student-{digest[:12]}", place in counted))
    return rows


def _one_for_each_person(grades: Sequence[Grade]) -> set[int]:
    """Give the places of the grades that count."""
    numbers = number_people([grade.person for grade in grades])
    people: defaultdict[int, list[int]] = defaultdict(list)
    for place, grade in enumerate(grades):
        if grade.is_listed and grade.status != REPLACED:
            people[numbers[place]].append(place)
    return {
        max(places, key=lambda place: (grades[place].score is not None, grades[place].entry.run))
        for places in people.values()
    }


def _views(rows: Sequence[_Row], store: Store) -> Iterator[tuple[_Row, str, list[Any]]]:
    """Yield each upload's details in turn, so that a large class needs no more memory."""
    for row in rows:
        if results := store.results(row.grade.entry.key):
            extra = results["extra_data"]
            extra["review"] = []  # The view lists the flags itself.
            functions = [each for task in extra["tasks"] for each in task.get("functions", ())]
            yield row, render(results), functions
        else:
            yield row, "", []


def _made(grades: Sequence[Grade]) -> list[str]:
    """When the first grade was made and, if that reads differently, the last."""
    times = sorted(filter(None, (read_time(grade.graded_at) for grade in grades)))
    return list(dict.fromkeys(in_words(time.isoformat()) for time in times[:1] + times[-1:]))


def _grader_errors(grades: Sequence[Grade]) -> dict[str, int]:
    """Count the uploads that each error stopped. Python's way of writing one is taken off."""
    uploads: defaultdict[str, set[str]] = defaultdict(set)
    for grade in grades:
        for text in grade.review:
            if text.startswith(GRADER_FAILED):
                error = text.removeprefix(GRADER_FAILED)
                found = EXCEPTION.fullmatch(error)
                uploads[(found["message"] if found else error).rstrip(".")].add(grade.entry.key)
    return {error: len(keys) for error, keys in uploads.items()}


def _spread(scores: Sequence[float], total: float) -> list[tuple[str, int]]:
    """Count scores in bars of a round width. Full marks stand apart."""
    widths = (digit * 10**power for power in itertools.count() for digit in (1, 2, 5))
    width = next(each for each in widths if each * BINS >= total)
    bars = math.ceil(total / width)
    counts = Counter(bars if score >= total else int(score // width) for score in scores)
    labels = [f"{width * place}+" for place in range(bars)] + [f"{total:g}"]
    return [(label, counts[place]) for place, label in enumerate(labels)]


def _commonest(part: Part, grades: Sequence[Grade]) -> list[tuple[str, str, int, str]]:
    """Give the commonest mistakes as task, id, count and hint. Two tasks may use the same id."""
    hints = {(t, each.id): each.hint for t in part.suites for each in part.catalogues[t].mistakes}
    counts = Counter(pair for grade in grades for pair in set(grade.by_task) if pair in hints)
    commonest = sorted(counts, key=lambda pair: (-counts[pair], pair))[:MISTAKES_SHOWN]
    return [(task, id, counts[task, id], hints[task, id]) for task, id in commonest]
