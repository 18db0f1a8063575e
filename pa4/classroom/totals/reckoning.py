"""The one function from the course and the facts to each student's total.

Where the facts allow several readings, each is worked out. If they agree, that is the total. If
they differ, it is held.
"""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cache

from pa4.classroom.ledger import statuses
from pa4.classroom.ledger.facts import (
    Facts,
    Grade,
    Marks,
    Rules,
    Ruling,
)
from pa4.classroom.ledger.grading import is_kept
from pa4.classroom.totals.attempts import Attempt
from pa4.classroom.totals.dropped import DroppedUploads
from pa4.classroom.totals.extension_rows import ExtensionRows
from pa4.classroom.totals.holds import (
    NEWER_THAN_OVERRIDE,
    NOT_DOWNLOADED,
    ROW_GONE,
    SLIP_DAYS_UNKNOWN,
    UPLOAD_AFTER_OVERRIDE,
    Hold,
    Why,
    changed_in_moodle,
    draft,
    in_doubt,
    other_scale,
    partly_excused,
    unknown_time,
    which_files,
    which_upload,
    whose_extension,
    whose_upload,
)
from pa4.classroom.totals.lateness import Charge, Deadline, Lateness, charge_for
from pa4.classroom.totals.lost_mends import lost_mends
from pa4.classroom.totals.marking import Marked
from pa4.classroom.totals.order import is_before
from pa4.classroom.totals.readings import (
    NO_UPLOAD,
    UNSURE_REPORT,
    Reading,
    before_an_edit,
    origins_of,
    readings_of,
    ruled_attempt,
    without_old_emails,
)
from pa4.classroom.totals.shared_runs import shared_runs
from pa4.classroom.totals.students import Student, Students
from pa4.classroom.totals.total import FLOOR, Steps, Total, sum_of
from pa4.spec.part import Part

SlipDays = Callable[[Student], frozenset[int]]  # how many they may have used in earlier parts
NONE_USED = frozenset([0])


class Reckoning:
    """It reads no file and no clock. `content` is the digest of the course as it is now."""

    def __init__(self, part: Part, content: str, facts: Facts, students: Students) -> None:
        self.students = students
        self._part, self._course, self._content = part, part.course, content
        self._rubric = part.course.report.get(part.id, {})
        self._grades = {grade.work: grade for grade in facts.every(Grade)}
        self._grades |= {g.work: g for g in facts.every(Grade) if g.content == content}
        self._marks = {students.labelled(each.student): each for each in facts.every(Marks)}
        counting = (Rules.COUNT, Rules.COUNT_OVER)
        rulings = (each for each in facts.every(Ruling) if each.rules in counting)
        # Only a student's last `--count` matters.
        self._chosen = {students.labelled(each.student): each for each in rulings}
        self._dropped = DroppedUploads(facts)
        self._extensions = ExtensionRows(part, facts, students, self._dropped)
        self.readings = cache(self._readings)
        self._members: Callable[[Attempt], Sequence[Student]] = students.owners.__getitem__

    def totals(self, slip_days: SlipDays = lambda student: NONE_USED) -> list[Total]:
        shared = shared_runs(self.students.all)
        totals = [self._total(student, slip_days(student)) for student in self.students.all]
        return [replace(total, shared_runs=shared.get(total.student)) for total in totals]

    def grade_of(self, reading: Reading) -> Grade | None:
        """Give its grade under today's course or, if it has none, its latest."""
        return self._grades.get(reading.work)

    def marks_of(self, student: Student) -> Marks:
        return self._marks.get(student) or Marks(student.label)

    def deadline(self, attempts: Sequence[Attempt]) -> Deadline:
        return self._extensions.deadline(each for one in attempts for each in self._members(one))

    def shared_marks(self, student: Student, reading: Reading) -> dict[Student, Marks]:
        """Give the rows of all who share this work or once did, but for any other work's marks."""
        owners, former = self.students.owners, self.students.former_owners
        others = [each for layer in reading.layers for each in (*owners[layer], *former[layer])]
        own_reports = {Reading((each,)).report_id for each in student.attempts} | {UNSURE_REPORT}
        shared = {}
        for other in (each for each in others if each is not student):
            row, theirs = self.marks_of(other), self.readings(other)
            is_same = theirs and theirs[0].report_id == reading.report_id
            wanted = own_reports if is_same else {reading.report_id}
            marks = tuple(mark for mark in row.marks if mark.report in wanted)
            if marks or (is_same and not row.marks):
                shared[other] = replace(row, marks=marks)
        return shared

    def timed_by(self, reading: Reading) -> Attempt:
        """Give the piece that makes the whole late: the top, unless one below may be later."""
        latest, deadline = reading.top, self.deadline(reading.layers)
        for layer in filter(reading.uses, reading.layers[1:]):
            so_far, below = (deadline.lateness_of(each)[0] for each in (latest, layer))
            # The date of an email says nothing of when the upload below it came.
            is_dated = latest.is_by_hand and latest.given_times and not latest.timed_in_run
            may_be_late = below.is_late or (below.by is None and is_dated and not layer.is_by_hand)
            if may_be_late and so_far.by is not None and (below.by or timedelta.max) > so_far.by:
                latest = layer
        return latest

    def lateness_of(self, reading: Reading) -> list[Lateness]:
        return self.deadline(reading.layers).lateness_of(self.timed_by(reading))

    def times_of(self, attempt: Attempt) -> list[str]:
        return [time.isoformat() for time in self.deadline([attempt]).times_of(attempt)]

    def untimed(self, student: Student) -> list[Attempt]:
        """Give what may count and has no time, for someone of whom nothing is known to be late."""
        lateness = {each: self.lateness_of(Reading((each,))) for each in student.attempts}
        if any(each.is_late for found in lateness.values() for each in found):
            return []
        tops = dict.fromkeys(self.timed_by(each) for each in self.readings(student))
        return [each for each in tops if lateness[each][0].by is None]

    def _readings(self, student: Student) -> list[Reading]:
        deadline, ruling = self.deadline(student.attempts), self._chosen.get(student)
        readings = readings_of(student.attempts, deadline, ruling)
        unruled = [each for each in student.attempts if not ruling or each.first.run > ruling.run]
        if back := [each for each in unruled if self._dropped.has_come_back(each)]:
            others = [each for each in student.attempts if each not in back]
            readings = [*readings_of(others, deadline, ruling), *readings]
        return list(dict.fromkeys(readings))

    def _outdated_override(self, student: Student, marks: Marks, has_upload: bool) -> Hold | None:
        if marks.override is None or marks.is_excused:
            return None
        if marks.overrides_nothing and has_upload:
            return UPLOAD_AFTER_OVERRIDE
        if marks.override_after is not None and marks.override_after < student.pieces_of_work:
            return NEWER_THAN_OVERRIDE
        possible = self._course.possible(self._part.id)
        if marks.override_of is not None and marks.override_of != possible:
            return other_scale(marks.override_of, possible)
        return None

    def _total(self, student: Student, used: frozenset[int]) -> Total:
        readings, marks = self.readings(student), self.marks_of(student)
        found = [self._total_if(student, each, used) for each in readings]
        total, *rivals = found or [self._without_upload(student, used)]
        ruling = self._chosen.get(student)
        is_ruled = readings and ruled_attempt(student.attempts, ruling) in readings[0].layers
        total = replace(total, readings=readings, ruling=ruling if is_ruled else None)
        long_shots = dict(self._long_shots(total))
        total = replace(total, long_shots=list(long_shots))
        if marks.is_gone:
            return replace(total, holds=[ROW_GONE])
        if hold := self._outdated_override(student, marks, has_upload=bool(readings)):
            return replace(total, holds=[hold], slip_days_used=used)
        gets_a_total = not marks.is_excused and (marks.override is not None or not total.holds)
        if gets_a_total and not readings and (stray := self.students.stray_for(student)):
            hold = whose_upload(stray, f"the upload {stray.entry.key} may be theirs")
            return replace(total, holds=[hold], slip_days_used=self._any_count_from(used))
        if marks.is_excused or marks.override is not None:
            steps = (("Set by staff", marks.override or 0),)
            return replace(total, steps=steps, holds=(), late_penalty=0, slip_days_used=used)

        holds, deadline = list(total.holds), self.deadline(student.attempts)
        weighed = [*found, *(self._total_if(student, each, used) for each in long_shots)]
        if stale := [hold for each in weighed for hold in each.holds if hold.why is Why.STALE]:
            holds = stale[:1]
        elif any(self._gist(each) != self._gist(total) for each in rivals):
            holds = [each for each in holds if each.why is Why.UNMARKED]
            holds.insert(0, which_upload(readings, student.attempts, deadline))
        elif better := next((each for each, matters in long_shots.items() if matters), None):
            holds.insert(0, which_upload([*readings, better], student.attempts, deadline))
        doubts = [
            *self._doubts_of_owning(student, total.reading),
            *self._doubts_of_extensions(total, used),
            *self._from_mates(total, used),
            *self._doubts_of_waivers(total),
        ]
        holds += doubts
        # Work that cannot be graded, or was never submitted, may yet give way to other work.
        may_give_way = readings and any(hold.why in (Why.NO_GRADE, Why.DRAFT) for hold in holds)
        if doubts or may_give_way:
            used = self._any_count_from(used)
        else:
            used = frozenset().union(*(each.slip_days_used for each in (total, *rivals)))
        return replace(total, holds=holds, slip_days_used=used)

    def _any_count_from(self, used: frozenset[int]) -> frozenset[int]:
        return frozenset(range(min(used), self._course.late.slip_days + 1))

    def _long_shots(self, total: Total) -> Iterator[tuple[Reading, bool]]:
        """Yield each unlikely reading, with whether to pass over it may wrong the student."""
        counting, attempts, points = total.reading, total.student.attempts, total.autograded
        if counting is None or total.ruling or len(attempts) == 1:
            return
        deadline = self.deadline(attempts)

        def earned(reading: Reading) -> float:
            grade = self.grade_of(reading)
            return (grade.score if grade else None) or 0

        for reading in without_old_emails(counting, attempts, deadline):
            has_other_report = bool(reading.reports) and reading.report_id != counting.report_id
            is_better = earned(reading) > earned(counting) or (
                has_other_report and bool(self._rubric)
            )
            yield reading, is_better and points is not None
        for reading in before_an_edit(counting, attempts, deadline) if total.late_step else ():
            has_a_shared_time = counting.top.came_with_others and not counting.top.ruled_time
            may_be_an_edit = earned(reading) == points or has_a_shared_time
            yield reading, may_be_an_edit and self._course.late.deducts

    def _doubts_of_extensions(self, total: Total, used: frozenset[int]) -> Iterator[Hold]:
        """A teammate who has changed groups since the upload may have taken an extension along."""
        owners, former = self.students.owners, self.students.former_owners
        movers = {
            member: layer
            for layer in (total.reading.layers if total.reading else ())
            for member in (*owners[layer], *former[layer])
            if layer in member.regrouped and self._extensions.of([member])
        }
        if not (total.reading and movers) or total.student in movers:
            return

        def members_at_first(attempt: Attempt) -> list[Student]:
            stayed = [each for each in owners[attempt] if attempt not in each.regrouped]
            return [*stayed, *(each for each in former[attempt] if attempt in each.regrouped)]

        as_at_first = copy.copy(self)
        as_at_first._members = members_at_first
        other = as_at_first._total_if(total.student, total.reading, used)
        if self._gist(other) != self._gist(total):
            yield from (whose_extension(each, attempt) for each, attempt in movers.items())

    def _doubts_of_waivers(self, total: Total) -> Iterator[Hold]:
        """An upload that staff excused may only have kept a file from one that they did not."""
        layers = total.reading.layers if total.reading and self._course.late.deducts else ()
        for excused in (each for each in layers if each.is_waived):
            deadline = self.deadline(total.student.attempts)
            for origin in origins_of(excused, total.student.attempts, deadline):
                if all(each.is_late for each in deadline.lateness_of(origin)):
                    yield partly_excused(excused, origin)

    def _doubts_of_owning(self, student: Student, reading: Reading | None) -> Iterator[Hold]:
        for key, attempt in {each.entry.key: each for each in student.may_own}.items():
            yield whose_upload(attempt, f"the upload {key} may be theirs")
        deadline = self.deadline(student.attempts)
        for key, attempt in {each.entry.key: each for each in student.regrouped}.items():
            is_past = reading and all(is_before(attempt, each, deadline) for each in reading.layers)
            if not is_past:
                yield whose_upload(attempt, f"{key} may be theirs, from before their group changed")

    def _from_mates(self, total: Total, used: frozenset[int]) -> Iterator[Hold]:
        student = total.student
        attempts = sorted([*student.attempts, *student.from_mates], key=lambda a: a.first.number)
        ruling = self._chosen.get(student)
        shared = (
            readings_of(attempts, self.deadline(attempts), ruling) if student.from_mates else []
        )
        differing = {
            layer.entry.key: layer
            for reading in shared
            for layer in reading.layers
            if layer in student.from_mates
            if self._gist(self._total_if(student, reading, used)) != self._gist(total)
        }
        for key, attempt in differing.items():
            yield whose_upload(attempt, f"{key} may be theirs too, since a teammate sent it")

    def _gist(self, total: Total) -> object:
        """Give all in which two readings must agree. A marker must know which report to read."""
        report = total.reading.report_id if total.reading and self._rubric else None
        return sum_of(total.steps), {hold.why for hold in total.holds}, report

    def _without_upload(self, student: Student, used: frozenset[int]) -> Total:
        marked = Marked(self.marks_of(student), (), self._rubric, NO_UPLOAD)
        holds = list(marked.holds(0))
        if not marked.points and marked.own.adjustment is None:
            advice = "To give 0, type zeros in the sheet, or an override."
            holds = [Hold(Why.NO_GRADE, statuses.MISSING, advice)]
        if student.is_on_worksheet:
            holds = [NOT_DOWNLOADED]
        return Total(
            self._part.id,
            student,
            statuses.MISSING,
            marked.own,
            points=marked.points,
            comments=marked.comments,
            coded=marked.coded,
            extension=self._extensions.deadline([student]).extension_in_words(),
            steps=_steps(0, marked, "", 0),
            holds=holds,
            slip_days_used=used,
        )

    def _total_if(self, student: Student, reading: Reading, used: frozenset[int]) -> Total:
        """Work out the total as it is if this reading is the true one.

        `used` has each count of slip days that the student may have spent on earlier parts.
        """
        shared = list(self.shared_marks(student, reading).values())
        marked = Marked(self.marks_of(student), shared, self._rubric, reading.report_id)
        grade, deadline = self.grade_of(reading), self.deadline(reading.layers)
        score = (grade.score if grade else None) or 0
        timed = self.timed_by(reading)
        lateness = deadline.lateness_of(timed)
        days_late = {days for each in lateness for days in deadline.possible_days(each)}

        def charge(days: int, spent: int) -> Charge:
            return charge_for(self._course, self._part.id, days, spent)

        holds = list(self._grade_holds(reading, grade))
        holds = holds or [*self._doubts_of(student, reading, grade), *marked.holds(score)]
        is_unmarked = any(hold.why is Why.UNMARKED for hold in holds)

        def is_in_doubt(counts_spent: Iterable[int]) -> bool:
            """Whether the total depends on which of the possible counts of days is true."""
            costs = {charge(days, spent).points for days in days_late for spent in counts_spent}
            if is_unmarked:  # Two totals may both be 0 now, and differ once the marks are in.
                return len(costs) > 1
            return len({sum_of(_steps(score, marked, "late", cost)) for cost in costs}) > 1

        is_chosen = reading.top is ruled_attempt(student.attempts, self._chosen.get(student))
        is_draft = reading.top.is_draft and not is_chosen
        if is_draft:
            holds.insert(0, draft(reading.top))
        if outdated := next((each for each in reading.layers if each.is_outdated), None):
            holds.append(changed_in_moodle(outdated))
        elif any(is_in_doubt([spent]) for spent in used):
            holds.append(unknown_time(timed, lateness))
        elif is_in_doubt(used):
            holds.append(SLIP_DAYS_UNKNOWN)

        # If nothing is held, every count gives the same total, so any one will do to show it.
        shown_days = lateness[0].days if lateness[0].by is not None else min(days_late)
        shown = charge(shown_days, min(used))
        late_step = shown.in_words(lateness[0])
        times = self.times_of(timed)
        return Total(
            self._part.id,
            student,
            statuses.DRAFT if is_draft else grade.status if grade else statuses.NOT_GRADED,
            marked.own,
            [reading],
            grade=grade,
            points=marked.points,
            comments=marked.comments,
            coded=marked.coded,
            handed_in=times[0] if len(times) == 1 else "",
            lateness=str(lateness[0]),
            extension=deadline.extension_in_words(),
            late_penalty=0 if is_in_doubt(used) else shown.points,
            late_step=late_step,
            steps=_steps(score, marked, late_step, shown.points),
            holds=holds,
            slip_days_used=frozenset(
                spent + charge(days, spent).slip_days for days in days_late for spent in used
            ),
        )

    def _doubts_of(self, student: Student, reading: Reading, grade: Grade | None) -> Iterator[Hold]:
        if grade is None or any(reading.work in layer.kept_grades for layer in reading.layers):
            return
        if grade.choices:
            yield which_files(grade.choices)
        elif doubts := grade.doubts or [*lost_mends(student, reading, self._grades)]:
            yield in_doubt(doubts)

    def _grade_holds(self, reading: Reading, grade: Grade | None) -> Iterator[Hold]:
        advice = "Run `pa4 grade-class` again."
        if not is_kept(reading.work):
            advice = "Run `pa4 grade-class` on its export again, since its code was not kept."
        if grade is None:
            yield Hold(Why.STALE, "its grading was interrupted", advice)
        elif grade.content != self._content:
            yield Hold(Why.STALE, "the course has changed since", advice)
        elif grade.error:
            yield Hold(Why.NO_GRADE, grade.status, advice)
        elif grade.score is None:
            yield Hold(Why.NO_GRADE, grade.status, "Add a copy that can be read, with --repairs.")


def _steps(score: float, marked: Marked, late_step: str, cost: float) -> Steps:
    steps = [("Autograded", score), *marked.points.items()]
    if marked.own.adjustment is not None:
        steps.append(("adjustment", marked.own.adjustment))
    if late_step:
        steps.append((late_step, 0 - cost))
    if (so_far := sum_of(tuple(steps))) < 0:
        steps.append((FLOOR, -so_far))
    return tuple(steps)
