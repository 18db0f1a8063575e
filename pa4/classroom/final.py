"""Final grades: the autograded points and a person's marks, added up."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pa4.classroom.grades import FAILED, MISSING, UNREAD, Grade
from pa4.classroom.people import Person
from pa4.classroom.sheet import ADJUSTMENT, Marks, labels_of
from pa4.settings import BONUS, Course
from pa4.tables import write_table


@dataclass(frozen=True)
class Final:
    """One student's grade in one part. While something is pending, there is no total."""

    part: str
    grade: Grade
    marks: Marks
    pending: str
    steps: Sequence[tuple[str, float]] = ()  # how the total is reached, such as ("Autograded", 46)
    is_excused: bool = False

    @property
    def total(self) -> float | None:
        points = (self.grade.score, *self.marks.points.values())
        return None if self.pending else round(float(sum(each or 0 for each in points)), 2)


def finish(
    course: Course, part: str, grades: Sequence[Grade], marks: Mapping[int, Marks]
) -> list[Final]:
    rubric = course.report.get(part, {})
    uploads = Counter(each for grade in grades for each in grade.person.identifiers())
    finals = []
    for index, grade in enumerate(grades):
        given = marks.get(index, Marks({}, ""))
        unmarked = [line for line in rubric if line != BONUS and given.points.get(line) is None]
        is_untouched = all(mark is None for mark in given.points.values())
        pending = f"unmarked: {', '.join(unmarked)}" if unmarked else ""
        if grade.status in (FAILED, UNREAD) or (grade.status == MISSING and is_untouched):
            pending = grade.status
        if any(uploads[each] > 1 for each in grade.person.identifiers()):
            pending = "more than one upload"
        finals.append(Final(part, grade, given, pending))
    return finals


def write_final(path: Path, course: Course, finals: Sequence[Final]) -> None:
    lines = [*dict.fromkeys(line for each in finals for line in course.report.get(each.part, ()))]
    lines.append(ADJUSTMENT)
    header = ["name", "sid", "email", "canvas_id", "part", "late", "autograded", *lines]
    rows = (
        [
            *vars(each.grade.person).values(),
            each.part,
            "yes" if each.grade.entry.late else "",
            each.grade.score,
            *(each.marks.points.get(line) for line in lines),
            each.marks.reason,
            each.total,
            each.pending,
        ]
        for each in finals
    )
    write_table(path, [*header, "reason", "total", "pending"], rows)


def write_canvas(path: Path, course: Course, finals: Sequence[Final]) -> None:
    """Write Canvas's gradebook layout, with a row for each student and a column for each part."""
    parts = list(dict.fromkeys(each.part for each in finals))
    students: dict[str, tuple[Person, dict[str, float | None]]] = {}
    for each in finals:
        label = labels_of(each.grade)[0].casefold()
        students.setdefault(label, (each.grade.person, {}))[1][each.part] = each.total
    header = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
    possible = ["Points Possible", "", "", "", "", *map(course.possible, parts)]
    rows = (
        [person.name, person.canvas_id, person.sid, person.email, "", *map(totals.get, parts)]
        for person, totals in students.values()
    )
    write_table(path, [*header, *(f"PA4 {part}" for part in parts)], [possible, *rows])
