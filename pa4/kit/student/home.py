"""Runs the public checks on a student's own machine, in this process."""

import os
from collections.abc import Mapping
from pathlib import Path

from ..judge.examining import Examiner
from ..judge.judging import Judge
from ..judge.recorded import RecordedAnswers
from ..runtime.loader import Program
from ..runtime.replies import Case, Reply
from ..runtime.source import is_clutter
from ..runtime.values import dumps, loads
from ..suite import load_suites
from .recorded_part import RecordedPart

PRINTED_CHARS = 4000
WORK_VARIABLE = "PA4_WORK"  # A notebook names in it the folder that holds its code.
DRIVE_FOLDERS = ("MyDrive", "My Drive", "Shareddrives", "Shared drives")
NOT_FULL_MARKS = (
    "These are the public checks. Passing them does not mean full marks: the grader also has "
    "hidden ones, for every behaviour that the docstrings state."
)


def read_work(folder: Path) -> dict[str, str]:
    """Read the student's Python files."""
    sources = {}
    for parent, folders, files in os.walk(folder):
        here = Path(parent)
        folders[:] = [name for name in folders if not _is_foreign(here / name)]
        for path in (here / name for name in files if name.endswith(".py") and name[0] != "."):
            text = path.read_text(encoding="utf-8-sig", errors="replace")
            sources[path.relative_to(folder).as_posix()] = text
    return sources


def _is_foreign(folder: Path) -> bool:
    """Whether a folder holds something other than the work, as a Drive that Colab mounts does."""
    if is_clutter(folder.name) or folder.name in ("checks", *DRIVE_FOLDERS):
        return True
    return any((folder / sign).exists() for sign in ("pyvenv.cfg", *DRIVE_FOLDERS))


class Home:
    """One part's public checks, and the verdicts on one program."""

    def __init__(self, folder: Path, sources: Mapping[str, str]) -> None:
        from ..runtime import calls  # It imports torch, which `pytest --help` need not wait for.

        probes = calls.prepare_probes(folder)
        self.program = Program(sources)

        def run(file: str, case: Case) -> Reply:
            inputs = loads(case.encoded)["inputs"]
            reply = calls.call(self.program, probes[case.probe], inputs, PRINTED_CHARS)
            return Reply(**{**vars(reply), "value": loads(dumps(reply.value))})

        self.part = RecordedPart(folder)
        self.suites = load_suites(folder, self.part.tasks)
        answers = RecordedAnswers(folder)
        self.judge = Judge(self.suites, run, answers, examiner=Examiner(run, answers, sources))
