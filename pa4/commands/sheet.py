"""`pa4 sheet`: write the marking sheet of a graded class, or bring it up to date."""

import argparse
from contextlib import ExitStack
from pathlib import Path

from pa4.classroom.pages.folder import write_views
from pa4.classroom.sheets.markers import Sheets
from pa4.commands import gradebook


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help=gradebook.FOLDER_HELP)
    parser.add_argument("--markers", nargs="+", metavar="NAME", help="split the sheet among these")
    gradebook.add_course_argument(parser)


def run(args: argparse.Namespace) -> int:
    with ExitStack() as opened:
        term = gradebook.open_term([args.folder], opened, args.course)
        (book,) = term.named
        term.name_inputs([], None)
        # Each mark must be tied to what its row shows, before the row shows anything else.
        book.read_sheets(is_strict=False)
        problems = term.try_inputs()
        book.ledger.commit()
        term.work_out()
        sheets = Sheets(book.ledger, book.rubric, book.totals)
        paths = sheets.share_out(book.students, args.markers or [])
        book.read_sheets(is_strict=False)
        term.work_out()
        changes = book.close()
        write_views(book)
    gradebook.tell_changes(book, changes)
    gradebook.tell_problems(problems)
    print(f"Fill in {', '.join(map(str, paths))}, then run `pa4 merge {args.folder}`.")
    if book.rubric:
        print("Run records can be forged: take what they show as a prompt, not as proof.")
    return 0
