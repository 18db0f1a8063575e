"""`pa4 sheet`: write the marking sheet of a graded class, or bring it up to date."""

import argparse
from pathlib import Path

from pa4.classroom import sheet
from pa4.classroom.grades import collect
from pa4.classroom.store import Store
from pa4.commands import current_course


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the --out of pa4 grade-class")


def run(args: argparse.Namespace) -> int:
    store, path = Store(args.folder), args.folder / sheet.FILE
    part, entries = store.load_class()
    rubric = current_course().report.get(part, {})
    with store.locked():
        sheet.Sheet(path, rubric, collect(entries, store)).refresh()
    print(f"Fill in {path}, then run `pa4 merge {args.folder}`.")
    if rubric:
        print("Run records can be forged: take what they show as a prompt, not as proof.")
    return 0
