"""Answers for the checks at home: values that were recorded for the public cases."""

import gzip
import hashlib
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..checks import Check
from ..runtime.replies import Case, Reply, Runner, Trouble
from ..runtime.values import dumps, loads
from ..suite import PUBLIC_SEED, Suite
from .answers import Answers
from .diagnosis import Behaviour
from .excusing import Failing, symptoms_of
from .tracing.naming import MarkedForm
from .tracing.pool import Pool

FORMAT = 1
FILE = "recorded.json.gz"
POOLS = "pools.zip"  # A pool is large, and is read only when its case fails.


def case_key(case: Case) -> str:
    """Name a case by its probe and its inputs, in the same way on every platform."""
    return hashlib.sha256(dumps([case.probe, _coarse(case.inputs)])).hexdigest()[:20]


def _coarse(value: Any) -> Any:
    """Round away what differs between platforms: a float's last bits, an integer's width."""
    if isinstance(value, np.ndarray):
        return np.rint(value * 64.0).astype("<i8")
    if isinstance(value, dict):
        return {name: _coarse(item) for name, item in value.items()}
    return [_coarse(item) for item in value] if isinstance(value, list | tuple) else value


def read_recording(folder: Path) -> dict[str, Any]:
    """Read what the build recorded in a part's folder, below checks/."""
    recording: dict[str, Any] = loads(gzip.decompress((folder / FILE).read_bytes()))
    return recording


class RecordedAnswers(Answers):
    """The answers that students get. They hold numbers and hints, and no solution."""

    seed = PUBLIC_SEED

    def __init__(self, folder: Path) -> None:
        self._record = read_recording(folder)
        self.shows_lines: bool = self._record["shows_lines"]
        self._folder = folder

    def reference(self, file: str, case: Case) -> Reply:
        key = case_key(case)
        if key not in self._record["values"]:
            return Reply(trouble=Trouble.MISSING, error="no value was recorded for this case")
        return Reply(self._record["values"][key])

    def behaviours(self, task_id: str, mistakes: int) -> Sequence[Behaviour]:
        return [Behaviour(**fields) for fields in self._record["behaviours"][task_id][mistakes - 1]]

    def pool(self, task_id: str, case: Case) -> Pool | None:
        with zipfile.ZipFile(self._folder / POOLS) as pools:
            key = case_key(case)
            return Pool(**loads(pools.read(key))) if key in pools.namelist() else None

    def marks(self, task_id: str, case: Case) -> Sequence[MarkedForm]:
        forms: Sequence[MarkedForm] = self._record["marks"].get(case_key(case), ())
        return forms

    def hints(self, task_id: str) -> Mapping[str, str]:
        hints: Mapping[str, str] = self._record["hints"][task_id]
        return hints

    def vouch_for(self, suite: Suite, check: Check) -> None:
        """Do nothing, since the reference passed every check when its values were recorded."""

    def excuses(
        self, suite: Suite, check: Check, runner: Runner, failing: Failing
    ) -> tuple[str, ...]:
        """Compare the failure with those that were recorded for each forgiven mistake."""
        known = self._record["forgiven"].get(f"{suite.task.id} {check.name}", ())
        symptoms = symptoms_of(suite, runner, self.reference) if known else set()
        for mistakes, tried, words in known:
            if failing.is_like(Failing(tried, words)):
                return tuple(mistakes)
            if failing.tried == tried and symptoms.issuperset(mistakes):
                return tuple(mistakes)
        return ()
