"""Gathers the code to compare: this class's, and that of earlier terms."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from pa4.classroom.person import Person
from pa4.classroom.store import Store
from pa4.classroom.uploads import find_uploads
from pa4.errors import UserError
from pa4.grading.results import Results
from pa4.intake import take_in
from pa4.spec.part import Part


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


def graded_works(store: Store, term: str = "") -> list[Work]:
    people: dict[str, list[Person]] = {}
    for entry in store.load_class()[1]:
        if entry.key:
            people.setdefault(entry.key, []).extend(entry.people)
    works = [
        Work(key, group, _code(store.sources(key)), list(_faults(store.results(key))), term)
        for key, group in people.items()
    ]
    if not any(work.sources for work in works):
        raise UserError(
            f"{store.folder} holds no code to compare. If an older pa4 graded it, "
            "grade it again with `pa4 grade-class`."
        )
    return works


def earlier_works(path: Path, part: Part, out: Path) -> list[Work]:
    """Read another term's folder of grades, or its uploads. No code is run."""
    store = Store(path)
    if store.has_class():
        if (other := store.load_class()[0]) != part.id:
            raise UserError(f"{path} holds grades of part {other}, not of {part.id}.")
        return graded_works(store, str(path))
    works = []
    with ExitStack() as archive:
        for upload in find_uploads(path, out, archive).uploads:
            with ExitStack() as opened:
                sources = take_in(partial(upload.list_files, opened), part).sources
            works.append(Work(upload.entry.key, upload.entry.people, _code(sources), (), str(path)))
    return works


def without_given(works: Sequence[Work], part: Part) -> list[Work]:
    """Drop the untouched given files that a work imports. Few may, so they would look rare."""
    given = cache(lambda file: None if file in part.files else part.starter_of(file))
    return [
        replace(work, sources={f: text for f, text in work.sources.items() if text != given(f)})
        for work in works
    ]


def _code(sources: Mapping[str, str]) -> dict[str, str]:
    return {file: text for file, text in sources.items() if file.endswith(".py")}


def _faults(results: Results | None) -> Iterator[Fault]:
    for task in results["extra_data"]["tasks"] if results else ():
        yield from (Fault(task["id"], mistake) for mistake in task["mistakes"])
        for function in () if task["mistakes"] else task.get("functions", ()):
            if line := dict(function["code"]).get(function["line"]):
                yield Fault(task["id"], line=line.strip())
