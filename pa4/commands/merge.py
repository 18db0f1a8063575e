"""`pa4 merge`: add the marks to the autograded points, for final grades and for Canvas."""

import argparse
from pathlib import Path

from pa4.classroom.book import MOST_LISTED, read_book
from pa4.classroom.exports import write_exports
from pa4.classroom.final import write_final
from pa4.commands import add_marks_arguments, current_course
from pa4.kit.runtime.values import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folders", type=Path, nargs="+", metavar="DIR", help="each part's --out of pa4 grade-class"
    )
    add_marks_arguments(parser, sheets=1)  # With more, it would take the DIRs that follow it.
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: the first DIR")


def run(args: argparse.Namespace) -> int:
    course = current_course()
    book = read_book(course, args.folders, args.sheet, args.extensions)
    finals, out = book.finals, args.out or args.folders[0]
    write_final(out / "final.csv", course, finals)
    written = [out / "final.csv", *write_exports(out, course, finals)]
    pending = [each for each in finals if each.pending]
    print(f"Wrote {', '.join(path.name for path in written)} in {out}.", *book.notes, sep="\n")
    print(f"Final grades: {len(finals) - len(pending)}. Left blank: {len(pending)}.")
    for each in pending[:MOST_LISTED]:
        print(f"  {printable(each.grade.person.name, 60)}, {each.part}: {each.pending}")
    if unknown := sum(not each.grade.person.identifiers() for each in finals):
        print(f"{unknown} have no id for Canvas to match. Grade again with --roster.")
    return 0
