"""`pa4 sheet`: write the marking sheet of a graded class, or bring it up to date."""

import argparse
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from pa4.classroom.marking import Marking
from pa4.classroom.pages.folder import write_views
from pa4.classroom.sheets.comments import comments_in
from pa4.commands import gradebook
from pa4.release import handouts
from pa4.release.rubric import STAFF_GUIDE
from pa4.spec.part import Part


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help=gradebook.FOLDER_HELP)
    parser.add_argument("--markers", nargs="+", metavar="NAME", help="split the sheet among these")
    gradebook.add_course_argument(parser)


def run(args: argparse.Namespace) -> int:
    with ExitStack() as opened:
        term = gradebook.open_term([args.folder], opened, args.course)
        (book,) = term.named
        marking = Marking(term, book)
        term.name_inputs([], None)
        book.offer_comments()
        marking.take_in([], {})  # A marker's folder is about to be written again.
        problems = term.try_inputs()
        paths = marking.refresh(args.markers or [])
        book.read_sheets(is_strict=False)
        term.work_out()
        folders = marking.send_out(cache(lambda: _guide(book.part)))
        changes = book.close()
        write_views(book)
    gradebook.tell_changes(book, changes)
    gradebook.tell_problems(problems)
    print(f"Fill in {', '.join(map(str, paths))}, then run `pa4 merge {args.folder}`.")
    if folders:
        print(f"Or send each marker their folder: {', '.join(map(str, folders))}.")
        print(f"When one comes back, run `pa4 merge {args.folder} --sheet FOLDER`.")
    if book.rubric:
        print(f"A mark is a number, or codes from {comments_in(args.folder)}.")
    if flagged := sum(bool(total.record_flags()) for total in book.totals):
        print(f"Students whose run records need a look: {flagged}. See `review` in grades.csv.")
    return 0


def _guide(part: Part) -> dict[str, bytes]:
    has_guide = (part.course.root / "handouts" / f"{STAFF_GUIDE}.md").is_file()
    return handouts.for_staff(part) if has_guide else {}
