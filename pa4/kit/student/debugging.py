"""Writes a public case as a short script, which runs the student's code with nothing in the way."""

import argparse
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..runtime.loader import Program
from ..runtime.values import dumps, loads
from ..standard.task import PROBE
from .home import Home, read_work, work_folder
from .recorded_part import recorded_parts

SCRIPT = '''"""{about}

Run this as it is, or in any debugger. Set breakpoints in your own files, and change the inputs.
"""

from checks.kit.student.debugging import SavedCase

case = SavedCase("{data}", beside=__file__)
inputs = case.inputs  # {names}

got = case.run(inputs)  # This calls your code{how}.

case.report(got)
'''


class SavedCase:
    """`inputs` holds tensors. `expected` is None where no right result was recorded."""

    def __init__(self, name: str, beside: str | Path) -> None:
        from ..runtime.calls import as_tensors

        self._root = Path(beside).resolve().parent
        saved = loads((self._root / name).read_bytes())
        self._part, self._probe = saved["part"], saved["probe"]
        self.tried: str = saved["tried"]
        self.said: str = saved["said"]  # by the check that failed on it, if one did
        self.inputs: dict[str, Any] = as_tensors(saved["inputs"])
        self.expected: Any = saved["expected"]
        self.program: Program | None = None  # By default, the files beside the script.

    def run(self, inputs: Mapping[str, Any] | None = None) -> Any:
        from ..runtime.calls import call_bare
        from ..standard.probes import probes_of

        probe = probes_of(self._root / "checks" / self._part)[self._probe]
        program = self.program or Program(read_work(self._root))
        return call_bare(program, probe, dict(self.inputs if inputs is None else inputs))

    def report(self, got: Any) -> None:
        print(f"The case: {self.tried}.\n")
        _show("Your result", got)
        _show("A right result, for the inputs as they were", self.expected)
        if self.said:
            print(f"When this case was written out, the check said:\n{self.said}\n")
        print("The task's checks say whether your code is right now.")


def _show(title: str, value: Any) -> None:
    """A probe gives a dict, and in that a list where the code returns several things."""
    if isinstance(value, dict):
        for name, item in value.items():
            _show(title if name == "returned" else f"{title}: {name}", item)
    elif isinstance(value, list) and all(isinstance(each, np.ndarray | None) for each in value):
        for number, item in enumerate(value, start=1):
            _show(f"{title}, {number} of {len(value)}", item)
    elif value is not None:
        shape = f", of shape {value.shape}" if isinstance(value, np.ndarray) else ""
        with np.printoptions(precision=4, threshold=200, suppress=True, linewidth=100):
            print(f"{title}{shape}:\n{value}\n")


def write_case(folder: Path, task: str, into: Path) -> Path:
    """Write the first case that a task fails, or else its first. Give the file of its data."""
    home = Home(folder, read_work(work_folder(folder)))
    suite = home.suites[task]
    verdicts = (home.judge.verdict(suite, check) for check in suite.checks)
    failed = next((each for each in verdicts if each.case and not each.passed), None)
    case = failed.case if failed else home.first_case
    assert case is not None
    expected = home.answers.reference(suite.task.file, case).value
    fields = {"part": folder.name, "probe": case.probe, "tried": case.tried}
    fields["said"] = failed.message if failed else ""
    data = into / f"case_{task.replace('-', '_')}.json"
    data.write_bytes(dumps({**fields, "inputs": case.inputs, "expected": expected}))
    return data


def main(checks: Path) -> None:
    parts = {task: part.id for part in recorded_parts(checks) for task in part.tasks}
    parser = argparse.ArgumentParser("python -m checks", description=__doc__)
    parser.add_argument("task", choices=parts)
    parser.add_argument("--into", type=Path, default=checks.parent, help=argparse.SUPPRESS)
    args = parser.parse_args()
    data = write_case(checks / parts[args.task], args.task, args.into)
    saved, script = loads(data.read_bytes()), data.with_suffix(".py")
    module, _, function = saved["probe"].partition(".")
    how = f", as {function} in checks/{saved['part']}/probes/{module}.py does"
    if not script.exists():  # The student may have edited it.
        text = SCRIPT.format(
            about=f"A public case. `python -m checks {args.task}` renews its data.",
            data=data.name,
            names=", ".join(saved["inputs"]),
            how="" if saved["probe"] == PROBE else how,
        )
        script.write_text(text, encoding="utf-8")
    print(textwrap.fill(f"The case: {saved['tried']}.", 100))
    print(f"Run it with: python {script.name}")
