"""Packs a student's work into one zip, and says what is missing from it."""

import argparse
import json
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from ..kit.source.syntax import mend
from ..kit.student.cells import statements_in_cells
from ..kit.student.home import DRIVE_FOLDERS, read_work
from ..kit.student.recorded_part import RecordedPart, recorded_parts
from .choosing import Chooser
from .listing import Refused, list_path

NOT_STARTED = re.compile(r"Task (\S+) is not started")
PROMPT = re.compile(r"^\*Your name\*$|^\*[^*]+\?\*$", re.MULTILINE)
GIVEN_TOOLS = ("pack.py", "get_data.py", "start.py")
EXTRAS = ("*.pdf", "report.md", "results/records.json", "runs/**/record.json")


def main(root: Path) -> None:
    parts = {part.id: part for part in recorded_parts(root / "checks")}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=list(parts), default=next(iter(parts)))
    part = parts[parser.parse_args().part]
    if root.name in DRIVE_FOLDERS:
        parser.exit(1, "This would pack your whole Drive. Move your work to a folder of its own.\n")

    # Every zip gets all the code, since one part's files may import another's.
    code = [name for name in read_work(root) if name not in GIVEN_TOOLS]
    outputs = _outputs(root, part, list(parts.values()))
    names = sorted([*code, *outputs, *(path.name for path in root.glob("*.ipynb"))])
    target = root / f"submission-{part.id}.zip"
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name in names:
            archive.write(root / name, name)

    notes, problems = _as_the_grader_reads(target, part)
    for pattern, what in part.hand_in.items():
        if not any(Path(name).match(pattern) for name in names):
            problems.append(f"There is no {what}.")
    if "report.md" in outputs and PROMPT.search((root / "report.md").read_text("utf-8", "replace")):
        problems.append(
            "report.md still has the template's prompts. Replace them and run report.py, or "
            "delete it if you wrote your report elsewhere."
        )
    problems += _runs([root / name for name in outputs if name.endswith(".json")], part)
    for note in notes:
        print(f"The grader will say: {note}")
    for problem in problems:
        print(f"Look first: {problem}")
    print(f"Packed {len(names)} files.", *([] if problems else ["Nothing is missing."]))
    print(
        f"This ran no checks: `pytest -m {part.id}` does. When you are ready, upload {target.name}."
    )


def _outputs(root: Path, part: RecordedPart, parts: Sequence[RecordedPart]) -> list[str]:
    """Give the reports and run records that a part declares. The first part gets any others."""
    found = (path.relative_to(root).as_posix() for each in EXTRAS for path in root.glob(each))
    return [
        name
        for name in found
        if not name.startswith("handout")
        and part in ([each for each in parts if each.declares(name)] or parts[:1])
    ]


def _as_the_grader_reads(target: Path, part: RecordedPart) -> tuple[list[str], list[str]]:
    """Give the grader's notes on a zip, and the problems that may cost points."""
    with ExitStack() as opened:
        try:
            chooser = Chooser(list_path(target, opened), part)
            sources = chooser.sources()
        except Refused as refusal:
            return [], [f"The grader will refuse this zip: {refusal}."]
    flags = dict.fromkeys([*chooser.review, *chooser.doubts])
    problems = [f"The grader will flag this zip: {flag}" for flag in flags]
    problems += dict.fromkeys(
        f"{chooser.chosen[rival.name].path} and {rival.file.path} differ. The first will be graded."
        for rival in chooser.rivals
    )
    for file in filter(sources.__contains__, part.files):
        graded = str(chooser.chosen[file].path) if file in chooser.chosen else file
        problems += _unfinished(graded, sources[file], part.written_names[file])
    return list(dict.fromkeys(chooser.notes)), problems


def _unfinished(graded: str, text: str, names: set[str]) -> Iterator[str]:
    compile_text = partial(compile, filename=graded, mode="exec", dont_inherit=True)
    for broken in mend(text, lambda line: f"{graded}, line {line}", parse=compile_text).breaks[:3]:
        yield broken.explanation
    # Only a name's last definition counts, since an import may replace one that has a TODO.
    last = {name: each.text for each in statements_in_cells((text,)) for name in each.binds & names}
    for task in dict.fromkeys(NOT_STARTED.findall("\n".join(last.values()))):
        yield f"Task {task} still has its TODO, in {graded}."
    for name, definition in last.items():
        if "NotImplementedError()" in definition:  # This is how nbgrader words a gap.
            yield f"{name} still has its TODO, in {graded}."


def _runs(paths: Sequence[Path], part: RecordedPart) -> Iterator[str]:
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
    elif longest is not None and longest < part.least_epochs:
        yield f"No run goes past epoch {longest}. Train for {part.least_epochs} or more."
    elif paths and not runs:
        yield "The run records hold no run."
