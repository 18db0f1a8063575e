"""Runs the public checks on a student's own machine, in this process."""

import os
import pdb
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import TracebackType

from ..judge.examining import Examiner
from ..judge.judging import Judge
from ..judge.recorded import RecordedAnswers
from ..runtime.loader import Program
from ..runtime.quoting import is_clutter
from ..runtime.replies import Case, Reply
from ..runtime.values import dumps, loads
from ..suite import load_suites
from .recorded_part import RecordedPart

PRINTED_CHARS = 4000
EDIT_SECONDS = 15  # for each task. Only very slow code reaches this.
WORK_VARIABLE = "PA4_WORK"  # A notebook names in it the folder that holds its code.
DRIVE_FOLDERS = ("MyDrive", "My Drive", "Shareddrives", "Shared drives")
NOT_FULL_MARKS = (
    "These are the public checks. Passing them does not mean full marks: the grader also has "
    "hidden ones, which may try any behaviour that the docstrings state."
)


def work_folder(folder: Path) -> Path:
    """Give where the student's code is. `folder` is a part's own, below checks/."""
    return Path(os.environ.get(WORK_VARIABLE) or folder.parents[1])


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
        # These import torch, which `pytest --help` need not wait for.
        from ..runtime import calls
        from ..standard.probes import probes_of

        self._sources, self._probes = sources, calls.prepare_probes(probes_of(folder))
        self.program = Program(sources)
        self.first_case: Case | None = None
        self.breakpoint_cases: list[Case] = []  # those on which the code asked to stop

        def run(program: Program, file: str, case: Case) -> Reply:
            inputs = loads(case.encoded)["inputs"]
            with without_stops() as stops:
                reply = calls.call(program, self._probes[case.probe], inputs, PRINTED_CHARS)
            self.first_case = self.first_case or case
            if stops and program is self.program:
                self.breakpoint_cases.append(case)
            return Reply(**{**vars(reply), "value": loads(dumps(reply.value))})

        self.part = RecordedPart(folder)
        self.suites = load_suites(folder, self.part.tasks)
        answers = self.answers = RecordedAnswers(folder)
        # A diagnosis edits the code, so it gets a copy whose state no verdict depends on.
        examiner = Examiner(
            partial(run, Program(sources)), answers, sources, self.part.starter, EDIT_SECONDS
        )
        self.judge = Judge(self.suites, partial(run, self.program), answers, examiner=examiner)

    def run_bare(self, case: Case) -> None:
        """Run a case for a debugger. An error's traceback has only the student's own frames."""
        from ..runtime.calls import call_bare

        try:
            call_bare(
                Program(self._sources), self._probes[case.probe], loads(case.encoded)["inputs"]
            )
        except Exception as error:
            own = None
            for frame, line in reversed([*traceback.walk_tb(error.__traceback__)]):
                if frame.f_code.co_filename in self._sources:
                    own = TracebackType(own, frame, frame.f_lasti, line)
            raise error.with_traceback(own or error.__traceback__) from None


@contextmanager
def without_stops() -> Iterator[list[bool]]:
    """A check makes many calls with its output hidden, so it only notes each `breakpoint()`."""
    stops: list[bool] = []
    usual = sys.breakpointhook, pdb.set_trace
    sys.breakpointhook = pdb.set_trace = lambda *args, **kwargs: stops.append(True)
    try:
        yield stops
    finally:
        sys.breakpointhook, pdb.set_trace = usual
