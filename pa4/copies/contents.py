"""Says which files make up a course, and reads and writes them as a whole."""

import codecs
import os
from collections.abc import Mapping
from pathlib import Path

from pa4.files import write_whole
from pa4.spec.layout import COURSE_FILE, IMPORTERS, bundled_root
from pa4.spec.starter import OUTPUT_FOLDERS

Files = Mapping[str, bytes]  # by POSIX path, from the top of the course
Changes = Mapping[str, bytes | None]  # None removes a file

FOLDERS = (
    *("autograder", "solution_src", "starter_src", "handouts", "notebooks"),
    *(IMPORTERS, "data/sample", "examples", "docs"),
)
TEMPLATES = Path(__file__).with_name("templates")
# An empty course has these of the bundled one, and these templates.
IN_ANY_COURSE = ("docs/", "autograder/pytest.ini", "notebooks/nbgrader_config.py")
IN_AN_EMPTY_COURSE = {
    COURSE_FILE: "empty-course.txt",
    "handouts/requirements.txt": "empty-requirements.txt",
    "handouts/staff-guide.md": "empty-staff-guide.txt",
    "handouts/student-readme.md": "empty-readme.txt",
}
GITIGNORE = ".gitignore"
IGNORED_BY_GIT = "__pycache__/\nbuild/\nresults/\nruns/\n/data/*\n!/data/sample/\n"


def read_course(root: Path) -> dict[str, bytes]:
    """Read a course, without its corpora, its hidden files and what its commands write."""
    paths = [root / COURSE_FILE, root / GITIGNORE]
    for top in FOLDERS:
        for folder, below, names in os.walk(root / top, followlinks=True):
            below[:] = (name for name in below if name[0] != "." and name not in OUTPUT_FOLDERS)
            paths += (Path(folder, name) for name in names if name[0] != ".")
    found = sorted(path for path in paths if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in found}


def shipped_files(is_empty: bool = False) -> dict[str, bytes]:
    """Give the course that comes with this version of pa4, or one with none of its parts."""
    files = read_course(bundled_root())
    if is_empty:
        files = {name: files[name] for name in files if name.startswith(IN_ANY_COURSE)}
        files |= {
            name: (TEMPLATES / file).read_bytes() for name, file in IN_AN_EMPTY_COURSE.items()
        }
    return files | {GITIGNORE: IGNORED_BY_GIT.encode()}


def differences(before: Files, after: Files) -> dict[str, bytes | None]:
    names = sorted({*before, *after})
    return {name: after.get(name) for name in names if before.get(name) != after.get(name)}


def write_changes(root: Path, changes: Changes) -> None:
    for name, content in changes.items():
        path = root / name
        if content is not None:
            write_whole(path.resolve(), content)  # A link stays a link.
            continue
        path.unlink(missing_ok=True)
        if path.parent.is_dir() and not any(path.parent.iterdir()):
            path.parent.rmdir()


def as_text(content: bytes) -> str | None:
    """Give the text whatever editor saved it, or None if the file is not UTF-8 text."""
    try:
        return None if b"\0" in content else content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        return None


def saved_like(original: bytes, text: str) -> bytes:
    """Encode `text` with the line ends and the byte order mark of the file that it replaces."""
    mark = codecs.BOM_UTF8 if original.startswith(codecs.BOM_UTF8) else b""
    return mark + (text.replace("\n", "\r\n") if b"\r\n" in original else text).encode()
