"""Writes the files that show a folder's ledger: its tables, its page, and each upload's own."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from pa4.classroom.book import Book
from pa4.classroom.ledger.facts import EarlierGrade, Grade, Report, Roster, Sighting
from pa4.classroom.ledger.grading import is_kept
from pa4.classroom.ledger.layering import submission_of
from pa4.classroom.ledger.store import FORMAT
from pa4.classroom.pages.class_page import overview_of, write_page
from pa4.classroom.pages.csv_files import write_changes, write_grades
from pa4.classroom.pages.lines import Line, lines_of
from pa4.copies.migrations.grades import LISTING
from pa4.files import write_whole


def write_views(book: Book, with_uploads: bool = False) -> list[Line]:
    lines = lines_of(book)
    if with_uploads:
        _write_uploads(book, lines)
    write_grades(book, lines)
    write_changes(book)
    write_page(book.part, lines, book.ledger, overview_of(book))
    _write_listing(book, lines)
    return lines


def show_file(path: Path, content: bytes) -> None:
    if not (path.is_file() and path.read_bytes() == content):
        write_whole(path, content)


def indented(stored: bytes) -> bytes:
    """The ledger keeps results without spaces, and people read the ones that count."""
    return json.dumps(json.loads(stored), indent=2).encode()


def _write_uploads(book: Book, lines: Sequence[Line]) -> None:
    """A file of an upload that was dropped goes too. One that staff put there stays."""
    by_key = {line.key: line for line in sorted(lines, key=lambda line: line.counts) if line.key}
    written = set()
    for name, content in _files(book, by_key):
        show_file(book.folder / name, content)
        written.add(name.casefold())
    for sighting in book.facts.every(Sighting):
        key = sighting.entry.key
        reports = (_report_name(key, *each) for each in enumerate(sighting.reports))
        for name in (f"results/{key}.json", f"work/{key}.json", *reports):
            if name.casefold() not in written:
                (book.folder / name).unlink(missing_ok=True)


def _files(book: Book, by_key: dict[str, Line]) -> Iterator[tuple[str, bytes]]:
    ledger = book.ledger
    for key, line in by_key.items():
        if line.grade.results:
            yield f"results/{key}.json", indented(ledger.content(line.grade.results))
        if line.reading and is_kept(work := line.reading.work):
            fields = {"format": FORMAT, **asdict(submission_of(ledger, work, book.part))}
            yield f"work/{key}.json", json.dumps(fields).encode()
        for place, report in enumerate(line.reading.reports if line.reading else ()):
            if report.file:
                yield _report_name(key, place, report), ledger.content(report.file)
    for key, files in _every_grade(book).items():
        current = by_key[key].grade.results if key in by_key else ""
        for number, file in enumerate(files, start=1):
            if file != current and ledger.path_of(file).is_file():
                yield f"history/{key}/{number:04}.json", ledger.path_of(file).read_bytes()


def _report_name(key: str, place: int, report: Report) -> str:
    number = f"@{place + 1}" if place else ""
    return f"reports/{key}{number}{Path(report.file).suffix}"


def _every_grade(book: Book) -> dict[str, list[str]]:
    """Give the files of each key's results, the oldest first."""
    files: defaultdict[str, list[str]] = defaultdict(list)
    for earlier in book.facts.every(EarlierGrade):
        files[earlier.key].append(earlier.results)
    keys: defaultdict[str, set[str]] = defaultdict(set)
    for sighting in book.facts.every(Sighting):
        keys[sighting.work].add(sighting.entry.key)
    for attempt in book.students.attempts:  # Staff may have chosen other copies in it.
        keys[attempt.work].add(attempt.entry.key)
    for grade in book.facts.every(Grade):
        for key in keys[grade.work[0]] if grade.results else ():
            files[key].append(grade.results)
    return files


def _write_listing(book: Book, lines: Sequence[Line]) -> None:
    entries: dict[object, dict[str, object]] = {}
    people: defaultdict[object, list[dict[str, str]]] = defaultdict(list)
    for place, line in enumerate(lines):
        people[line.key or place].append(vars(line.person))
        entries[line.key or place] = {
            "key": line.key,
            "people": people[line.key or place],
            "late": bool(line.lateness),
            "review": line.flags,
            "time": line.handed_in,
            "source": line.source,
        }
    roster = book.facts.latest(Roster) or Roster(())
    listed = {"format": FORMAT, "part": book.part.id, "entries": list(entries.values())}
    listed["roster"] = [vars(person) for person in roster.people]
    show_file(book.folder / LISTING, json.dumps(listed, indent=2).encode())
