"""Each marker's mean for each line of the rubric, which shows whether they mark alike."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import mean

from pa4.classroom.totals.readings import NO_UPLOAD
from pa4.classroom.totals.total import Total
from pa4.spec.settings import BONUS


def marker_means(totals: Sequence[Total], rubric: Mapping[str, float]) -> list[list[str]]:
    """Give a table with its header, or nothing if fewer than two have marked.

    A 0 for a missing report says nothing of its marker. A blank bonus counts as 0.
    """
    points: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for total in totals:
        marks = [mark for mark in total.marks.marks if mark.line in rubric]
        marks = [mark for mark in marks if mark.points or mark.report != NO_UPLOAD]
        is_empty = not (total.reading and total.reading.reports) and not any(
            m.points for m in marks
        )
        if total.student.is_listed and marks and not is_empty:
            for mark in marks:
                points[mark.marker][mark.line].append(mark.points)
            if BONUS in rubric and all(mark.line != BONUS for mark in marks):
                points[marks[0].marker][BONUS].append(0)
    if len(points) < 2:
        return []
    table = [["marker", "reports", *(f"{line} (of {most:g})" for line, most in rubric.items())]]
    for marker, by_line in sorted(points.items()):
        reports = max(map(len, by_line.values()))
        means = [f"{mean(by_line[line]):.1f}" if by_line[line] else "" for line in rubric]
        table.append([marker or "(no name)", str(reports), *means])
    return table
