"""Packs a student's work into one zip, and says what is missing from it."""

import argparse
import json
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..judge.recorded import FILE, RecordedAnswers
from ..runtime.source import compile_file, explain_syntax_error
from . import notebook
from .cells import DEFINED_NAME
from .home import DRIVE_FOLDERS, read_work

NOT_STARTED = re.compile(r"Task (\S+) is not started")
PROMPT = re.compile(r"^\*Your name\*$|^\*[^*]+\?\*$", re.MULTILINE)
GIVEN_TOOLS = ("importer/", "pack.py", "get_data.py")
EXTRAS = ("*.pdf", "report.md", "results/records.json", "runs/**/record.json")


def main(root: Path) -> None:
    folders = sorted(path.parent for path in root.glob(f"checks/*/{FILE}"))
    recorded = {folder.name: RecordedAnswers(folder) for folder in folders}
    parts = sorted(recorded, key=lambda part: recorded[part].place)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, default=parts[0])
    part = parser.parse_args().part
    if root.name in DRIVE_FOLDERS:
        parser.exit(1, "This would pack your whole Drive. Move your work to a folder of its own.\n")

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

    answers = recorded[part]
    problems = [problem for file in answers.starter for problem in _code(root, file, work, answers)]
    for pattern, what in answers.hand_in.items():
        if not any(Path(name).match(pattern) for name in names):
            problems.append(f"There is no {what}.")
    if "report.md" in extras and PROMPT.search((root / "report.md").read_text("utf-8", "replace")):
        problems.append(
            "report.md still has the template's prompts. Replace them and run report.py, or "
            "delete it if you wrote your report elsewhere."
        )
    problems += _runs([root / name for name in extras if name.endswith(".json")], answers)
    for problem in problems:
        print(f"Look first: {problem}")
    print(f"Packed {len(names)} files.", *([] if problems else ["Nothing is missing."]))
    print(f"This ran no checks: `pytest -m {part}` does. When you are ready, upload {target.name}.")


def _runs(paths: Sequence[Path], answers: RecordedAnswers) -> Iterator[str]:
    runs = []
    for path in paths:
        try:
            content = json.loads(path.read_bytes())
            for record in content if isinstance(content, list) else [content]:
                runs.append((record.get("data", record)["sample"], len(record.get("curves", ()))))
        except (ValueError, LookupError, TypeError, AttributeError):
            yield f"{path.name} in {path.parent.name} is not a run record."
    longest = max((epochs for is_sample, epochs in runs if not is_sample), default=None)
    if runs and longest is None:
        yield "Every run record comes from the sample, not from the real corpus."
    elif longest is not None and longest < answers.least_epochs:
        yield f"No run goes past epoch {longest}. Train for {answers.least_epochs} or more."
    elif paths and not runs:
        yield "The run records hold no run."


def _code(
    root: Path, file: str, work: Mapping[str, str], answers: RecordedAnswers
) -> Iterator[str]:
    """Follow the grader: an edited file wins over a notebook, and a notebook over the starter."""
    starter, names = answers.starter[file], answers.names[file]
    edited = [
        name
        for name, text in work.items()
        if text.split() != starter.split()
        and (name == file or set(names) & set(DEFINED_NAME.findall(text)))
    ]
    edited.sort(key=lambda name: (name.count("/"), name != file, name))
    if len(edited) > 1:
        yield f"{' and '.join(edited)} hold the same tasks. Keep only the one to be graded."
    graded = edited[0] if edited else file
    text = work.get(graded)
    for path in sorted(root.glob("*.ipynb")):
        try:
            cells = notebook.numbered_cells(path.read_text(encoding="utf-8-sig"))
        except ValueError:
            yield f"{path.name} cannot be read."
            continue
        from_cells = notebook.as_file(cells, file, starter, names)
        if from_cells and (text is None or text.split() == starter.split()):
            graded, text = path.name, from_cells
            yield from notebook.remarks(cells, names, starter)
        elif from_cells and text and from_cells.split() != text.split():
            yield f"{path.name} and {graded} differ, and {graded} is the one that will be graded."
    if text is None:
        yield f"There is no {file}."
        return
    try:
        compile_file(graded, text)
    except (SyntaxError, ValueError) as error:
        yield explain_syntax_error(graded, text, error)
    for task in dict.fromkeys(NOT_STARTED.findall(text)):
        yield f"Task {task} still has its TODO, in {graded}."
    if "NotImplementedError()" in text:
        yield f"A task of {file} still has its TODO, in the notebook."
