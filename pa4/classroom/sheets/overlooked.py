"""Finds an extension that staff saved near a folder of grades, in a file that is not read."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from pa4.classroom.book import Book
from pa4.classroom.ledger.store import LEDGER, Ledger
from pa4.classroom.sheets.extensions import extended_in, extensions_in
from pa4.errors import UserError
from pa4.kit.runtime.values import printable


def refuse_overlooked_extensions(book: Book, read: Collection[Path]) -> None:
    """Stop before someone is charged as late whom such a file gives more time."""
    late = [
        total.student
        for total in book.totals
        if total.late_step and total.total is not None and not total.extension
    ]
    if not (late and book.part.course.late.deducts):
        return
    for path, is_of_other_part in _files_nearby(book, read):
        # In another part's folder, a row that names no part may be for that part alone.
        parts = {book.part.id} if is_of_other_part else {book.part.id, ""}
        extended = set()
        with suppress(UserError):
            extended = extended_in(path, parts, book.students)
        for student in (each for each in late if each in extended):
            advice = f"Move it into {book.folder}, give it after --extensions, or rename it."
            if is_of_other_part:
                advice = f"Merge {path.parent} and {book.folder} in one command."
            name = printable(student.person.name, 60)
            raise UserError(f"{path} gives {name} more time, and is not read. {advice}")


def _files_nearby(book: Book, read: Collection[Path]) -> Iterator[tuple[Path, bool]]:
    """Yield each file of extensions, and whether it is in the folder of another part."""
    own = book.folder.resolve()
    other_books = [ledger.parent for ledger in sorted(own.parent.glob(f"*/{LEDGER}"))]
    for folder in dict.fromkeys([book.part.course.root, own.parent, *other_books]):
        with suppress(UserError, OSError):
            path = extensions_in(folder) if folder != own else None
            if path is None or path.resolve() in read:
                continue
            if folder not in other_books:
                yield path, False
            elif Ledger(folder).part != book.part.id:
                yield path, True
