"""`pa4 explain`: show how one student's total is reached, or why it is held."""

import argparse
from contextlib import ExitStack
from pathlib import Path

from pa4.classroom.ledger.receiving import half_read_sources
from pa4.classroom.pages.explanation import explain
from pa4.commands import gradebook


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help=gradebook.FOLDER_HELP)
    parser.add_argument("student", metavar="STUDENT", help="an id, an email, a name or an upload")
    gradebook.add_course_argument(parser)


def run(args: argparse.Namespace) -> int:
    """It adds no fact."""
    with ExitStack() as opened:
        term = gradebook.open_term([args.folder], opened, args.course)
        (book,) = term.named
        student = gradebook.one_student(book, args.student)
        gradebook.tell_problems(term.try_inputs())
        term.work_out()
        if half_read_sources(book.facts):
            book.refuse_stale()
        (total,) = (each for each in book.totals if each.student is student)
        for line in explain(book, total):
            gradebook.say(line)
    return 0
