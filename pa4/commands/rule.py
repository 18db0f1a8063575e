"""`pa4 rule`: settle a hold or an appeal. Each ruling is kept, with its time and its reason."""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from pa4.classroom.book import Book
from pa4.classroom.ledger.facts import Fact, Rules, Ruling
from pa4.classroom.ledger.grading import now
from pa4.classroom.pages.folder import write_views
from pa4.classroom.sheets.recording import overriding
from pa4.classroom.totals.attempts import Attempt
from pa4.classroom.totals.holds import Why
from pa4.classroom.totals.order import is_before, is_in_same_minute
from pa4.classroom.totals.readings import NO_UPLOAD, Reading
from pa4.classroom.totals.reckoning import Reckoning
from pa4.classroom.totals.total import Total
from pa4.commands import grade_class, gradebook
from pa4.errors import UserError
from pa4.grading.grader import Grader
from pa4.spec.times import in_words


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help=gradebook.FOLDER_HELP)
    who = parser.add_mutually_exclusive_group(required=True)
    who.add_argument("student", nargs="?", metavar="STUDENT", help="an id, an email or a name")
    about = "everyone with no time, a grade in doubt, or marks held by a change of the rubric"
    who.add_argument("--all", action="store_true", help=about)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--count", metavar="UPLOAD", help="count this attempt")
    what.add_argument("--at", metavar="TIME", help="it was handed in at this time")
    what.add_argument("--on-time", action="store_true", help="it was handed in on time")
    what.add_argument("--keep-marks", action="store_true", help="the marks stand as they are")
    what.add_argument("--keep-grade", action="store_true", help="the grade in doubt stands")
    about = "grade this copy in the upload; repeat it for each file that has several"
    what.add_argument("--use", action="append", metavar="FILE", help=about)
    what.add_argument("--owns", metavar="UPLOAD", help="this upload is theirs, or theirs too")
    what.add_argument("--disowns", metavar="UPLOAD", help="this upload is not theirs")
    about = "with --count: fill its gaps from the upload before it or, for an email, the latest"
    parser.add_argument("--over", action="store_true", help=about)
    emails = parser.add_mutually_exclusive_group()
    about = "with --count: what was emailed afterwards stays on top"
    emails.add_argument("--with-emails", action="store_true", help=about)
    about = "with --count: what was emailed afterwards is left out"
    emails.add_argument("--without-emails", action="store_true", help=about)
    about = "with --at or --on-time: which attempt (default: the one that sets the penalty)"
    parser.add_argument("--upload", metavar="UPLOAD", help=about)
    parser.add_argument("--reason", default="", help="`pa4 explain` shows it, and students do not")
    gradebook.add_course_argument(parser)


def run(args: argparse.Namespace) -> int:
    _refuse_bad_arguments(args)
    with ExitStack() as opened:
        term = gradebook.open_term([args.folder], opened, args.course)
        (book,) = term.named
        book.read_sheets(is_strict=False)
        term.read_extensions()
        term.work_out()
        student = None if args.all else gradebook.one_student(book, args.student)
        reckoning = book.reckoning()
        totals = [each for each in book.totals if student in (None, each.student)]
        facts = [fact for total in totals for fact in _facts(args, book, reckoning, total)]
        for fact in facts:
            book.ledger.add(fact)
        book.forget_students()
        term.work_out()
        if any(hold.why is Why.STALE for total in book.totals for hold in total.holds):
            with closing(Grader(book.part, [book.folder])) as grader:
                grade_class.bring_up_to_date(term, grader, grade_class.JOBS)
        changes = book.close()
        write_views(book, with_uploads=True)

    print(f"Rulings made: {sum(isinstance(fact, Ruling) for fact in facts)}.")
    gradebook.tell_changes(book, changes)
    for total in book.totals:
        if student and book.students.labelled(student.label) is total.student:
            result = total.pending if total.total is None else f"{total.total:g}"
            gradebook.say(f"{total.student.person.name}: {result}.")
            if args.at or args.on_time:
                when = in_words(total.handed_in) or "at an unknown time"
                lateness = f"is {total.lateness}" if total.lateness else "has no late penalty"
                print(f"The work that counts came {when}, and {lateness}.")
    if args.all:
        gradebook.tell_how_to_settle(book)
    print("`pa4 merge` writes the final grades.")
    return 0


def _refuse_bad_arguments(args: argparse.Namespace) -> None:
    is_about_time = args.at is not None or args.on_time
    if args.all and (args.upload or not (is_about_time or args.keep_grade or args.keep_marks)):
        raise UserError("--all goes only with --at, --on-time, --keep-grade or --keep-marks.")
    if (args.over or args.with_emails or args.without_emails) and not args.count:
        raise UserError("--over, --with-emails and --without-emails go with --count.")
    if args.upload and not is_about_time:
        raise UserError("--upload goes with --at or --on-time.")


def _facts(
    args: argparse.Namespace, book: Book, reckoning: Reckoning, total: Total
) -> Iterator[Fact]:
    def ruling(rules: Rules, attempt: Attempt | None, time: str = "") -> Ruling:
        number = attempt.first.number if attempt else 0
        return Ruling(rules, total.student.label, number, time, args.reason, now())

    if args.count:
        attempt = gradebook.one_attempt(args.count, total.student.attempts)
        own = ruling(Rules.COUNT_OVER if args.over else Rules.COUNT, attempt)
        own = replace(own, under=_emails_kept(args, reckoning, total, attempt))
        for member in book.students.owners[attempt]:
            # A member who has other uploads too may have left the group.
            if set(member.attempts) <= set(total.student.attempts):
                yield replace(own, student=member.label)
            else:
                book.notes.append(
                    f"This does not rule for {member.person.name}, who has other uploads."
                )
    elif name := args.owns or args.disowns:
        same_key = [each for each in book.students.attempts if each.entry.key == name]
        same_key = [each for each in same_key if not each.is_by_hand]  # Each email has a ruling.
        attempt = gradebook.one_attempt(name, same_key[:1] or book.students.attempts)
        yield ruling(Rules.OWNS if args.owns else Rules.DISOWNS, attempt)
    elif args.use:
        attempt, work = _chosen(args.use, book, total)
        yield replace(ruling(Rules.USE, attempt), work=(work,), files=tuple(args.use))
    elif args.keep_grade:
        if total.reading and any(hold.why is Why.DOUBT for hold in total.holds):
            yield replace(ruling(Rules.KEEP_GRADE, total.reading.top), work=total.reading.work)
        elif not args.all:
            raise UserError("Their grade is not held as in doubt. `pa4 explain` says what is.")
    elif args.keep_marks:
        if not args.all or any(hold.why is Why.NEW_RUBRIC for hold in total.holds):
            yield from _kept_marks(book, reckoning, total, with_report=not args.all)
            yield ruling(Rules.KEEP_MARKS, total.reading.top if total.reading else None)
    elif args.at or args.on_time:
        time = gradebook.given_time(book, args.at)
        for attempt in _to_be_timed(args, reckoning, total):
            yield ruling(Rules.TIME if args.at else Rules.ON_TIME, attempt, time)
    else:
        raise UserError("The ruling's value is empty, so nothing was ruled.")


def _emails_kept(
    args: argparse.Namespace, reckoning: Reckoning, total: Total, chosen: Attempt
) -> tuple[int, ...]:
    """Give the emails that stay on top of the attempt that is to count."""
    deadline = reckoning.deadline(total.student.attempts)
    emails = [each for each in total.student.attempts if each.is_by_hand and each is not chosen]
    emails = [each for each in emails if not is_before(each, chosen, deadline)]
    # To settle what lies below an email, or to settle it anew, says nothing of the email.
    on_top = [each for hold in total.holds for each in hold.emails]
    if not on_top and (last := total.ruling) and last.under:
        on_top = [e for e in emails if e.first.number in last.under or e.first.run > last.run]
    in_question = [each for each in emails if each in on_top]
    if in_question and not (args.with_emails or args.without_emails):
        names = " and ".join(each.name for each in in_question)
        raise UserError(f"Does {names} still count? Add --with-emails or --without-emails.")
    return tuple(each.first.number for each in in_question or emails) if args.with_emails else ()


def _chosen(files: Sequence[str], book: Book, total: Total) -> tuple[Attempt, str]:
    """Give the attempt that has these copies, and store its work as they make it."""
    offered = []
    for attempt in (layer for reading in total.readings for layer in reading.layers):
        first = book.ledger.submission(attempt.latest.work)
        for each in (first, *first.rivals) if first.rivals else ():
            if set(each.choice) == set(files):
                return attempt, book.ledger.keep_submission(replace(each, rivals=()))
            offered.append(" with ".join(each.choice))
    choices = "; ".join(dict.fromkeys(offered)) or "none"
    raise UserError(f"That is no choice among the copies in their upload. There are: {choices}.")


def _to_be_timed(args: argparse.Namespace, reckoning: Reckoning, total: Total) -> list[Attempt]:
    if args.all:
        return reckoning.untimed(total.student)
    if args.upload:
        return [gradebook.one_attempt(args.upload, total.student.attempts)]
    tops = {reckoning.timed_by(reading) for reading in total.readings}
    if len(tops) != 1:
        names = ", ".join(each.name for each in total.student.attempts) or "none"
        raise UserError(f"Say which attempt with --upload. Theirs are: {names}.")
    # The attachments of one email may have been added one at a time.
    (top,), deadline = tops, reckoning.deadline(total.student.attempts)
    emails = (each for each in total.student.attempts if each.is_by_hand and each is not top)
    return [top, *(each for each in emails if is_in_same_minute(each, top, deadline))]


def _kept_marks(
    book: Book, reckoning: Reckoning, total: Total, with_report: bool
) -> Iterator[Fact]:
    """Tie the marks to today's rubric and, for one student, to the report that now counts."""
    if with_report and any(hold.why is Why.WHICH_UPLOAD for hold in total.holds):
        raise UserError("Say first which upload counts, with --count.")
    report = _report_of(total.readings)
    shared = reckoning.shared_marks(total.student, total.reading) if total.reading else {}
    # A row's marks may be for a report that still counts for its own student.
    mates = [each for each in shared if _report_of(reckoning.readings(each)) == report]
    for row in map(reckoning.marks_of, (total.student, *mates)):
        kept = []
        for mark in (each for each in row.marks if each.line in book.rubric):
            if mark.points > (most := book.rubric[mark.line]):
                name = total.student.person.name
                raise UserError(
                    f"{name!r} has {mark.points:g} for {mark.line}, which is over {most:g}."
                )
            kept.append(replace(mark, most=most, report=report if with_report else mark.report))
        is_open = row.overrides_nothing and not (with_report and row == total.marks)
        if row.override is not None and row == total.marks:
            now = overriding(row, total.student, book.part.course.possible(book.part.id))
            row = now if with_report else replace(now, override_after=row.override_after)
        yield replace(row, marks=tuple(kept), overrides_nothing=is_open, run=0)


def _report_of(readings: Sequence[Reading]) -> str:
    return readings[0].report_id if readings else NO_UPLOAD
