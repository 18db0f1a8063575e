"""Version 0.1.0 kept no record of its origin in the courses that it made, so pa4 carries one."""

from pathlib import Path

from pa4.copies.contents import read_course, shipped_files
from pa4.copies.origin import Snapshot

FIRST_RELEASE = Path(__file__).with_name("first_release.json.xz")


def first_release_origin(root: Path) -> Snapshot | None:
    """Give that record, if a course that has none is from 0.1.0.

    A later course may have lost its record. Only those have a part.toml of ours.
    """
    first = Snapshot.read(FIRST_RELEASE)
    files = read_course(root)
    declarations = (name for name in shipped_files() if name.endswith("/part.toml"))
    if any(name in files for name in declarations):
        return None
    return first if any(first.holds(name, content) for name, content in files.items()) else None
