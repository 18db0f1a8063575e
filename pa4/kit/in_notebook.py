"""What the notebooks call: to check a task, to write the code out, and to show results."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path

from . import notebook
from .home import WORK_VARIABLE, read_work
from .recorded import RecordedAnswers

CHECKS = Path(__file__).resolve().parents[1]
ROOT = CHECKS.parent
LAST_WRITTEN = ROOT / ".written-by-notebook.json"
CHECK_SECONDS = 90
PLAIN_PYTEST = {"PYTHONUTF8": "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


class NotYet(AssertionError):
    def _render_traceback_(self) -> list[str]:
        """The feedback is above, so IPython need not show a traceback."""
        return [f"Not yet: {self}"]


def _nbgrader_step() -> str:
    return os.environ.get("NBGRADER_EXECUTION", "")


def work_so_far(starter: Mapping[str, str], names: Mapping[str, Collection[str]]) -> dict[str, str]:
    """Give the files that the cells run so far add up to. A cell's latest run is what counts."""
    cells = sys.modules["IPython"].get_ipython().history_manager.input_hist_raw[1:]
    files = {file: notebook.as_file(cells, file, starter[file], names[file]) for file in starter}
    return {file: text for file, text in files.items() if text}


def _write(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def check(part: str, task: str) -> None:
    """Run a task's public checks on this notebook's code, in a process of their own."""
    if _nbgrader_step() == "autograde":
        return  # A cell that raises gets no points. Its hidden test gives points and feedback.
    answers = RecordedAnswers(CHECKS / part)
    work = {**read_work(ROOT), **answers.starter, **work_so_far(answers.starter, answers.names)}
    tests = CHECKS / part / f"test_{task.replace('-', '_')}.py"
    with tempfile.TemporaryDirectory() as folder:
        _write(Path(folder), work)
        try:
            done = subprocess.run(
                [sys.executable, "-m", "pytest", "--color=no", str(tests)],
                cwd=ROOT,
                env={**os.environ, **PLAIN_PYTEST, WORK_VARIABLE: folder},
                capture_output=True,
                encoding="utf-8",
                timeout=CHECK_SECONDS,
            )
            passed, said = done.returncode == 0, done.stdout + done.stderr
        except subprocess.TimeoutExpired:
            passed, said = False, f"Your code was still running after {CHECK_SECONDS} seconds."
    print(said)
    if not passed:
        raise NotYet(f"task {task} does not pass its public checks.")


def save(part: str, overwrite: bool = False) -> None:
    """Write this notebook's code to the `.py` files, unless you have edited those yourself."""
    if _nbgrader_step():
        return
    answers = RecordedAnswers(CHECKS / part)
    last = json.loads(LAST_WRITTEN.read_bytes()) if LAST_WRITTEN.exists() else {}
    work = work_so_far(answers.starter, answers.names)
    if not work:
        print("Nothing to write yet. Run the cells with your answers first.")
    for file, text in work.items():
        path = ROOT / file
        old = path.read_text(encoding="utf-8-sig") if path.exists() else text
        if old not in (text, answers.starter[file], last.get(file)):
            if not overwrite:
                print(f"Left {file} alone, as you edited it. To replace it, pass overwrite=True.")
                continue
            _write(ROOT, {f"{file}.bak": old})
            print(f"Kept the old {file} as {file}.bak.")
        _write(ROOT, {file: text})
        last[file] = text
        print(f"Wrote {file}.")
    LAST_WRITTEN.write_text(json.dumps(last), encoding="utf-8")


def run(*arguments: str) -> None:
    """Run Python on your `.py` files, and show what it prints. Grading skips this."""
    if _nbgrader_step():
        return
    with subprocess.Popen(
        [sys.executable, "-X", "utf8", "-u", *arguments],
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    ) as process:
        try:
            for line in process.stdout or ():
                print(line, end="")
        except KeyboardInterrupt:
            process.kill()
            raise


def show(*names: str) -> None:
    """Show figures and Markdown tables."""
    ipython = sys.modules["IPython"].display
    for name in names:
        path = ROOT / name
        if not path.exists():
            print(f"There is no {name} yet.")
        elif path.suffix == ".png":
            ipython.display(ipython.Image(path.read_bytes(), width=800))
        else:
            ipython.display(ipython.Markdown(path.read_text(encoding="utf-8")))
