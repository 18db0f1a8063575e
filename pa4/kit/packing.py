"""Packs a student's work into one zip, and says what is missing from it."""

import argparse
import re
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from . import notebook
from .home import read_work
from .recorded import FILE, RecordedAnswers
from .source import compile_file, explain_syntax_error

NOT_STARTED = re.compile(r"Task (\S+) is not started")
GIVEN_TOOLS = ("importer/", "pack.py", "get_data.py")
EXTRAS = ("*.pdf", "report.md", "results/records.json", "runs/**/record.json")


def main(root: Path) -> None:
    parts = sorted(path.parent.name for path in root.glob(f"checks/*/{FILE}"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, default=parts[0])
    part = parser.parse_args().part

    work = {
        name: text for name, text in read_work(root).items() if not name.startswith(GIVEN_TOOLS)
    }

    def part_of(name: str) -> str:
        """A file is the first part's, unless its path names another."""
        return next((each for each in parts[1:] if each in name.lower()), parts[0])

    found = (path.relative_to(root).as_posix() for each in EXTRAS for path in root.glob(each))
    extras = [name for name in found if part_of(name) == part and not name.startswith("handout")]
    names = sorted([*work, *extras, *(path.name for path in root.glob("*.ipynb"))])
    target = root / f"submission-{part}.zip"
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name in names:
            archive.write(root / name, name)

    answers = RecordedAnswers(root / "checks" / part)
    problems = [problem for file in answers.starter for problem in _code(root, file, work, answers)]
    for pattern, what in answers.hand_in.items():
        if not any(Path(name).match(pattern) for name in names):
            problems.append(f"There is no {what}.")
    records = [(root / name).read_bytes() for name in extras if name.endswith(".json")]
    if records and all(b'"sample": true' in record for record in records):
        problems.append("Every run record comes from the sample, not from the real corpus.")
    for problem in problems:
        print(f"Look first: {problem}")
    print(f"Packed {len(names)} files.", *([] if problems else ["Nothing is missing."]))
    print(f"This ran no checks: `pytest -m {part}` does. When you are ready, upload {target.name}.")


def _code(
    root: Path, file: str, work: Mapping[str, str], answers: RecordedAnswers
) -> Iterator[str]:
    """Follow the grader: an edited file wins over a notebook, and a notebook over the starter."""
    starter, text = answers.starter[file], work.get(file)
    for path in sorted(root.glob("*.ipynb")):
        try:
            cells = notebook.code_cells(path.read_text(encoding="utf-8-sig"))
        except ValueError:
            yield f"{path.name} cannot be read."
            continue
        from_cells = notebook.as_file(cells, file, starter, answers.names[file])
        if from_cells and text in (None, starter):
            text = from_cells
        elif from_cells and text and from_cells.split() != text.split():
            yield f"{path.name} and {file} differ, and {file} is the one that will be graded."
    if text is None:
        yield f"There is no {file}."
        return
    try:
        compile_file(file, text)
    except (SyntaxError, ValueError) as error:
        yield explain_syntax_error(file, text, error)
    for task in dict.fromkeys(NOT_STARTED.findall(text)):
        yield f"Task {task} still has its TODO, in {file}."
    if "NotImplementedError()" in text:
        yield f"A task of {file} still has its TODO, in the notebook."
