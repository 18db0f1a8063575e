"""Sends one part's reports out to be marked, and takes in the marks that come back."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from pa4.classroom.book import Book
from pa4.classroom.figures.checking import CheckedReports
from pa4.classroom.ledger.facts import Comments
from pa4.classroom.lms import scores
from pa4.classroom.pages.marker_folder import FOLDER, folder_for, links_of, write_marker_folder
from pa4.classroom.sheets.comments import WORD, CommentList, comments_in
from pa4.classroom.sheets.markers import Sheets
from pa4.classroom.sheets.questions import GradescopeMarks
from pa4.classroom.sheets.returns import Copies, Returned
from pa4.classroom.sheets.sheet import (
    COPY_ID,
    REPORT_ID,
    WORKBOOKS,
    column,
    is_named_as_a_sheet,
    marker_of,
    sheets_in,
)
from pa4.classroom.tables import NoHeaderError, read_table
from pa4.classroom.term import Term
from pa4.errors import UserError
from pa4.files import write_whole


def comes_from_elsewhere(path: Path) -> bool:
    """Whether it is a marker's folder, the sheet from one, or Gradescope's scores."""
    if not path.is_file():
        return path.is_dir()
    if not (names := _columns(path)):
        raise UserError(f"{path} has a header, and no rows.")
    return column(COPY_ID) in names or scores.is_header(names)


def _columns(path: Path) -> Collection[str]:
    if path.suffix.lower() in (".zip", *WORKBOOKS):
        how = "Unzip it" if path.suffix.lower() == ".zip" else 'Save it as "CSV UTF-8"'
        raise UserError(f"{path} is not a CSV file. {how}, and give that.")

    def is_header(names: Collection[str]) -> bool:
        return "student" in names or scores.is_header(names)

    rows = read_table(path, is_header, "a student column, or Gradescope's Total Score and Status")
    return rows[0].cells if rows else ()


class Marking:
    def __init__(self, term: Term, book: Book) -> None:
        self._term, self._book = term, book
        self._copies = Copies(book.ledger, book.students, book.rubric)

    def refresh(self, markers: Sequence[str] = ()) -> list[Path]:
        """Bring the folder's sheets up to date, and give those that have rows."""
        self._book.offer_comments()
        # Each mark must be tied to what its row shows, before the row shows anything else.
        self._book.read_sheets(is_strict=False)
        self._book.ledger.commit()
        self._term.work_out()
        return self._sheets().share_out(markers)

    def send_out(self, guide: Callable[[], Mapping[str, bytes]]) -> list[Path]:
        """Write a folder for each sheet that has a marker's name, and give those that have rows."""
        book, folders = self._book, []
        for path in sheets_in(book.folder) if book.rubric else ():
            sheet, folder = book.sheet(path), folder_for(path)
            if marker_of(path) and (sheet.placed or folder.exists()):
                totals = [total for total in book.totals if total.student in sheet.placed]
                write_marker_folder(book, path, totals, self._reports, guide())
                self._sheets().write_copy(
                    sheet, folder / path.name, self._copies, lambda total: list(links_of(total))
                )
                folders += [folder] if totals else []
        return folders

    def take_in(self, paths: Sequence[Path], questions: Mapping[str, str]) -> None:
        """Take in the markers' folders where they lie, and then each of `paths`."""
        self._set_copies_aside()
        in_place = _copies_in(self._book.folder / FOLDER)
        rows = [row for path in in_place for row in self._from_marker(path, is_in_place=True)]
        for path in paths:
            files = _copies_in(path) if path.is_dir() else [path]
            if not files:
                raise UserError(f"{path} has no marker's sheet that is saved as CSV UTF-8.")
            if path.is_dir() and (their_list := comments_in(path)):
                self._book.notes.append(f"{their_list} was not read. The class's own list counts.")
            own = [row for file in files for row in self._rows_in(file, questions)]
            if not any(map(self._copies.is_new, own)):
                self._book.notes.append(f"{path} has no new marks. Only CSV files are read.")
            rows += own
        news = self._copies.news_by_file(rows)
        if news:
            self.refresh()
        for path, new in news.items():
            count = self._sheets().take_in(new, self._copies)
            self.refresh()
            self._book.notes.append(f"Rows taken into the sheets from {path}: {count}.")
            self._book.notes += self._changed_codes(path, new)

    def _set_copies_aside(self) -> None:
        """A returned sheet has the name of the folder's own, and is easily saved over it."""
        book = self._book
        for path in sheets_in(book.folder):
            if not _is_a_copy(path):
                continue
            sheet = book.sheet(path)
            aside = book.folder / FOLDER / "returned" / f"{book.ledger.run}-{path.name}"
            write_whole(aside, path.read_bytes())
            path.unlink()
            elsewhere = {who for each in sheets_in(book.folder) for who in book.sheet(each).placed}
            if lost := sheet.placed.keys() - elsewhere:
                self._term.work_out()
                self._sheets().put_back(path, lost)
            book.notes.append(f"{path} was a marker's copy, so it is now {aside}.")

    def _changed_codes(self, path: Path, rows: Sequence[Returned]) -> Iterator[str]:
        """Tell of each code that a marker chose from a list in which it meant something else."""
        book, told = self._book, set()
        for row in rows:
            run = self._copies.sent_in_run(row)
            lists = [each.rows for each in book.facts.every(Comments) if each.run <= run]
            then = CommentList(lists[-1] if lists else ())
            for line in book.rubric:
                for code in WORD.findall(row.typed.get(column(line), "")):
                    old, new = then.find(code, line), book.comments.find(code, line)
                    if old and new and old != new and old not in told:
                        told.add(old)
                        yield (
                            f"{path}, line {row.line}: when its marker got the code {old.code}, it "
                            f"was {old.text!r} ({old.points:g}). Now it is {new.text!r} "
                            f"({new.points:g}), and that counts."
                        )

    def _rows_in(self, path: Path, questions: Mapping[str, str]) -> list[Returned]:
        if scores.is_header(_columns(path)):
            return self._from_gradescope(path, questions)
        return self._from_marker(path)

    def _from_marker(self, path: Path, is_in_place: bool = False) -> list[Returned]:
        book, sheet = self._book, self._book.sheet(path)
        problems = [
            *sheet.unknown,
            *(f"{path} has no column {n!r}." for n in sheet.missing_lines()),
        ]
        rows = self._copies.rows_of(sheet, is_in_place)
        for line, most in sheet.shown_rubric(sheet.rows[0]).items() if rows else ():
            if most != book.rubric[line]:
                problems.append(
                    f"{path} has {line} out of {most:g}, and the course now has it out of "
                    f"{book.rubric[line]:g}. Check those marks, and then change the heading."
                )
        if problems and (rows or sheet.unknown or not is_in_place):
            raise UserError("\n".join(problems))
        if rows:
            sheet.marks()  # A bad cell is refused with its line in this file.
        book.notes += sheet.notes if not is_in_place else ()
        return rows

    def _from_gradescope(self, path: Path, questions: Mapping[str, str]) -> list[Returned]:
        if not self._book.rubric:
            raise UserError(
                f"Part {self._book.part.id} has no report, so {path} has no marks for it."
            )
        self._term.work_out()
        marks = GradescopeMarks(path, self._book.rubric, self._book.totals, questions)
        self._book.notes += marks.notes
        return self._copies.with_lacks_noted(marks.rows)

    def _sheets(self) -> Sheets:
        book = self._book
        return Sheets(book.ledger, book.rubric, book.totals, self._reports, book.sheet)

    @cached_property
    def _reports(self) -> CheckedReports:
        return CheckedReports(self._book.ledger, self._book.totals)


def _copies_in(folder: Path) -> list[Path]:
    """A marker may save their sheet under another name, and unzipping may add a folder."""
    paths = sorted([*folder.glob("*"), *folder.glob("*/*")])
    tables = (path for path in paths if path.suffix.lower() == ".csv" and path.name[0] not in ".~")
    copies = []
    for path in tables:
        try:
            columns = _columns(path)
        except NoHeaderError:
            if is_named_as_a_sheet(path):
                raise
            continue
        if column(COPY_ID) in columns:
            copies.append(path)
        elif columns and (is_named_as_a_sheet(path) or column(REPORT_ID) in columns):
            raise UserError(
                f"{path} has no column {COPY_ID!r}, so it is not a marker's sheet as that was sent "
                "out. Put the column back, or type its marks in your own sheet and remove it."
            )
    return copies


def _is_a_copy(path: Path) -> bool:
    """A sheet that cannot be read is no copy here: it is refused when its marks are wanted."""
    try:
        return column(COPY_ID) in _columns(path)
    except UserError:
        return False
