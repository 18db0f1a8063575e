"""Finds the files of a build that version 0.1.0 or 0.2.0 wrote, which left no record of them."""

import hashlib
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from pa4.spec.declaration import declared_parts
from pa4.spec.settings import Course

CONFIG = "nbgrader/nbgrader_config.py"
# Of the configs that those versions shipped, without the line that names the course's folder.
CONFIG_DIGESTS = ("ea03f9be4e8ab08e", "6fd52f3a939c05b9")
COURSE_LINE = re.compile(rb'.*"PA4_COURSE".*\n')


def files_of_unrecorded_build(
    out: Path, new_names: Collection[str], course: Course
) -> Iterator[tuple[str, bool]]:
    """Yield each file that may be the build's, and whether it can go with nothing lost."""
    if not ((out / "student.zip").is_file() and (out / CONFIG).is_file()):
        return
    config = COURSE_LINE.sub(b"", (out / CONFIG).read_bytes())
    yield CONFIG, hashlib.sha256(config).hexdigest()[:16] in CONFIG_DIGESTS

    sources = [f"nbgrader/source/{part}" for part in declared_parts(course.root)]
    folders = ["starter", "handouts", "staff/solution/data", *sources]
    zips = ("student.zip", "gradescope-*.zip", "data-*.zip")
    found = {path for pattern in zips for path in out.glob(pattern)}
    found.update(path for folder in folders for path in (out / folder).rglob("*"))
    found.update(out / name for name in new_names if name != CONFIG)
    for path in sorted(filter(Path.is_file, found)):
        name = path.relative_to(out).as_posix()
        # Those versions overwrote their files in every build, but a notebook may have gained tests.
        is_replaced = name in new_names and path.suffix != ".ipynb"
        is_zip, is_cache = path.parent == out, path.suffix == ".pyc"
        yield name, is_replaced or is_zip or is_cache or _is_copy_of_data(name, path, course)


def _is_copy_of_data(name: str, path: Path, course: Course) -> bool:
    original = course.root / "data" / name.partition("/data/")[2]
    return original.is_file() and original.read_bytes() == path.read_bytes()
