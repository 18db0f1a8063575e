"""Final grades: the autograded points and a person's marks, less what lateness costs."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pa4.classroom import exports
from pa4.classroom.grades import FAILED, MISSING, REPLACED, UNREAD, Grade
from pa4.classroom.identity import keys_of, number_people
from pa4.classroom.late import Extensions, lateness, penalty
from pa4.classroom.sheet import ADJUSTMENT, OVERRIDE, Marks
from pa4.classroom.tables import write_table
from pa4.spec.settings import BONUS, Course

NO_MARKS = Marks({}, "")


@dataclass(frozen=True)
class Final:
    """One student's grade in one part. While something is pending, there is no total."""

    part: str
    grade: Grade
    marks: Marks
    pending: str
    steps: Sequence[tuple[str, float]] = ()  # how the total is reached, such as ("Autograded", 46)
    is_excused: bool = False
    late_penalty: float = 0

    @property
    def total(self) -> float | None:
        if self.pending:
            return None
        plain = (self.grade.score, *self.marks.points.values())
        return round(float(sum(p or 0 for p in [p for _, p in self.steps] or plain)), 2)


def finish(
    course: Course,
    part: str,
    grades: Sequence[Grade],
    marks: Mapping[int, Marks],
    extensions: Extensions | None = None,
    slip_days_used: Counter[Hashable] | None = None,
) -> list[Final]:
    """Give a grade for each person on the roster. `slip_days_used` gains what this part uses."""
    extensions = extensions or Extensions(None, course, [])
    used = Counter[Hashable]() if slip_days_used is None else slip_days_used
    counting = [i for i, grade in enumerate(grades) if grade.status != REPLACED and grade.is_listed]
    numbers = dict(zip(counting, number_people([grades[i].person for i in counting]), strict=True))
    uploads = Counter(numbers.values())
    rubric = course.report.get(part, {})
    by_group = _group_marks(rubric, grades, marks)

    finals = []
    for index in {number: index for index, number in reversed(numbers.items())}.values():
        grade = grades[index]
        shared, disagreement = by_group.get(grade.entry.key, (NO_MARKS, ""))
        own = marks.get(index, NO_MARKS)
        given = replace(
            own,
            points={**own.points, **shared.points},
            comments={**shared.comments, **own.comments},
        )
        late = lateness(course, part, grade.entry, extensions.of(grade.entry.people, part))
        grade = replace(grade, lateness=str(late))

        pending = disagreement or _why_pending(rubric, grade, given)
        if late.by is None and course.late.deducts and not pending:
            pending = "late by an unknown time: give `handed in` in the extensions"
        if uploads[numbers[index]] > 1:
            pending = "more than one upload"
        if given.is_excused or given.override is not None:
            pending = "excused" if given.is_excused else ""
            steps = [("Set by staff", given.override or 0)]
            finals.append(Final(part, grade, given, pending, steps, given.is_excused))
            continue

        keys = keys_of(grade.person)
        slipped = min(late.days, course.late.slip_days - max(used[key] for key in keys))
        used.update(dict.fromkeys(keys, slipped))
        cost = penalty(course, part, late.days - slipped)
        steps = _steps(grade, given, cost, slipped)
        finals.append(Final(part, grade, given, pending, steps, late_penalty=cost))
    return finals[::-1]


def _group_marks(
    rubric: Mapping[str, float], grades: Sequence[Grade], marks: Mapping[int, Marks]
) -> dict[str, tuple[Marks, str]]:
    """Give a group's marks, and a message if its members' rows disagree.

    A group has one report, so a mark counts for all, in whichever member's row it is typed.
    """
    found: dict[str, tuple[Marks, str]] = {}
    for index, given in marks.items():
        if key := grades[index].entry.key:
            so_far, problem = found.get(key, (NO_MARKS, ""))
            points = {
                line: given.points[line] for line in rubric if given.points.get(line) is not None
            }
            if lines := [
                line for line in points if so_far.points.get(line, points[line]) != points[line]
            ]:
                problem = f"the group's marks differ: {', '.join(lines)}"
            comments = {line: text for line, text in given.comments.items() if line}
            found[key] = (
                Marks({**so_far.points, **points}, "", {**so_far.comments, **comments}),
                problem,
            )
    return found


def _why_pending(rubric: Mapping[str, float], grade: Grade, given: Marks) -> str:
    is_untouched = all(mark is None for mark in given.points.values())
    if grade.status in (FAILED, UNREAD) or (grade.status == MISSING and is_untouched):
        return grade.status
    if unmarked := [line for line in rubric if line != BONUS and given.points.get(line) is None]:
        return f"unmarked: {', '.join(unmarked)}"
    if given.points.get(ADJUSTMENT) and given.adjusted_at not in (None, grade.score or 0):
        return (
            f"review the adjustment: it was made at {given.adjusted_at:g} autograded points, "
            f"and there are now {grade.score or 0:g}"
        )
    return ""


def _steps(grade: Grade, given: Marks, cost: float, slipped: int) -> list[tuple[str, float]]:
    steps = [("Autograded", grade.score or 0)]
    steps += ((line, points) for line, points in given.points.items() if points is not None)
    if grade.lateness:
        slips = f", with {slipped} slip day{'s' * (slipped > 1)} used" * bool(slipped)
        steps.append((grade.lateness + slips, 0 - cost))
    if (so_far := round(sum(points for _, points in steps), 2)) < 0:
        steps.append(("A total is at least 0", -so_far))
    return steps


def write_final(path: Path, course: Course, finals: Sequence[Final]) -> None:
    lines = [*dict.fromkeys(line for each in finals for line in course.report.get(each.part, ()))]
    lines.append(ADJUSTMENT)
    header = ["name", "sid", "email", "canvas_id", "part", "late", "autograded", *lines]
    header += ["reason", "total", "pending", "upload", "how late", "late penalty", OVERRIDE]
    rows = (
        [
            *each.grade.person.cells(),
            each.part,
            "yes" if each.grade.lateness else "",
            each.grade.score,
            *(each.marks.points.get(line) for line in lines),
            each.marks.reason,
            each.total,
            each.pending,
            each.grade.entry.key,
            each.grade.lateness,
            each.late_penalty or None,
            each.marks.override,
        ]
        for each in finals
    )
    write_table(path, header, rows)


def write_canvas(path: Path, course: Course, finals: Sequence[Final]) -> None:
    exports.write_canvas(path, course, finals)
