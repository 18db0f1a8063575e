"""The starter, and the small tools that come with it."""

from collections.abc import Sequence

from pa4.release.texts import fill_in
from pa4.spec.declaration import read_declaration
from pa4.spec.part import Part
from pa4.spec.settings import Course
from pa4.spec.starter import SOLUTION_FOLDER, read_sources, starter_files

PACK = '''"""Pack your work into a zip to upload, and say what is missing."""

from pathlib import Path

from checks.intake.packing import main

if __name__ == "__main__":
    main(Path(__file__).resolve().parent)
'''
GET_DATA = '''"""Download or import a corpus into data/."""

from pathlib import Path

from checks.corpora.command import main

if __name__ == "__main__":  # On macOS and Windows, each process that tags text imports this file.
    main(Path(__file__).resolve().parent / "data")
'''


def given_tasks(course: Course) -> set[str]:
    return {task for part in course.points for task in Part(course, part).given}


def starter_texts(course: Course) -> dict[str, str]:
    """The starter of every part, in the course's variant, with the tasks that it gives solved."""
    read, folder = Part(course).read, course.root / SOLUTION_FOLDER
    files = starter_files(course.root, given_tasks(course))
    return {name: read.apply(folder / name, text) for name, text in files.items()}


def solution(course: Course) -> dict[str, bytes]:
    """For staff: the reference in the course's variant."""
    read, folder = Part(course).read, course.root / SOLUTION_FOLDER
    return {name: read(folder / name).encode() for name in read_sources(folder)}


def starter(course: Course) -> dict[str, bytes]:
    """A part that the course leaves out takes its files with it, unless another needs them."""
    parts = {path.name: read_declaration(path) for path in course.root.glob("autograder/*")}

    def is_left_out(file: str) -> bool:
        owners = {part for part, declared in parts.items() if declared.has(file)}
        return bool(owners) and owners.isdisjoint(course.points)

    texts = starter_texts(course)
    return {name: text.encode() for name, text in texts.items() if not is_left_out(name)}


def tools(parts: Sequence[Part]) -> dict[str, bytes]:
    handouts = parts[0].course.root / "handouts"
    return {
        "README.md": fill_in(handouts / "student-readme.md", parts[0], parts=parts).encode(),
        "requirements.txt": (handouts / "requirements.txt").read_bytes(),
        "pack.py": PACK.encode(),
        "get_data.py": GET_DATA.encode(),
    }
