"""`pa4 feedback`: write a page for each student, and pack the pages for a bulk return."""

import argparse
from contextlib import ExitStack
from datetime import datetime, timezone
from pathlib import Path

from pa4.classroom.lms.returns import pack_feedback
from pa4.classroom.pages.feedback import FOLDER, kinds_shown, write_feedback
from pa4.classroom.pages.folder import write_views
from pa4.commands import gradebook


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help=gradebook.FOLDER_HELP)
    gradebook.add_marks_arguments(parser, sheets="+")
    gradebook.add_course_argument(parser)


def run(args: argparse.Namespace) -> int:
    now = datetime.now(timezone.utc)
    with ExitStack() as opened:
        term = gradebook.open_term([args.folder], opened, args.course)
        (book,), course = term.named, term.course
        gradebook.read_marks(term, args)
        book.refuse_stale()
        gradebook.tell_changes(book, book.close(), "feedback")
        write_views(book)
        pages = write_feedback(book, now)
        returned = [(entry, page) for total, page in pages if (entry := total.student.returned_to)]
        packs = pack_feedback(args.folder, book.part.id, returned)

    print(f"Pages written to {args.folder / FOLDER}: {len(pages)}.")
    if blank := sum(bool(total.holds) for total, _ in pages):
        print(f"Pages with no total yet: {blank}. Each page says why.")
    for is_public, is_shown in kinds_shown(course, book.part.id, now).items():
        if not is_shown:
            kind = "public" if is_public else "hidden"
            setting = getattr(course.feedback, kind)
            print(f'The {kind} checks are left out, since the course has {kind} = "{setting}".')
    for path in packs:
        print(f"Wrote {path}, for a bulk return.")
    if grouped := sum(any(a.is_group_s for a in total.student.attempts) for total, _ in pages):
        print(f"Pages to send one by one, since a group shares what is returned: {grouped}.")
    return 0
