"""Finds an extension that staff saved near a folder of grades, and that has not been applied."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from pa4.classroom.book import Book
from pa4.classroom.ledger.store import LEDGER, Ledger
from pa4.classroom.sheets.extensions import extensions_offered, named_as_extensions
from pa4.classroom.sheets.sheet import WORKBOOKS
from pa4.classroom.totals.lateness import Deadline, in_order_of_due
from pa4.errors import UserError
from pa4.kit.runtime.values import printable

TABLES = (".csv", *WORKBOOKS)


def refuse_overlooked_extensions(book: Book, term: Mapping[str, Book]) -> None:
    """Stop before someone is charged as late whom another file may give more time."""
    course, part = book.part.course, book.part.id
    late = [
        total.student
        for total in book.totals
        if total.late_step and total.total is not None and not total.extension
    ]
    if not (late and course.late.deducts):
        return
    in_order = in_order_of_due(course)
    earlier = in_order[: in_order.index(part)]
    for path, home in _files_nearby(book, term):
        try:
            offered = extensions_offered(path, book.students, Deadline(course, part))
        except UserError as error:
            raise UserError(
                f"Someone is late in part {part}, and {path} may give them more time. Mend it, or "
                f"rename it. {error}"
            ) from None
        for student in late:
            is_named, is_unnamed = (student, part) in offered, (student, "") in offered
            if not home and (is_named or is_unnamed):
                advice = f"Move it into {book.folder}, give it after --extensions, or rename it."
            elif is_named:
                advice = f"Merge {path.parent} and {book.folder} in one command."
            elif is_unnamed and home in earlier:
                advice = "Name each part that it is for, under `part`, and merge those together."
            else:
                continue
            name = printable(student.person.name, 60)
            raise UserError(
                f"{name} is late in part {part}, and has an extension in {path} that has not been "
                f"applied there. {advice}"
            )


def _files_nearby(book: Book, term: Mapping[str, Book]) -> Iterator[tuple[Path, str]]:
    """Yield each file of extensions, with the part in whose folder it is, if any."""
    beside = book.folder.resolve().parent
    folders = [book.part.course.root, beside, *(each.folder.resolve() for each in term.values())]
    folders += sorted(ledger.parent for ledger in beside.glob(f"*/{LEDGER}"))
    for folder in dict.fromkeys(folders):
        with suppress(OSError):
            tables = (p for p in named_as_extensions(folder) if p.suffix.lower() in TABLES)
            for path in tables:
                home = Ledger(folder).part if (folder / LEDGER).exists() else ""
                if home != book.part.id:
                    yield path, home
