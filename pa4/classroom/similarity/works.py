"""Gathers the code to compare: this class's, and that of earlier terms."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from pa4.classroom.ledger.adopting import entry_of
from pa4.classroom.ledger.facts import Grade
from pa4.classroom.ledger.grading import is_kept
from pa4.classroom.ledger.store import Ledger
from pa4.classroom.lms.uploads import find_uploads
from pa4.classroom.person import Person
from pa4.classroom.totals.attempts import folded
from pa4.classroom.totals.students import Students
from pa4.copies.migrations.grades import OldFolder, old_folder
from pa4.errors import UserError
from pa4.grading.result import Result
from pa4.grading.results_object import from_object
from pa4.intake import take_in
from pa4.spec.part import Part
from pa4.spec.starter import tasks_by_name


@dataclass(frozen=True)
class Fault:
    """A known mistake by its id, or else the line that the grader blamed."""

    task: str
    mistake: str = ""
    line: str = ""

    def __str__(self) -> str:
        return f"{self.task}: {self.mistake or f'a fault at `{self.line}`'}"


@dataclass(frozen=True)
class Work:
    """The code of one upload, which is empty if none could be read."""

    key: str
    people: Sequence[Person]
    sources: Mapping[str, str]
    faults: Sequence[Fault] = ()
    term: str = ""  # where an earlier term's upload came from; empty for this class's

    @property
    def names(self) -> str:
        return ", ".join(person.name for person in self.people) or self.key

    def identifiers(self) -> set[tuple[str, str]]:
        return {each for person in self.people for each in person.identifiers()}


def graded_works(ledger: Ledger, term: str = "") -> list[Work]:
    """Give the last upload under each key."""
    students = Students(ledger.facts)
    grades = {grade.work: grade.results for grade in ledger.facts.every(Grade)}
    works = []
    owned = (each for each in students.attempts if students.owners[each])
    for attempt in {folded(each.entry.key): each for each in owned}.values():
        work = attempt.work
        sources = ledger.submission(work).sources if is_kept((work,)) else {}
        result = ledger.result(grades[work,]) if grades.get((work,)) else None
        people = [owner.person for owner in students.owners[attempt]]
        works.append(Work(attempt.entry.key, people, _code(sources), list(_faults(result)), term))
    return _with_some_code(works, ledger.folder)


def _old_works(old: OldFolder) -> list[Work]:
    works = []
    for upload in old.uploads():
        entry, sources = entry_of(upload), upload.work["sources"] if upload.work else {}
        faults = list(_faults(from_object(upload.results) if upload.results else None))
        works.append(Work(entry.key, entry.people, _code(sources), faults, str(old.path)))
    return _with_some_code(works, old.path)


def _with_some_code(works: list[Work], folder: Path) -> list[Work]:
    if not any(work.sources for work in works):
        raise UserError(
            f"{folder} holds no code to compare. If an older pa4 graded it, "
            "grade it again with `pa4 grade-class`."
        )
    return works


def earlier_works(path: Path, part: Part, out: Path) -> list[Work]:
    """Read another term's folder of grades, or its uploads. No code is run, and nothing written."""
    ledger = Ledger(path)
    old = None if ledger.part else old_folder(path)
    if other := old.part if old else ledger.part:
        if other != part.id:
            raise UserError(f"{path} holds grades of part {other}, not of {part.id}.")
        return _old_works(old) if old else graded_works(ledger, str(path))
    works = []
    with ExitStack() as archive:
        for upload in find_uploads(path, out, archive, part).uploads:
            with ExitStack() as opened:
                sources = take_in(partial(upload.list_files, opened), part).submission.sources
            works.append(Work(upload.entry.key, upload.entry.people, _code(sources), (), str(path)))
    return works


def without_given(works: Sequence[Work], part: Part) -> list[Work]:
    """Drop the untouched given files that a work imports. Few may, so they would look rare."""
    given = cache(lambda file: None if file in part.files else part.starter_of(file))
    return [
        replace(work, sources={f: text for f, text in work.sources.items() if text != given(f)})
        for work in works
    ]


def tasks_of(part: Part) -> dict[tuple[str, str], str]:
    """Name the task of each class and function that students write, by its file and its name."""
    return {
        (file, name): " and ".join(tasks)
        for file in part.files
        for name, tasks in tasks_by_name(part.reference[file], file).items()
    }


def _code(sources: Mapping[str, str]) -> dict[str, str]:
    return {file: text for file, text in sources.items() if file.endswith(".py")}


def _faults(result: Result | None) -> Iterator[Fault]:
    for task in result.tasks if result else ():
        yield from (Fault(task.id, mistake) for mistake in task.mistakes)
        for function in () if task.mistakes else task.functions:
            if line := dict(function["code"]).get(function["line"]):
                yield Fault(task.id, line=line.strip())
