"""The starter, and the small tools that come with it."""

from collections.abc import Sequence

from pa4.release.texts import fill_in
from pa4.spec.declaration import declared_parts
from pa4.spec.part import Part
from pa4.spec.settings import Course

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


def solution(course: Course) -> dict[str, bytes]:
    """For staff: the reference in the course's variant."""
    return {name: text.encode() for name, text in Part(course).solution_texts().items()}


def starter(course: Course) -> dict[str, bytes]:
    """A part that the course leaves out takes its files with it, unless another needs them."""
    parts = declared_parts(course.root)

    def is_left_out(file: str) -> bool:
        owners = {part for part, declared in parts.items() if declared.has(file)}
        return bool(owners) and owners.isdisjoint(course.points)

    texts = Part(course).starter_texts()
    return {name: text.encode() for name, text in texts.items() if not is_left_out(name)}


def tools(parts: Sequence[Part]) -> dict[str, bytes]:
    handouts = parts[0].course.root / "handouts"
    return {
        "README.md": fill_in(handouts / "student-readme.md", parts[0], parts=parts).encode(),
        "requirements.txt": (handouts / "requirements.txt").read_bytes(),
        "pack.py": PACK.encode(),
        "get_data.py": GET_DATA.encode(),
    }
