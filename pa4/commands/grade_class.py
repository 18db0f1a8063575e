"""`pa4 grade-class`: grade a folder of submissions, or an export."""

import argparse
import re
from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from pa4.classroom.book import MOST_LISTED, with_lateness
from pa4.classroom.changes import changes, write_changes
from pa4.classroom.enrolment import enrol
from pa4.classroom.grades import collect, write_csv
from pa4.classroom.items import Found, Upload
from pa4.classroom.page import write_page
from pa4.classroom.person import Entry, Person
from pa4.classroom.roster_file import read_roster
from pa4.classroom.run import grade_all, is_superseded, stored_uploads, unconfined
from pa4.classroom.store import Store
from pa4.classroom.uploads import find_uploads
from pa4.commands import add_part_argument, add_script_argument, chosen_part
from pa4.errors import UserError
from pa4.grading.grader import Grader, cores
from pa4.intake.listing import list_path
from pa4.kit.runtime.values import printable
from pa4.spec.part import Part
from pa4.spec.times import read_time, require_time


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH", help="a folder or zip of submissions")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the grades")
    add_part_argument(parser)
    add_script_argument(parser)
    parser.add_argument("--roster", type=Path, metavar="CSV", help="adds those who sent nothing")
    parser.add_argument("--student", metavar="NAME_OR_ID", help="PATH is this student's one upload")
    parser.add_argument("--at", metavar="TIME", help="when uploads that have no time came in")
    parser.add_argument(
        "--forget", action="append", default=[], metavar="UPLOAD", help="drop a stored upload"
    )
    parser.add_argument("--only", action="store_true", help="drop every upload that is not in PATH")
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
        found = _find(args, part, opened)
        roster = read_roster(args.roster) if args.roster else store.roster()

        opened.enter_context(store.locked())
        entries, uploads = _add_to_class(args, part, found.uploads, roster, store)
        # This refuses a bad due time or extension now, and not after the grading.
        with_lateness(part.course, part.id, collect(entries, store), args.out)
        # Saved first, so that an interruption leaves these uploads' old grades marked as stale.
        store.save_class(part.id, entries, roster)
        known = set(changes(entries, store))
        counts = grade_all(grader, uploads, store, args.jobs, args.try_run)
        store.save_class(part.id, entries, roster)

        gaps = unconfined(uploads, store)
        grades = with_lateness(part.course, part.id, collect(entries, store), args.out)
        write_csv(part, grades, store)
        write_changes(every_change := list(changes(entries, store)), store)
        page = write_page(part, grades, store, gaps)

    for change in [each for each in every_change if each not in known][:MOST_LISTED]:
        before, after = ("none" if n is None else f"{n:g}" for n in (change.before, change.after))
        print(f"Changed: {printable(change.name, 60)}, from {before} to {after} ({change.why}).")
    if len(every_change) > len(known):
        print(f"Every change is in {args.out / 'changes.csv'}, and the old grades in history/.")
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


def _find(args: argparse.Namespace, part: Part, opened: ExitStack) -> Found:
    due = read_time(part.course.due_for(part.id))
    if not args.student:
        found = find_uploads(args.path, args.out, opened, due, part)
    elif args.path.exists():
        key = re.sub(r"[^\w@.-]+", "_", args.student).strip(".")[:80] + "-by-hand"
        listing = partial(list_path, args.path.resolve())
        found = Found([Upload(Entry(key, [Person(args.student)]), listing)])
    else:
        raise UserError(f"There is no folder or file at {args.path}.")
    time = require_time(args.at, "--at", due.tzinfo if due else None).isoformat() if args.at else ""
    for upload in found.uploads:
        upload.entry.time = upload.entry.time or time
        upload.entry.source = args.path.resolve().name
    return found


def _add_to_class(
    args: argparse.Namespace,
    part: Part,
    new: Sequence[Upload],
    roster: Sequence[Person],
    store: Store,
) -> tuple[list[Entry], list[Upload]]:
    """Give the whole class, and all its uploads that can be graded: the new and the stored."""
    stored = store.load_class()[1] if store.has_class() else []
    if unknown := set(args.forget) - {each.key for each in (*stored, *(u.entry for u in new))}:
        raise UserError(f"There is no upload called {min(unknown)}. grades.csv has their names.")
    run = 1 + max((entry.run for entry in stored), default=0)
    earlier = {entry.key: entry for entry in stored}
    new = [upload for upload in new if upload.entry.key not in args.forget]
    for upload in [] if args.only else list(new):
        before = earlier.get(upload.entry.key)
        if before and is_superseded(upload, before, part, store):
            print(printable(f"Kept the later upload of {before.key}, from {before.source}.", 200))
            new.remove(upload)
    for entry in (upload.entry for upload in new):
        before = earlier.get(entry.key)
        entry.run, entry.first_run = run, before.first_run if before else run
        if before and before.source == entry.source:
            entry.time = entry.time or before.time  # It came from --at.
    kept = [] if args.only else [entry for entry in stored if entry.key not in args.forget]
    entries = enrol(kept, [upload.entry for upload in new], roster)
    for key in earlier.keys() - {entry.key for entry in entries} - {""}:
        store.forget(key)
    others = [entry for entry in entries if entry.key and entry.run != run]
    return entries, [*new, *stored_uploads(others, store)]
