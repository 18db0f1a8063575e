"""Tells students and markers what earns each line of the rubric."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from pa4.spec.layout import COURSE_FILE
from pa4.spec.settings import BONUS, Course, Description

STAFF_GUIDE = "staff-guide"


class RubricLine(NamedTuple):
    id: str
    title: str
    points: str
    students: str
    markers: str


def lines_of(course: Course, part: str) -> list[RubricLine]:
    lines = []
    for line, most in course.report.get(part, {}).items():
        words = course.rubric.get(part, {}).get(line, Description())
        points = f"up to {most:g}" if line == BONUS else f"{most:g}"
        title = line.replace("-", " ").capitalize()
        lines.append(RubricLine(line, title, points, words.students, words.markers))
    return lines


def table(course: Course, part: str, usual: Mapping[str, str] | None = None) -> str:
    """`usual` has the handout's own words for some lines. Those of the course file come first."""
    rows = ["| Report | Points | What earns them |", "|-----|---|------------|"]
    for line in lines_of(course, part):
        words = " ".join((line.students or (usual or {}).get(line.id, "")).split())
        cell = words.replace("|", "\\|")
        rows.append(f"| {line.title} | {line.points} | {cell} |")
    return "\n".join(rows)


def guide(course: Course) -> str:
    """Give the staff guide a section for each line that the course file describes."""
    sections: list[str] = []
    for part in course.points:
        for line in lines_of(course, part):
            if line.students or line.markers:
                told = f"*Students are told:* {line.students}" if line.students else ""
                heading = f"### {line.title}, in part {part} ({line.points} points)"
                sections += filter(None, (heading, told, line.markers))
    return "\n\n".join(sections)


def undescribed(course: Course, part: str) -> Iterator[str]:
    """A line is described by the course file, or by a text that names it in quotes or backticks."""
    texts = {"students": f"{part}.md", "markers": f"{STAFF_GUIDE}.md"}
    for line in lines_of(course, part):
        lacking = [
            reader
            for reader, name in texts.items()
            if not getattr(line, reader) and not _names(course.root / "handouts" / name, line.id)
        ]
        if lacking:
            settings = " and ".join(f'`{reader} = "..."`' for reader in lacking)
            yield (
                f"Warning: nothing tells {' or '.join(lacking)} what earns {line.id}. Write "
                f"{settings} under [rubric.{part}.{line.id}] in {COURSE_FILE}."
            )


def _names(path: Path, line: str) -> bool:
    text = path.read_text(encoding="utf-8-sig") if path.is_file() else ""
    return bool(re.search(f'["`]{re.escape(line)}["`]', text))
