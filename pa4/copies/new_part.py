"""Writes a part that has no tasks yet: its declaration, its handout and its notebook."""

import math

from pa4.copies.scaffolding import as_saved, filled, refuse_bad_names, text_in
from pa4.copies.toml_edits import with_table
from pa4.errors import UserError
from pa4.spec.declaration import declared_parts
from pa4.spec.layout import COURSE_FILE, PART_FILE, STATE_FOLDER
from pa4.spec.settings import Course

NEWEST = f"{STATE_FOLDER}/newest-part"


def part_files(course: Course, part: str, title: str) -> dict[str, bytes]:
    """Give every file that the part adds or changes. The course file is last, and turns it on."""
    refuse_bad_names(course, "part", part, title)
    orders = (each.order for each in declared_parts(course.root).values())
    order = math.floor(max(filter(math.isfinite, orders), default=0)) + 1
    facts = {"id": part, "title": title, "order": order}
    texts = {
        f"autograder/{part}/{PART_FILE}": filled("part-declaration", facts),
        f"handouts/{part}.md": filled("part-handout", facts),
        f"notebooks/{part}/{part}.md": filled("part-notebook", facts),
    }
    # Students get every part's notebooks in one folder.
    namesakes = course.root.glob(f"notebooks/*/{part}.md")
    for path in (*(course.root / name for name in texts), *namesakes):
        if path.exists():
            raise UserError(f"{part!r} is taken, by {path}. Nothing was changed.")
    settings = course.root / COURSE_FILE
    texts[NEWEST] = part
    texts[COURSE_FILE] = with_table(settings, text_in(settings), ("points", part))
    return as_saved(course.root, texts)


def part_for_new_tasks(course: Course) -> str:
    """Give the part that was made last or, if `new-part` has made none, the first."""
    parts, newest = [*course.points, *course.unfilled], text_in(course.root / NEWEST).strip()
    if not parts:
        raise UserError("This course has no part yet. Run `pa4 new-part ID` first.")
    return newest if newest in parts else parts[0]
