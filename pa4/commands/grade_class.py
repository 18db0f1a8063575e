"""`pa4 grade-class`: grade a folder of submissions, or an export."""

import argparse
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from pa4.classroom.book import MOST_LISTED, Book
from pa4.classroom.ledger.facts import Dropped, Roster, Sighting, Source
from pa4.classroom.ledger.grading import grade_all, outdated
from pa4.classroom.ledger.receiving import Receiver, half_read_sources
from pa4.classroom.lms.items import Found
from pa4.classroom.lms.roster import read_roster
from pa4.classroom.lms.uploads import find_uploads, one_student_s, repair_of
from pa4.classroom.pages.class_page import unconfined
from pa4.classroom.pages.explanation import described
from pa4.classroom.pages.folder import indented, show_file, write_views
from pa4.classroom.pages.lines import lines_of
from pa4.classroom.term import Term
from pa4.classroom.totals.attempts import Attempt
from pa4.classroom.totals.lateness import due_time
from pa4.classroom.totals.order import minutes
from pa4.classroom.totals.readings import Reading
from pa4.classroom.wording import shortened
from pa4.commands import add_script_argument, gradebook
from pa4.commands.gradebook import say
from pa4.errors import UserError
from pa4.grading.grader import Grader, cores
from pa4.spec.times import read_time

JOBS = cores() + 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about = "a folder or zip of submissions; without it, only what is stored is graded again"
    parser.add_argument("path", type=Path, nargs="?", metavar="PATH", help=about)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the grades")
    parser.add_argument("--part", default="", help="default: that of DIR, or the course's first")
    add_script_argument(parser)
    parser.add_argument("--roster", type=Path, metavar="CSV", help="adds those who sent nothing")
    parser.add_argument("--student", metavar="NAME_OR_ID", help="PATH is this student's one upload")
    about = "PATH has your mended copy of this upload's files, which keeps its time and its owners"
    parser.add_argument("--repairs", metavar="UPLOAD", help=about)
    parser.add_argument("--at", metavar="TIME", help="when the new uploads came, if unknown")
    parser.add_argument(
        "--forget", action="append", default=[], metavar="UPLOAD", help="drop an upload or export"
    )
    parser.add_argument("--only", action="store_true", help="drop every upload that is not in PATH")
    parser.add_argument(
        "--jobs", type=int, default=JOBS, help="uploads at once (default: %(default)s)"
    )
    gradebook.add_course_argument(parser)


def run(args: argparse.Namespace) -> int:
    _refuse_bad_arguments(args)
    with ExitStack() as opened:
        term = gradebook.open_term(
            [args.out], opened, args.course, args.part if args.path else None
        )
        (book,) = term.named
        private = list(filter(None, [args.path, args.out, args.roster]))
        grader = opened.enter_context(closing(Grader(book.part, private)))
        term.try_inputs()  # What was typed so far is for the uploads that were there.
        repaired = _repaired(args, book)
        found = repair_of(args.path, repaired.entry) if repaired else _find(args, book, opened)
        seen = _add_to_class(args, book, found, repaired)
        problems = term.try_inputs()
        counts = bring_up_to_date(term, grader, args.jobs)
        changes = book.close()
        lines = write_views(book, with_uploads=True)

    gradebook.tell_changes(book, changes)
    gradebook.tell_problems(problems)
    if repaired:
        _tell_of_repair(book, repaired)
    else:
        _tell_of_uploads(args, book, seen)
    if found.ignored:
        say(f"Not submissions, so left out: {', '.join(found.ignored)[:500]}")
    for gap in unconfined(lines):
        print(f"Not confined on this host: {gap}")
    print(f"{counts['graded']} graded, {counts['unchanged']} unchanged since the last run.")
    if counts["failed"]:
        print(f"The grader failed on {counts['failed']}, which have no grade. Run this again.")
    if flagged := sum(bool(line.flags) for line in lines if line.counts):
        need = "needs" if flagged == 1 else "need"
        print(f"{flagged} {need} a person's look. That includes any who are held.")
    gradebook.tell_how_to_settle(book)
    print(f"Grades: {args.out / 'grades.csv'}\nOpen {(args.out / 'index.html').resolve().as_uri()}")
    return 1 if counts["failed"] else 0


def bring_up_to_date(term: Term, grader: Grader, jobs: int) -> Counter[str]:
    """Grade whatever may count, or is shown, and work out the totals. Count the uploads."""
    (book,) = term.named
    term.work_out()
    book.ledger.commit()
    keys: dict[tuple[str, ...], set[str]] = {}
    new: set[str] = set()
    for line in lines_of(book):
        if line.reading:
            keys.setdefault(line.reading.work, set()).add(line.key)
            if line.reading.top.first.run == book.ledger.run:
                new.add(line.key)
    weighed = ((*total.readings, *total.long_shots) for total in book.totals)
    rivals = (each.work for readings in weighed for each in readings)
    repaired = (Reading((each,)).work for each in book.students.attempts if each.repairs)
    works = outdated(book.ledger, book.part, dict.fromkeys([*keys, *rivals, *repaired]))
    # A new upload may have the very code of an old one, and so its grade.
    reused = (key for work in keys.keys() - works for key in keys[work])
    counts = Counter("graded" if key in new else "unchanged" for key in reused)
    for grade in grade_all(grader, book.ledger, works, jobs):
        counts["failed" if grade.error else "graded"] += len(keys.get(grade.work, ()))
        for key in keys.get(grade.work, ()) if grade.results else ():
            results = indented(book.ledger.content(grade.results))
            show_file(book.folder / "results" / f"{key}.json", results)
    term.work_out()
    return counts


def _refuse_bad_arguments(args: argparse.Namespace) -> None:
    if args.jobs < 1:
        raise UserError("--jobs must be at least 1.")
    if args.path is None and (args.student or args.repairs or args.at or args.only):
        raise UserError("--student, --repairs, --at and --only need a PATH.")
    if args.repairs is not None and (args.student or args.at or args.only):
        raise UserError("A repair has its upload's time and owners, so give --repairs alone.")
    if args.student and args.only:
        raise UserError("--only would drop every other student's upload. Use --forget.")
    if args.path and not args.path.exists():
        raise UserError(f"There is no folder or zip at {args.path}.")
    if args.path and args.out.resolve() == args.path.resolve():
        raise UserError("--out must be another folder than the submissions'.")


def _repaired(args: argparse.Namespace, book: Book) -> Attempt | None:
    """A copy that is given the very minute of an upload is a repair of it too."""
    if args.repairs is not None:
        attempts = book.students.attempts
        theirs = [each for one in book.students.called(args.repairs) for each in one.attempts]
        is_named = any(args.repairs == each.name for each in attempts)
        if len(theirs) == 1 and not is_named:
            return theirs[0]
        return gradebook.one_attempt(args.repairs, attempts if is_named else theirs or attempts)
    time = read_time(gradebook.given_time(book, args.at))
    students = book.students.called(args.student) if args.student else []
    if not time or len(students) != 1:
        return None
    uploads = [each for each in students[0].attempts if not each.is_by_hand]
    deadline = book.reckoning().deadline(uploads)
    same = [each for each in uploads if minutes(deadline.times_of(each)) == minutes([time])]
    return same[0] if len(same) == 1 else None


def _find(args: argparse.Namespace, book: Book, opened: ExitStack) -> Found:
    if args.path is None:
        return Found()
    if args.student:
        return one_student_s(args.path, args.student)
    return find_uploads(args.path, args.out, opened, book.part)


def _add_to_class(
    args: argparse.Namespace, book: Book, found: Found, repaired: Attempt | None
) -> list[Attempt]:
    """Give the attempts that PATH holds."""
    ledger, course = book.ledger, book.part.course
    time = gradebook.given_time(book, args.at)
    roster = Roster(*read_roster(args.roster)) if args.roster else None
    if time or course.late.deducts or any(each.entry.time for each in found.uploads):
        due_time(course, book.part.id)  # A bad one is refused now, and not after the grading.
    unread = set(half_read_sources(book.facts))
    names = {name for each in _with_repairs(book) for name in (each.name, each.entry.key)}
    names |= {upload.entry.key for upload in found.uploads}
    names |= unread | {each.source for each in _exported(book.students.attempts)}
    if unknown := set(args.forget) - names:
        raise UserError(f"There is no upload called {min(unknown)}. grades.csv has their names.")

    dropped = _forgotten(_with_repairs(book), set(args.forget) - unread)
    numbers: set[int] = set()
    if args.path:
        kept = [upload for upload in found.uploads if upload.entry.key not in args.forget]
        source, repairs = args.path.resolve().name, repaired.first.number if repaired else 0
        receiver = Receiver(ledger, book.part, source, time, args.try_run, repairs)
        numbers.update(receiver.receive(replace(found, uploads=kept)))
    if roster and (roster.receipts or roster != book.facts.latest(Roster)):
        ledger.add(roster)
    for name in unread.intersection(args.forget):
        ledger.add(Source(name, is_read=True))
    book.forget_students()
    if args.only:
        others = (each for each in book.students.attempts if not _is_among(each, numbers))
        dropped = {each.number for attempt in others for each in attempt.sightings}
    if dropped:
        gone = (a for a in _with_repairs(book) if all(s.number in dropped for s in a.sightings))
        book.notes.append(f"Uploads dropped: {', '.join(a.name for a in gone)[:500] or 'none'}.")
        named = [a for a in book.students.attempts if {a.name, a.entry.key} & {*args.forget}]
        by_name = {each.number for attempt in named for each in attempt.sightings}
        ledger.add(Dropped(tuple(sorted(dropped)), tuple(sorted(dropped & by_name))))
        book.forget_students()
    return [each for each in book.students.attempts if _is_among(each, numbers)]


def _with_repairs(book: Book) -> list[Attempt]:
    return [each for attempt in book.students.attempts for each in attempt.pieces]


def _forgotten(attempts: Sequence[Attempt], names: Collection[str]) -> set[int]:
    """Give the sightings that are meant by the names of attempts, of their keys, or of exports.

    Each download may have had the same name, so an export's name means what it last added.
    """
    named = [each for each in attempts if each.name in names or each.entry.key in names]
    numbers = {each.number for attempt in named for each in attempt.sightings}
    for source in set(names) - {name for each in named for name in (each.name, each.entry.key)}:
        own = [each for each in _exported(attempts) if each.source == source]
        last_run = max((each.run for each in own), default=0)
        numbers |= {each.number for each in own if each.run == last_run}
    return numbers


def _exported(attempts: Sequence[Attempt]) -> list[Sighting]:
    return [each for attempt in attempts if not attempt.is_by_hand for each in attempt.sightings]


def _is_among(attempt: Attempt, sightings: Collection[int]) -> bool:
    return any(each.number in sightings for each in attempt.sightings)


def _tell_of_repair(book: Book, repaired: Attempt) -> None:
    for total in book.totals:
        for attempt in (each for each in total.student.attempts if each.first is repaired.first):
            name = total.student.person.name
            if total.reading and attempt not in total.reading.layers:
                counting = described(total.reading)
                say(f"This repairs {attempt.name}, but {counting} counts for {name}.")
            else:
                say(f"For {name}, this lies over {attempt.name} as a repair, and shares its time.")


def _tell_of_uploads(args: argparse.Namespace, book: Book, seen: Sequence[Attempt]) -> None:
    if args.at and not args.student:
        time = gradebook.given_time(book, args.at)
        timed = [each for each in seen if time in each.given_times and not each.entry.time]
        if timed:
            say(f"Given this time: {', '.join(shortened([a.name for a in timed], MOST_LISTED))}.")
        deadline = book.reckoning().deadline
        if late := [a for a in timed if deadline([a]).lateness_of(a)[0].is_late]:
            print(f"That time is late, for {len(late)} of them.")
        if kept := len(seen) - len(timed):
            print(f"Uploads that did not get this time: {kept}. `pa4 rule` changes a time.")
    totals = {total.student: total for total in book.totals}
    for attempt in seen if args.student else ():
        for total in (totals[owner] for owner in book.students.owners[attempt]):
            name, reading = total.student.person.name, total.reading
            is_idle = not (attempt.latest.has_code or attempt.latest.reports)
            if not total.student.is_listed:
                say(f"{' '.join(attempt.flags)} Give it to its owner with `pa4 rule --owns`.")
            elif is_idle and not (reading and attempt in reading.layers[:-1]):
                say(f"This has no work on the tasks and no report, so it adds nothing for {name}.")
            elif reading and attempt not in reading.layers:
                why = "was ruled to count" if total.ruling else "is later"
                say(f"For {name}, {described(reading)} {why}, so it still counts.")
            elif reading and len(reading.layers) > 1:
                say(f"For {name}, this lies over an earlier upload: {described(reading)}.")
            elif len(total.readings) > 1:
                say(f"For {name}, this or another attempt may be the one that counts.")
            elif len(total.student.attempts) > 1:
                say(f"For {name}, this takes the place of the earlier uploads.")
            else:
                say(f"This is the first upload of {name}.")
            if reading and attempt in reading.layers and total.late_step:
                say(f"With this, the work of {name} is {total.lateness}.")
        if mates := [each.person.name for each in totals if attempt in each.from_mates]:
            say(
                f"It may be meant for {'; '.join(mates)} too. Say so with `pa4 rule DIR STUDENT "
                f"--owns {attempt.name}`, or else `--disowns`."
            )
