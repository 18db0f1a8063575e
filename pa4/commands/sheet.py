"""`pa4 sheet`: write the marking sheet of a graded class, or bring it up to date."""

import argparse
from pathlib import Path

from pa4.classroom.book import with_lateness
from pa4.classroom.grades import collect
from pa4.classroom.markers import share_out
from pa4.classroom.store import Store
from pa4.commands import current_course


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the --out of pa4 grade-class")
    parser.add_argument("--markers", nargs="+", metavar="NAME", help="split the sheet among these")


def run(args: argparse.Namespace) -> int:
    course, store = current_course(), Store(args.folder)
    part, entries = store.load_class()
    rubric = course.report.get(part, {})
    with store.locked():
        grades = with_lateness(course, part, collect(entries, store), args.folder)
        paths = share_out(args.folder, rubric, grades, args.markers or [])
    print(f"Fill in {', '.join(map(str, paths))}, then run `pa4 merge {args.folder}`.")
    if rubric:
        print("Run records can be forged: take what they show as a prompt, not as proof.")
    return 0
