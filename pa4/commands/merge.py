"""`pa4 merge`: add the marks to the autograded points, for final grades and for Canvas."""

import argparse
from pathlib import Path

from pa4.classroom import sheet
from pa4.classroom.final import Final, finish, write_canvas, write_final
from pa4.classroom.grades import collect
from pa4.classroom.store import Store
from pa4.commands import current_course
from pa4.errors import UserError
from pa4.kit.values import printable

MOST_LISTED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folders", type=Path, nargs="+", metavar="DIR", help="each part's --out of pa4 grade-class"
    )
    parser.add_argument(
        "--sheet", type=Path, help=f"the first DIR's marks (default: its {sheet.FILE})"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: the first DIR")


def run(args: argparse.Namespace) -> int:
    course = current_course()
    finals: list[Final] = []
    for number, folder in enumerate(args.folders):
        store = Store(folder)
        part, entries = store.load_class()
        if part not in course.points or any(each.part == part for each in finals):
            raise UserError(
                f"{folder} holds part {part}, which is given twice or not in the course."
            )
        grades, rubric = collect(entries, store), course.report.get(part, {})
        path = args.sheet if args.sheet and number == 0 else folder / sheet.FILE
        if not path.exists() and (rubric or path == args.sheet):
            raise UserError(f"There is no {path}. Run `pa4 sheet {folder}`, and fill it in.")
        marks = sheet.Sheet(path, rubric, grades).marks() if path.exists() else {}
        finals += finish(course, part, grades, marks)

    out = args.out or args.folders[0]
    write_final(out / "final.csv", course, finals)
    write_canvas(out / "canvas.csv", course, finals)
    pending = [each for each in finals if each.pending]
    print(f"Wrote {out / 'final.csv'} and {out / 'canvas.csv'}.")
    print(f"Final grades: {len(finals) - len(pending)}. Left blank: {len(pending)}.")
    for each in pending[:MOST_LISTED]:
        print(f"  {printable(each.grade.person.name, 60)}, {each.part}: {each.pending}")
    if unknown := sum(not each.grade.person.identifiers() for each in finals):
        print(f"{unknown} have no id for Canvas to match. Grade again with --roster.")
    return 0
