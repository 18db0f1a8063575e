"""One student's whole story in a part, as text: the answer to an appeal."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from pa4.classroom.book import Book
from pa4.classroom.ledger.facts import Change, Extension, Extensions, Marks, Rules, Ruling
from pa4.classroom.totals.attempts import Attempt
from pa4.classroom.totals.holds import Hold, Why
from pa4.classroom.totals.lateness import Deadline
from pa4.classroom.totals.order import last_of
from pa4.classroom.totals.readings import NO_UPLOAD, Reading
from pa4.classroom.totals.reckoning import Reckoning
from pa4.classroom.totals.total import Total
from pa4.classroom.wording import counted
from pa4.spec.times import in_words

OF_THE_UPLOAD = (Rules.TIME, Rules.ON_TIME, Rules.USE, Rules.KEEP_GRADE)  # so of all its owners


def settling(hold: Hold, folder: Path, label: str) -> list[str]:
    """Give the commands, any one of which settles a hold."""
    return [shlex.join(["pa4", "rule", str(folder), label, *flags]) for flags in hold.rulings]


def in_short(change: Change) -> str:
    def pair(before: float | None, after: float | None) -> str:
        return "from {} to {}".format(*("none" if n is None else f"{n:g}" for n in (before, after)))

    sizes = [pair(change.before, change.after)] if change.before != change.after else []
    if change.total_before is not None and change.total_before != change.total_after:
        sizes.append(f"total {pair(change.total_before, change.total_after)}")
    return f"{', '.join(sizes) or 'with the same points'} ({change.why})"


def explain(book: Book, total: Total) -> Iterator[str]:
    student, reckoning = total.student, book.reckoning()
    ids = ", ".join(value for value in student.person.cells()[1:] if value)
    who = f"{student.person.name} ({ids})" if ids else student.person.name
    yield f"{who}, part {total.part}"
    if not student.is_listed:
        yield "Not in the roster, so left out of the final grades."
    sections = {
        "Attempts": [
            line for each in student.attempts for line in _attempt(each, total, reckoning)
        ],
        "What counts": list(_what_counts(total, reckoning.deadline(student.attempts))),
        "Marks": list(_marks(book, total, reckoning)),
        "Extensions and rulings": list(_rulings(book, total)),
        "Changes": [
            f"{in_words(change.when)}: {in_short(change)}"
            for change in book.facts.every(Change)
            if book.students.labelled(change.student) is student
        ],
        "Total": list(_arithmetic(book, total)),
    }
    for title, lines in sections.items():
        if lines:
            yield from ("", title, *(f"  {each}" for line in lines for each in line.splitlines()))


def _attempt(attempt: Attempt, total: Total, reckoning: Reckoning) -> Iterator[str]:
    alone, entry = Reading((attempt,)), attempt.entry
    sources = ", ".join(dict.fromkeys(each.source for each in attempt.sightings if each.source))
    yield f"{attempt.name}: from {sources or 'an earlier run'} ({entry.system or 'a plain folder'})"
    when = " or ".join(map(in_words, reckoning.times_of(attempt)))
    lateness = reckoning.lateness_of(alone)
    has_due = reckoning.deadline([attempt]).usual
    hows = (
        str(each) or ("on time" if each.by is not None and has_due else "") for each in lateness
    )
    how = " or ".join(dict.fromkeys(filter(None, hows)))
    if how and reckoning.deadline([attempt]).is_extended:
        how += ", with the extension"
    when = when or entry.time or "at an unknown time"
    handed_in = f"Handed in {when}: {how}." if how else f"Handed in {when}."
    yield f"  {handed_in} It is a draft." if attempt.is_draft else f"  {handed_in}"
    grade, seen = reckoning.grade_of(alone), attempt.latest
    remarks = []
    if grade and grade.score is not None:
        as_what = "As repaired," if attempt.repairs else "By itself"
        remarks.append(f"{as_what} it earns {grade.score:g} points.")
    elif grade:
        remarks.append(f"Status: {grade.status}.")
    if lacking := ", ".join(each.partition(":")[2] for each in seen.lacks):
        has = "As handed in, it had" if attempt.repairs else "It has"
        remarks.append(f"{has} no {lacking} of its own.")
    remarks.append(f"Reports: {', '.join(report.name for report in seen.reports) or 'none'}.")
    yield f"  {' '.join(remarks)}"
    for repair in attempt.repairs:
        yield f"  Staff repaired it with {repair.name}, from {repair.latest.source}."
    if others := [
        s.person.name for s in reckoning.students.owners[attempt] if s is not total.student
    ]:
        yield f"  With {'; '.join(others)}."
    yield from (f"  Flag: {flag}" for flag in (*entry.review, *attempt.flags))


def described(reading: Reading) -> str:
    return " over ".join(each.name for each in reading.layers)


def _what_counts(total: Total, deadline: Deadline) -> Iterator[str]:
    if total.reading is None:
        yield "Nothing was handed in."
        return
    names = [described(each) for each in total.readings]
    is_undecided = any(hold.why is Why.WHICH_UPLOAD for hold in total.holds)
    if is_undecided:
        every = dict.fromkeys([*names, *map(described, total.long_shots)])
        yield f"It may be {', or '.join(every)}. The facts do not say, and they differ."
    elif len(names) > 1:
        yield f"It may be {', or '.join(names)}. They give the same total."
    elif total.ruling:
        yield f"{names[0]}, since staff ruled so."
        if newer := [e.name for e in total.reading.layers if e.first.run > total.ruling.run]:
            yield f"The ruling does not name {' or '.join(newer)}, which was added after it."
    elif len(total.student.attempts) == 1:
        yield f"{names[0]}, the only attempt."
    elif total.reading.top not in last_of(total.student.attempts, deadline):
        yield f"{names[0]}, since what came after it adds no code and no report."
    elif total.reading.top.is_by_hand and not all(map(deadline.times_of, total.reading.layers)):
        yield f"{names[0]}, since staff added it after the others."
    else:
        yield f"{names[0]}, since it is the latest."
    if len(names) == 1 and len(total.reading.layers) > 1 and not is_undecided:
        top = total.reading.top.name
        yield f"So the files of {top} count, and the rest comes from what it lies over."
    flags = [*(total.grade.review if total.grade else ()), *total.record_flags()]
    yield from (f"Flag: {flag}" for flag in dict.fromkeys(flags))


def _marks(book: Book, total: Total, reckoning: Reckoning) -> Iterator[str]:
    shared = reckoning.shared_marks(total.student, total.reading) if total.reading else {}
    for student, row in {total.student: total.marks, **shared}.items():
        where = "" if student is total.student else f", in the row of {student.person.name}"
        for mark in row.marks:
            which = ""
            if total.reading and mark.report != total.reading.report_id:
                is_early = mark.report == NO_UPLOAD
                which = ", typed when they had no upload" if is_early else ", for another report"
            codes = f", by the codes {mark.typed}" if mark.typed else ""
            marker = f", on the sheet of {mark.marker}" if mark.marker else ""
            yield f"{mark.line}: {mark.points:g} of {mark.most:g}{codes}{marker}{where}{which}"
    yield from (
        f"Comment on {line or 'the whole'}: {text}" for line, text in total.comments.items()
    )
    own = (m for m in book.facts.every(Marks) if book.students.labelled(m.student) is total.student)
    typed = dict.fromkeys((mark.line, mark.points) for each in own for mark in each.marks)
    now = {(mark.line, mark.points) for mark in total.marks.marks} | {*total.points.items()}
    if earlier := [f"{line} {n:g}" for line, n in typed if (line, n) not in now]:
        yield f"Typed earlier, and since changed: {', '.join(earlier)}"


def _rulings(book: Book, total: Total) -> Iterator[str]:
    student, marks = total.student, total.marks
    names = {s.number: a.name for a in book.students.attempts for s in a.sightings}
    own = {each.number for attempt in student.attempts for each in attempt.sightings}
    owners = {owner for each in student.attempts for owner in book.students.owners[each]}
    for row in (book.facts.latest(Extensions) or Extensions(())).rows:
        if (holder := book.students.labelled(row.student)) and holder in {student, *owners}:
            yield f"For {holder.person.name}: {', '.join(_terms(row))}. {row.reason}".strip()
    for ruling in book.facts.every(Ruling):
        is_shared = ruling.rules in OF_THE_UPLOAD and ruling.sighting in own
        if is_shared or book.students.labelled(ruling.student) is student:
            upload = names.get(ruling.sighting, "an upload that was dropped")
            detail = in_words(ruling.time) or " and ".join(ruling.files)
            if emails := [names[each] for each in ruling.under if each in names]:
                detail = f"under {' and '.join(emails)}"
            what = f"{upload} {ruling.rules.value} {detail}".strip()
            yield f"{in_words(ruling.made_at)}: {what}. {ruling.reason}".strip()
    if marks.reason:
        yield f"The reason in the sheet: {marks.reason}"


def _terms(extension: Extension) -> Iterator[str]:
    if extension.days:
        yield counted(extension.days, "more day")
    if extension.until:
        yield f"until {in_words(extension.until)}"
    if extension.handed_in:
        yield f"handed in {in_words(extension.handed_in)}"


def _arithmetic(book: Book, total: Total) -> Iterator[str]:
    if total.is_excused:
        yield "Excused."
    elif total.total is not None:
        rows = [*total.steps, ("Total", total.total)]
        width = max(len(name) for name, _ in rows)
        yield from (f"{name:<{width}}  {points:>7g}" for name, points in rows)
    for hold in total.holds:
        yield f"Held: {hold.words}. {hold.advice}".strip()
        yield from (f"  {command}" for command in settling(hold, book.folder, total.student.label))
