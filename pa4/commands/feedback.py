"""`pa4 feedback`: write a page for each student, and pack the pages for a bulk return."""

import argparse
from datetime import datetime, timezone
from pathlib import Path

from pa4.classroom.book import read_book
from pa4.classroom.exports import pack_feedback
from pa4.classroom.feedback import FOLDER, kinds_shown, write_feedback
from pa4.classroom.store import Store
from pa4.commands import add_marks_arguments, current_course


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the --out of pa4 grade-class")
    add_marks_arguments(parser, sheets="+")


def run(args: argparse.Namespace) -> int:
    course, store, now = current_course(), Store(args.folder), datetime.now(timezone.utc)
    part, _ = store.load_class()  # A mistyped DIR is refused before the lock would make it.
    with store.locked():
        book = read_book(course, [args.folder], args.sheet, args.extensions, needs_marks=False)
        for note in book.notes:
            print(note)
        pages = write_feedback(course, book.finals, store, now)
        print(f"Pages written to {args.folder / FOLDER}: {len(pages)}.")
        if blank := sum(final.total is None and not final.is_excused for final, _ in pages):
            print(f"Pages with no total yet: {blank}. `pa4 merge` says why.")
        for is_public, is_shown in kinds_shown(course, part, now).items():
            if not is_shown:
                kind = "public" if is_public else "hidden"
                setting = getattr(course.feedback, kind)
                print(f'The {kind} checks are left out, since the course has {kind} = "{setting}".')
        for path in pack_feedback(args.folder, pages):
            print(f"Wrote {path}, for a bulk return.")
        if grouped := sum(len(final.grade.entry.people) > 1 for final, _ in pages):
            print(f"Pages to send one by one, since a group shares what is returned: {grouped}.")
    return 0
