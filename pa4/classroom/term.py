"""The folders of a term's parts, which share their extensions and their slip days."""

from collections.abc import Hashable, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from pa4.classroom.book import Book, OpenCourse
from pa4.classroom.ledger.course_link import path_from
from pa4.classroom.ledger.facts import Extension, Extensions, Inputs, OtherPart
from pa4.classroom.ledger.store import LEDGER, locked
from pa4.classroom.sheets.extensions import ByPart, as_fact, extensions_in, read_extensions
from pa4.classroom.totals.identity import keys_of
from pa4.classroom.totals.lateness import in_order_of_due
from pa4.classroom.totals.reckoning import NONE_USED, SlipDays
from pa4.classroom.totals.students import Student
from pa4.errors import UserError


class Term:
    """`named` are the books that a command may write. Those merged with them before are read."""

    def __init__(self, named: Sequence[Book], open_course: OpenCourse) -> None:
        self.named, self.course = named, named[0].part.course
        self._has_named_extensions = False
        books = {book.part.id: book for book in named}
        for book in named:
            if book.part.course.root != self.course.root:
                raise UserError(f"{book.folder} and {named[0].folder} are of different courses.")
            if books[book.part.id] is not book:
                raise UserError(f"{book.folder} holds part {book.part.id}, which is given twice.")
        for book in named:
            for other in reversed(book.facts.every(OtherPart)):
                folder = book.folder / other.folder
                is_wanted = other.part in self.course.points and other.part not in books
                if is_wanted and (folder / LEDGER).exists():
                    books[other.part] = Book.open(folder, open_course, self.course.root, other.part)
        self.books = {part: books[part] for part in self.course.points if part in books}

    @staticmethod
    def open(
        folders: Sequence[Path],
        opened: ExitStack,
        open_course: OpenCourse,
        course: Path | None = None,
        new_part: str | None = None,
    ) -> "Term":
        """The folders stay locked until `opened` closes."""
        books, open_once = [], cache(open_course)
        for folder in dict.fromkeys(folders):
            if new_part is None and not folder.is_dir():
                raise UserError(f"{folder} holds no grades. Run `pa4 grade-class` first.")
            opened.enter_context(locked(folder))
            books.append(Book.open(folder, open_once, course, new_part))
        return Term(books, open_once)

    def name_inputs(self, sheets: Sequence[Path], extensions: Path | None) -> None:
        """`sheets` are those of the first folder. The extensions stay until others are named."""
        if extensions and not extensions.is_file():
            raise UserError(f"There is no {extensions}.")
        self._has_named_extensions = extensions is not None
        for book in self.named:
            own = tuple(str(path.resolve()) for path in sheets) if book is self.named[0] else ()
            file = str(extensions.resolve()) if extensions else book.inputs.extensions
            more = own or book.inputs.more_sheets
            for gone in (each for each in more if not own and not Path(each).is_file()):
                book.notes.append(f"{gone} is gone, so what was typed in it no longer counts.")
            inputs = Inputs(own, tuple(each for each in more if Path(each).is_file()), file)
            if inputs != book.inputs:
                book.ledger.add(inputs)
            for other in (each for each in self.named if each is not book):
                fact = OtherPart(other.part.id, path_from(book.folder, other.folder))
                if fact not in book.facts.every(OtherPart)[-len(self.course.points) :]:
                    book.ledger.add(fact)

    def read_inputs(self) -> None:
        for book in self.books.values():
            if book in self.named:
                book.read_sheets(is_strict=True)
            else:
                with suppress(UserError):
                    book.read_sheets(is_strict=False)
        self.read_extensions()

    def try_inputs(self) -> list[str]:
        """Read what can be read, and give the problems. For the rest, what was last read stands."""
        problems = []
        for book in self.books.values():
            try:
                book.read_sheets(is_strict=False)
            except UserError as error:
                problems.append(str(error))
        try:
            self.read_extensions()
        except UserError as error:
            problems.append(str(error))
        return problems

    def read_extensions(self) -> None:
        """A part's own file counts first, and then the other parts'."""
        classes = {part: book.students for part, book in self.books.items()}
        paths = {part: self._extensions_of(book) for part, book in self.books.items()}
        homes = {book.folder.resolve(): part for part, book in self.books.items()}
        read: dict[Path, ByPart] = {}
        for path in filter(None, paths.values()):
            apart = [part for part, own in paths.items() if own and own.resolve() != path.resolve()]
            home = homes.get(path.resolve().parent, "")
            read[path] = read_extensions(path, self.course, classes, home, apart)
        for part, book in self.books.items():
            given: dict[Student, Extension] = {}
            for path in filter(None, [*paths.values(), paths[part]]):
                given |= read[path][part]
            fact = as_fact(given, book.facts, book.students, book.ledger.run - 1)
            if fact != (book.facts.latest(Extensions) or Extensions(())):
                book.ledger.add(fact)

    def _extensions_of(self, book: Book) -> Path | None:
        if not book.inputs.extensions:
            return extensions_in(book.folder)
        named = Path(book.inputs.extensions)
        own = None
        with suppress(UserError):
            own = extensions_in(book.folder)
        if own and not named.exists():
            return own
        if not named.exists():
            raise UserError(f"The extensions were in {named}, which is gone. Give --extensions.")
        if own and own.resolve() != named and not self._has_named_extensions:
            raise UserError(
                f"Extensions are in {own} and in {named}. Keep one, or give --extensions."
            )
        return named

    def work_out(self) -> None:
        used: SlipDays = _none_used
        parts = list(self.course.points)
        last = max(map(parts.index, self.books))
        # A later part with no folder and no due time of its own has not been set yet.
        unset = [part for part in parts[last + 1 :] if part not in self.course.dues]
        for part in (each for each in in_order_of_due(self.course) if each not in unset):
            if book := self.books.get(part):
                book.totals = book.reckoning().totals(used)
            used = self._used_after(book, used)

    def _used_after(self, book: Book | None, before: SlipDays) -> SlipDays:
        """Someone whom a roster lacks has used none there. Otherwise, absence proves nothing."""
        found: dict[Hashable, frozenset[int]] = {
            key: total.slip_days_used
            for total in (book.totals if book else ())
            for key in keys_of(total.student.person)
        }
        most = self.course.late.slip_days

        def used(student: Student) -> frozenset[int]:
            if own := [found[key] for key in keys_of(student.person) if key in found]:
                return frozenset().union(*own)
            if book and book.students.has_roster and student.person.identifiers():
                return before(student)
            return frozenset(range(min(before(student)), most + 1))

        return used


def _none_used(student: Student) -> frozenset[int]:
    return NONE_USED
