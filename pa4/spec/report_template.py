"""Fits a Markdown file of the starter, such as a report's template, to the course file."""

import re

from pa4.spec.declaration import declared_parts
from pa4.spec.settings import BONUS, Course

DEFAULT_TITLE = re.compile(rf"\A# {Course.title}\b")
BONUS_SECTION = re.compile(rf"^## {BONUS}\n.*?(?=^#{{1,2}} |\Z)", re.M | re.S | re.I)


def as_set(name: str, text: str, course: Course) -> str:
    """The file is usable as it stands in solution_src/, so it has no placeholders to fill in."""
    if not name.endswith(".md"):
        return text
    text = DEFAULT_TITLE.sub(lambda _: f"# {' '.join(course.title.split())}", text)
    owners = [part for part, each in declared_parts(course.root).items() if each.has(name)]
    has_bonus = any(BONUS in course.report.get(part, {}) for part in owners or course.points)
    return text if has_bonus else BONUS_SECTION.sub("", text)
