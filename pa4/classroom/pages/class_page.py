"""The one offline page about a class."""

import base64
import hashlib
import itertools
import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from pa4.classroom.book import Book
from pa4.classroom.ledger.facts import Change
from pa4.classroom.ledger.statuses import GRADED, REPLACED
from pa4.classroom.ledger.store import Ledger
from pa4.classroom.pages.explanation import in_short, settling
from pa4.classroom.pages.lines import Line
from pa4.classroom.person import Person
from pa4.classroom.totals.drift import marker_means
from pa4.classroom.totals.total import Total
from pa4.errors import UserError
from pa4.files import replacing
from pa4.grading.terminal import render
from pa4.spec.part import Part
from pa4.spec.times import in_words, read_time

TEMPLATES = Path(__file__).with_name("templates")
BINS = 10  # at most, and one more for full marks
MISTAKES_SHOWN = 6


class Remark(NamedTuple):
    person: Person
    text: str
    commands: Sequence[str] = ()


@dataclass(frozen=True)
class Overview:
    """What the page says of the totals, beside the uploads."""

    held: Sequence[Remark] = ()
    changed: Sequence[Remark] = ()  # the latest first
    extended: Sequence[Remark] = ()
    totals: Mapping[Person, Total] = field(default_factory=dict)
    means: Sequence[Sequence[str]] = ()  # each marker's, below a header


def overview_of(book: Book) -> Overview:
    held, changed = [], []
    for total in (each for each in book.totals if each.student.is_listed):
        for hold in (each for each in total.holds if not each.is_routine):
            commands = settling(hold, book.folder, total.student.label)
            held.append(Remark(total.student.person, f"{hold.words}. {hold.advice}", commands))
    for change in reversed(book.facts.every(Change)):
        student = book.students.labelled(change.student)
        person = student.person if student else Person(change.name)
        changed.append(Remark(person, f"{in_short(change)}. {in_words(change.when)}"))
    extended = [
        Remark(each.student.person, each.extension) for each in book.totals if each.extension
    ]
    totals = {each.student.person: each for each in book.totals}
    return Overview(held, changed, extended, totals, marker_means(book.totals, book.rubric))


@dataclass(frozen=True)
class _Row:
    line: Line
    anchor: str

    @property
    def counts(self) -> bool:
        """Whether it stands for its person in the class's figures."""
        return self.line.counts and self.line.is_listed

    @property
    def remarks(self) -> list[str]:
        unlisted = "" if self.line.is_listed else "not in the roster"
        return list(filter(None, [self.line.lateness, unlisted]))

    @property
    def needs_look(self) -> bool:
        if self.line.status == REPLACED:
            return False
        return bool(self.line.lateness or self.line.flags or self.line.status != GRADED)


@cache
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


def write_page(part: Part, lines: Sequence[Line], ledger: Ledger, overview: Overview) -> Path:
    rows = [_Row(line, _anchor(line)) for line in lines]
    students = [row.line for row in rows if row.counts]
    scores = [line.grade.score for line in students if line.grade.score is not None]
    script = (TEMPLATES / "page.js").read_text(encoding="utf-8")
    pieces = load_template("page.html").generate(
        part=part,
        rows=rows,
        views=_views(rows, ledger),
        overview=overview,
        anchors={row.line.person: row.anchor for row in rows if row.line.counts},
        students=len(students),
        scores=scores,
        median=statistics.median(scores) if scores else None,
        made=_made(lines),
        errors=_grader_errors(lines),
        spread=_spread(scores, part.total),
        mistakes=_commonest(part, students),
        gaps=unconfined(lines),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    path = ledger.folder / "index.html"
    with replacing(path) as file:
        file.writelines(piece.encode(errors="replace") for piece in pieces)
    return path


def unconfined(lines: Sequence[Line]) -> list[str]:
    """List what the host could not keep graded code from doing, when these grades were made."""
    return list(dict.fromkeys(gap for line in lines for gap in line.grade.unconfined))


def _anchor(line: Line) -> str:
    """It comes from who the student is, so that a link outlives a regrade."""
    person = line.person
    who = (person.sid or person.email or person.canvas_id).casefold()
    label = [who] if who and line.counts and line.is_listed else [who, person.name, line.key]
    return f"student-{hashlib.sha256(ascii(label).encode()).hexdigest()[:12]}"


def _views(rows: Sequence[_Row], ledger: Ledger) -> Iterator[tuple[_Row, str, list[Any]]]:
    """Yield each upload's details in turn, so that a large class needs no more memory."""
    for row in rows:
        if row.line.grade.results:
            result = ledger.result(row.line.grade.results)
            functions = [each for task in result.tasks for each in task.functions]
            yield row, render(replace(result, review=())), functions  # The view lists the flags.
        else:
            yield row, "", []


def _made(lines: Sequence[Line]) -> list[str]:
    """When the first grade was made and, if that reads differently, the last."""
    times = sorted(filter(None, (read_time(line.grade.graded_at) for line in lines)))
    return list(dict.fromkeys(in_words(time.isoformat()) for time in times[:1] + times[-1:]))


def _grader_errors(lines: Sequence[Line]) -> dict[str, int]:
    """Count the uploads that each error stopped."""
    uploads: defaultdict[str, set[str]] = defaultdict(set)
    for line in lines:
        if line.grade.error:
            uploads[line.grade.error].add(line.key)
    return {error: len(keys) for error, keys in uploads.items()}


def _spread(scores: Sequence[float], total: float) -> list[tuple[str, int]]:
    """Count scores in bars of a round width. Full marks stand apart."""
    widths = (digit * 10**power for power in itertools.count() for digit in (1, 2, 5))
    width = next(each for each in widths if each * BINS >= total)
    bars = math.ceil(total / width)
    counts = Counter(bars if score >= total else int(score // width) for score in scores)
    labels = [f"{width * place}+" for place in range(bars)] + [f"{total:g}"]
    return [(label, counts[place]) for place, label in enumerate(labels)]


def _commonest(part: Part, lines: Sequence[Line]) -> list[tuple[str, str, int, str]]:
    """Give the commonest mistakes as task, id, count and hint. Two tasks may use the same id."""
    try:
        catalogues = part.catalogues
    except UserError:
        return []  # Totals need no catalogue, so one that cannot be read must not stop them.
    hints = {(t, each.id): each.hint for t in part.suites for each in catalogues[t].mistakes}
    counts = Counter(pair for line in lines for pair in line.by_task if pair in hints)
    commonest = sorted(counts, key=lambda pair: (-counts[pair], pair))[:MISTAKES_SHOWN]
    return [(task, id, counts[task, id], hints[task, id]) for task, id in commonest]
