"""The starter, and the small tools that come with it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pa4.release import start
from pa4.release.corpus_files import needs_data
from pa4.release.texts import fill_in
from pa4.spec.declaration import declared_parts
from pa4.spec.layout import IMPORTERS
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
START = '''"""Add the starter files that this folder lacks. Your own work is left as it is."""

from pathlib import Path

from checks.start import place_files

if __name__ == "__main__":
    place_files(Path(__file__).resolve().with_name("checks"), restores=True)
    print("Every starter file is here.")
'''


def solution(course: Course) -> dict[str, bytes]:
    """For staff: the reference in the course's variant."""
    return {name: text.encode() for name, text in Part(course).solution_texts().items()}


def starter(parts: Sequence[Part]) -> dict[str, bytes]:
    """A part that is not released takes its files with it, unless another needs them."""
    course, released = parts[0].course, {part.id for part in parts}
    declared = declared_parts(course.root)

    def is_left_out(file: str) -> bool:
        owners = {part for part, each in declared.items() if each.has(file)}
        owners |= {part.id for part in parts[0].all_parts if file in part.files}
        return bool(owners) and owners.isdisjoint(released)

    texts = parts[0].starter_texts()
    return {name: text.encode() for name, text in texts.items() if not is_left_out(name)}


def tools(parts: Sequence[Part], is_alone: bool) -> dict[str, bytes]:
    root = parts[0].course.root
    readme = fill_in(root / "handouts/student-readme.md", parts[0], is_alone, parts=parts)
    files = {
        f"README-{parts[0].id}.md" if is_alone else "README.md": readme.encode(),
        "requirements.txt": (root / "handouts/requirements.txt").read_bytes(),
        "pack.py": PACK.encode(),
    }
    if needs_data(parts) and (root / IMPORTERS / "command.py").is_file():
        files["get_data.py"] = GET_DATA.encode()
    return files


def held_back(part: Part, editable: Mapping[str, bytes]) -> dict[str, bytes]:
    """Give the files that students work in under other paths, with what puts them in place."""
    files = {f"checks/{part.id}/{start.STARTER}/{name}": each for name, each in editable.items()}
    files["checks/start.py"] = Path(start.__file__).read_bytes()
    return files | {"start.py": START.encode()}
