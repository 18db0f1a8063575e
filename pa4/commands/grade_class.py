"""`pa4 grade-class`: grade a folder of submissions, or an export."""

import argparse
from contextlib import ExitStack, closing
from pathlib import Path

from pa4.classroom.grades import collect, write_csv
from pa4.classroom.page import write_page
from pa4.classroom.people import add_roster, flag_repeats, read_roster
from pa4.classroom.run import grade_all, unconfined
from pa4.classroom.store import Store
from pa4.classroom.uploads import find_uploads
from pa4.commands import add_part_argument, add_script_argument, chosen_part
from pa4.errors import UserError
from pa4.grading.grader import Grader, cores
from pa4.kit.values import printable
from pa4.times import read_time


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH", help="a folder or zip of submissions")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the grades")
    add_part_argument(parser)
    add_script_argument(parser)
    parser.add_argument("--roster", type=Path, metavar="CSV", help="adds those who sent nothing")
    parser.add_argument(
        "--jobs", type=int, default=cores() + 2, help="uploads at once (default: %(default)s)"
    )


def run(args: argparse.Namespace) -> int:
    part, store = chosen_part(args.part), Store(args.out)
    if args.jobs < 1:
        raise UserError("--jobs must be at least 1.")
    if args.out.resolve() == args.path.resolve():
        raise UserError("--out must be another folder than the submissions'.")
    if store.has_class() and (other := store.load_class()[0]) != part.id:
        raise UserError(f"{args.out} holds grades of part {other}. Choose another --out.")

    with ExitStack() as opened:
        private = [args.path, args.out, *filter(None, [args.roster])]
        grader = opened.enter_context(closing(Grader(part, private)))
        found = find_uploads(args.path, args.out, opened, read_time(part.course.due))
        entries = [upload.entry for upload in found.uploads]
        if args.roster:
            entries = add_roster(entries, read_roster(args.roster))
        flag_repeats(entries)

        opened.enter_context(store.locked())
        counts = grade_all(grader, found.uploads, store, args.jobs, args.try_run)
        gaps = unconfined(found.uploads, store)
        grades = collect(entries, store)
        store.save_class(part.id, entries)
        write_csv(part, grades, store)
        page = write_page(part, grades, store, gaps)

    if found.ignored:
        print(f"Not submissions, so left out: {printable(', '.join(found.ignored), 500)}")
    for gap in gaps:
        print(f"Not confined on this host: {gap}")
    print(f"{counts['graded']} graded, {counts['unchanged']} unchanged since the last run.")
    if counts["failed"]:
        print(f"The grader failed on {counts['failed']}, which have no grade. Run this again.")
    if flagged := sum(bool(grade.review) for grade in grades):
        print(f"{flagged} need{'s' * (flagged == 1)} a person's look.")
    print(f"Grades: {args.out / 'grades.csv'}\nOpen {page.resolve().as_uri()}")
    return 1 if counts["failed"] else 0
