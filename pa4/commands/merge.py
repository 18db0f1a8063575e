"""`pa4 merge`: add the marks to the autograded points, for final grades and for other systems."""

import argparse
import shlex
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from pa4.classroom.book import MOST_LISTED, Book
from pa4.classroom.ledger.facts import Roster
from pa4.classroom.lms.gradebooks import EXCUSED, FinalGrades, Gradebooks, remove_gradebooks
from pa4.classroom.overlooked import refuse_overlooked_extensions
from pa4.classroom.pages.csv_files import is_outdated, write_final
from pa4.classroom.pages.folder import write_views
from pa4.classroom.sheets.sheet import FILE
from pa4.classroom.totals.drift import marker_means
from pa4.classroom.totals.identity import number_people
from pa4.classroom.totals.total import Total
from pa4.commands import gradebook
from pa4.commands.gradebook import say
from pa4.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folders", type=Path, nargs="+", metavar="DIR", help="each part's --out of pa4 grade-class"
    )
    gradebook.add_marks_arguments(parser, sheets=1)  # With more, it would take the DIRs after it.
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: the first DIR")
    gradebook.add_course_argument(parser)


def run(args: argparse.Namespace) -> int:
    out = args.out or args.folders[0]
    with ExitStack() as opened:
        term = gradebook.open_term(args.folders, opened, args.course)
        gradebook.read_marks(term, args)
        books = [book for book in term.books.values() if book in term.named]
        for book in books:
            book.refuse_stale()
            if book.rubric and not book.sheet_paths():
                path = book.folder / FILE
                raise UserError(
                    f"There is no {path}. Run `pa4 sheet {book.folder}`, and fill it in."
                )
            refuse_overlooked_extensions(book, term.books)
        changes = [book.close() for book in books]
        totals = [total for book in books for total in book.totals if total.student.is_listed]
        rosters = filter(None, (book.facts.latest(Roster) for book in books))
        columns = list(dict.fromkeys(column for roster in rosters for column in roster.columns))
        parts = [book.part.id for book in books]
        exports = Gradebooks(term.course, parts, _by_person(totals), columns)
        write_final(out / "final.csv", term.course, totals)
        written = [out / "final.csv", *exports.write(out)]
        # An earlier merge's files must not be left to be imported in place of these.
        every_total = [total for book in term.books.values() for total in book.totals]
        for folder in (book.folder for book in term.books.values()):
            if is_outdated(folder / "final.csv", every_total):
                remove_gradebooks(folder, term.course)
                (folder / "final.csv").unlink()
                books[0].notes.append(
                    f"Removed what an earlier merge wrote in {folder}: its totals have changed."
                )
        for book in books:
            write_views(book)

    print(f"Wrote {', '.join(path.name for path in written)} in {out}.")
    for book, own in zip(books, changes, strict=True):
        gradebook.tell_changes(book, own, "merge")
        for total in (each for each in book.totals if not each.student.is_listed):
            say(f"Left out {total.student.person.name[:60]}, who is not on the roster.")
            if total.reading and not total.student.person.identifiers():
                owning = f"pa4 rule {book.folder} STUDENT --owns {shlex.quote(total.upload)}"
                say(f"If that upload is a listed student's, say so with `{owning}`.")
    for total in (each for each in totals if each.total and not each.reading):
        if any(total.points.values()):
            say(f"{total.student.person.name[:60]} has marks and no upload. Is that the right row?")
    pending = sorted(
        (t for t in totals if t.pending), key=lambda t: all(h.is_routine for h in t.holds)
    )
    print(f"Final grades: {len(totals) - len(pending)}. Left blank: {len(pending)}.")
    for total in pending[:MOST_LISTED]:
        say(f"  {total.student.person.name[:60]}, {total.part}: {total.pending}")
    for book in books:
        gradebook.tell_how_to_settle(book)
        _tell_means(book)
    if flagged := sum(each.is_flagged for each in totals):
        print(f"Totals whose upload needs a look: {flagged}. See `review` in grades.csv.")
    for note in exports.notes():
        print(note)
    if unknown := sum(not total.student.person.identifiers() for total in totals):
        print(f"{unknown} have no id for Canvas to match. Grade again with --roster.")
    return 0


def _tell_means(book: Book) -> None:
    if table := marker_means(book.totals, book.rubric):
        print(f"Each marker's mean in {book.part.id}. Look for a gap before grades go out.")
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        for row in table:
            gradebook.say("  " + "  ".join(map(str.ljust, row, widths)).rstrip())


def _by_person(totals: Sequence[Total]) -> list[FinalGrades]:
    """Join each person's parts. Someone with no identifier is known by name and upload."""
    people = [total.student.person for total in totals]
    keys = [
        person.identifiers() or {(person.name, total.upload)}
        for person, total in zip(people, totals, strict=True)
    ]
    lines: dict[int, FinalGrades] = {}
    for number, person, total in zip(number_people(keys), people, totals, strict=True):
        line = lines.get(number, FinalGrades(person, {}))
        cell = EXCUSED if total.is_excused else total.total
        known = {**line.totals, total.part: cell} if cell is not None else line.totals
        lines[number] = FinalGrades(line.person.completed_by(person), known)
    return list(lines.values())
