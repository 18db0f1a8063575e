"""What the commands that work on a folder of grades share."""

import argparse
import re
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from pa4.classroom.book import MOST_LISTED, Book
from pa4.classroom.ledger.facts import Change
from pa4.classroom.marking import Marking, comes_from_elsewhere
from pa4.classroom.pages.explanation import in_short
from pa4.classroom.sheets.sheet import sheets_in
from pa4.classroom.term import Term
from pa4.classroom.totals.attempts import Attempt
from pa4.classroom.totals.holds import Why
from pa4.classroom.totals.students import Student
from pa4.commands import open_course
from pa4.errors import UserError
from pa4.kit.runtime.values import printable
from pa4.spec.layout import bundled_root
from pa4.spec.times import read_time, require_time

FOLDER_HELP = "the --out of pa4 grade-class"


def add_course_argument(parser: argparse.ArgumentParser) -> None:
    about = "the course's folder, if it has moved (default: the one that graded DIR)"
    parser.add_argument("--course", type=Path, metavar="PATH", help=about)


def add_marks_arguments(parser: argparse.ArgumentParser, sheets: int | str) -> None:
    """`sheets` is how many files one `--sheet` takes, as argparse's `nargs` says it."""
    about = (
        "for the first DIR: a marker's folder or Gradescope's scores, to take in; or other sheets, "
        "to read in place of its own"
    )
    parser.add_argument(
        "--sheet", type=Path, action="extend", nargs=sheets, default=[], metavar="PATH", help=about
    )
    about = "the rubric's line for a question on Gradescope, such as 2=analysis, or 3=none"
    parser.add_argument(
        "--question", type=_question, action="append", default=[], metavar="N=LINE", help=about
    )
    about = "default: the one that was last given, or else extensions.csv in a DIR"
    parser.add_argument("--extensions", type=Path, metavar="CSV", help=about)


def _question(text: str) -> tuple[str, str]:
    number, _, line = (piece.strip() for piece in text.partition("="))
    if not (re.fullmatch(r"\d+(\.\d+)*", number) and line):
        raise argparse.ArgumentTypeError(f"{text!r} should be a question's number, = and a line")
    return number, line


def read_marks(term: Term, args: argparse.Namespace) -> None:
    """Read all that `add_marks_arguments` can name, and work out the totals."""
    returned = [path for path in args.sheet if comes_from_elsewhere(path)]
    sheets = [path for path in args.sheet if path not in returned]
    term.name_inputs([] if returned else sheets, args.extensions)
    for book in term.named:
        Marking(term, book).take_in(returned if book is term.named[0] else [], dict(args.question))
    if returned and sheets:
        term.name_inputs([*sheets_in(term.named[0].folder), *sheets], args.extensions)
    term.read_inputs()
    term.work_out()


def open_term(
    folders: Sequence[Path], opened: ExitStack, course: Path | None, new_part: str | None = None
) -> Term:
    term = Term.open(folders, opened, open_course, course, new_part)
    if term.course.root != bundled_root():
        print(f"Using the course in {term.course.root}", file=sys.stderr)
    return term


def one_student(book: Book, text: str) -> Student:
    found = book.students.called(text)
    if len(found) > 1:
        labels = ", ".join(each.label for each in found[:MOST_LISTED])
        raise UserError(printable(f"{text!r} could be several people. Give one of: {labels}.", 900))
    if not found:
        raise UserError(f"{text!r} is the id, email, name or upload of nobody in {book.folder}.")
    return found[0]


def one_attempt(name: str, attempts: Sequence[Attempt]) -> Attempt:
    found = [each for each in attempts if name in (each.name, each.entry.key)]
    if len(found) != 1:
        choices = ", ".join(each.name for each in (found or attempts)[:20]) or "none"
        raise UserError(f"{name!r} is not the name of one attempt. There are: {choices}.")
    return found[0]


def given_time(book: Book, text: str | None) -> str:
    """Give `--at` in ISO form, or nothing. Its zone is by default that of the due time."""
    if not text:
        return ""
    due = read_time(book.part.course.due_for(book.part.id))
    return require_time(text, "--at", due.tzinfo if due else None).isoformat()


def say(text: str) -> None:
    """Names and files' names come from students, so control codes in them stay text."""
    print(printable(text, max(len(text) * 10, 100)))


def tell_problems(problems: Sequence[str]) -> None:
    for problem in problems:
        say(f"Not read, so what was last read of it stands: {problem}")


def tell_changes(book: Book, changes: Sequence[Change], writes: str = "") -> None:
    """`writes` names the command that is running, if it is `merge` or `feedback`."""
    for note in dict.fromkeys(book.notes):
        say(note)
    for change in changes[:MOST_LISTED]:
        say(f"Changed: {change.name[:60]}, {in_short(change)}.")
    if changes:
        print(f"Every change is in {book.folder / 'changes.csv'}, and the old grades in history/.")
    for command, file in {"merge": "final.csv", "feedback": "feedback"}.items():
        if changes and command != writes and (book.folder / file).exists():
            print(f"What `pa4 {command}` wrote is now out of date. Run it again.")


def tell_how_to_settle(book: Book) -> None:
    holds = [
        (total, hold)
        for total in book.totals
        for hold in total.holds
        if total.student.is_listed and not hold.is_routine
    ]
    if held := len({total.student for total, _ in holds}):
        print(f"Held until you settle them: {held}. `pa4 explain {book.folder} STUDENT` says how.")
    reckoning, for_all = book.reckoning(), f"pa4 rule {book.folder} --all"
    if any(hold.why is Why.TIME and reckoning.untimed(total.student) for total, hold in holds):
        print(f"If all work with no time was on time: {for_all} --on-time")
    if sum(hold.why is Why.DOUBT for _, hold in holds) > 1:
        print(f"Once you have looked at the grades in doubt, to keep them: {for_all} --keep-grade")
    if any(hold.why is Why.NEW_RUBRIC for _, hold in holds):
        print(f"To keep the class's marks as they were typed: {for_all} --keep-marks")
