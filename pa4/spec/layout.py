"""Finds the course: the folder that holds course.toml, autograder/ and solution_src/."""

from pathlib import Path

COURSE_FILE = "course.toml"
PART_FILE = "part.toml"
IMPORTERS = "corpora"  # the folder with the code behind `pa4 data`, if the course has any
STATE_FOLDER = ".pa4"
JOURNAL = f"{STATE_FOLDER}/unfinished.json"  # It exists only while an upgrade is writing.
PACKAGE = Path(__file__).resolve().parents[1]


def bundled_root() -> Path:
    """The course that came with this package: a wheel's copy, or else the checkout."""
    installed = PACKAGE / "course"
    return installed if installed.is_dir() else PACKAGE.parent


def find_root(start: Path | None = None) -> Path:
    """The course that holds `start`, by default the working folder, or else the bundled one."""
    folder = (start or Path.cwd()).resolve()
    for candidate in (folder, *folder.parents):
        if (candidate / COURSE_FILE).is_file() and (candidate / "autograder").is_dir():
            return candidate
    return bundled_root()


def is_installed(root: Path) -> bool:
    """Whether `root` is a wheel's copy, which no command may write to."""
    return root == PACKAGE / "course"
