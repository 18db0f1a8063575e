"""What the notebooks call: to check a task, to write the code out, and to show results."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path

from . import live, notebook
from .home import WORK_VARIABLE, read_work
from .recorded_part import RecordedPart
from .standing import names_of_task

# This file is in a zip, so the folder is found from the top package.
CHECKS = Path(str(sys.modules[__name__.partition(".")[0]].__file__)).resolve().parent
ROOT = CHECKS.parent
LAST_WRITTEN = ROOT / ".written-by-notebook.json"
CHECK_SECONDS = 90
PLAIN_PYTEST = {"PYTHONUTF8": "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

_unfinished_run = ""  # the last command, unless it succeeded
live.watch()


class NotYet(AssertionError):
    def _render_traceback_(self) -> list[str]:
        """The feedback is above, so IPython need not show a traceback."""
        return [f"Not yet: {self}"]


def _nbgrader_step() -> str:
    return os.environ.get("NBGRADER_EXECUTION", "")


def work_so_far(
    starter: Mapping[str, str], names: Mapping[str, Collection[str]], cited: bool = False
) -> dict[str, str]:
    """Give the files that the notebook adds up to. If `cited`, comments name each line's cell."""
    return _files(live.as_it_stands(), starter, names, cited)


def _files(
    book: live.Notebook,
    starter: Mapping[str, str],
    names: Mapping[str, Collection[str]],
    cited: bool = False,
) -> dict[str, str]:
    name = book.name if cited else ""
    files = {f: notebook.as_file(book.cells, f, starter[f], names[f], name) for f in starter}
    return {file: text for file, text in files.items() if text}


def _write(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def check(part: str, task: str) -> None:
    """Run a task's public checks on this notebook's code, in a process of their own."""
    if _nbgrader_step() == "autograde":
        return  # A cell that raises gets no points. Its hidden test gives points and feedback.
    recorded, book = RecordedPart(CHECKS / part), live.as_it_stands()
    notes = list(book.warnings)
    for starter in recorded.starter.values():
        if own := names_of_task(starter, task):
            if not_run := sorted(own - live.shell().user_ns.keys()):
                raise NotYet(
                    f"run the cell that defines {not_run[0]}, then this one. After a restart, "
                    "run the cells from the top."
                )
            notes += notebook.remarks(book.cells, own, starter)
    notes += _keep_in_step(_files(book, recorded.starter, recorded.written_names), recorded.starter)
    cited = _files(book, recorded.starter, recorded.written_names, cited=True)
    work = {**read_work(ROOT), **recorded.starter, **cited}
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
    print(said, *(f"Note: {note}" for note in notes), sep="\n")
    if not passed:
        raise NotYet(f"task {task} does not pass its public checks.")


def _last_written() -> dict[str, str]:
    return json.loads(LAST_WRITTEN.read_bytes()) if LAST_WRITTEN.exists() else {}


def _on_disk(file: str) -> str | None:
    path = ROOT / file
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.exists() else None


def _write_out(file: str, text: str) -> None:
    _write(ROOT, {file: text, LAST_WRITTEN.name: json.dumps({**_last_written(), file: text})})


def _keep_in_step(work: Mapping[str, str], starter: Mapping[str, str]) -> list[str]:
    """Update the files that `save` wrote, and give notes for the student.

    The grader prefers a `.py` file to a notebook, so one that falls behind would cost points.
    """
    notes = []
    for file, text in work.items():
        old = _on_disk(file)
        if old in (None, text, starter[file]) or _nbgrader_step():
            continue
        if old == _last_written().get(file):
            _write_out(file, text)
            notes.append(f"Wrote your changes to {file} too.")
        else:
            notes.append(
                f"You edited {file}. If you hand in both, it is graded, not this notebook."
            )
    return notes


def save(part: str, overwrite: bool = False) -> None:
    """Write this notebook's code to the `.py` files, unless you have edited those yourself."""
    if _nbgrader_step():
        return
    recorded = RecordedPart(CHECKS / part)
    work = work_so_far(recorded.starter, recorded.written_names)
    if not work:
        print("Nothing to write yet. Run the cells with your answers first.")
    for file, text in work.items():
        old = _on_disk(file)
        if old and old not in (text, recorded.starter[file], _last_written().get(file)):
            if not overwrite:
                print(f"Left {file} alone, as you edited it. To replace it, pass overwrite=True.")
                continue
            _write(ROOT, {f"{file}.bak": old})
            print(f"Kept the old {file} as {file}.bak.")
        _write_out(file, text)
        print(f"Wrote {file}.")


def run(*arguments: str) -> None:
    """Run Python on your `.py` files, and show what it prints. Grading skips this."""
    global _unfinished_run
    if _nbgrader_step():
        return
    _unfinished_run = " ".join(["python", *arguments])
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
    if process.returncode:
        raise NotYet(f"`{_unfinished_run}` failed. Its last lines, above, say why.")
    _unfinished_run = ""


def show(*names: str) -> None:
    """Show figures and Markdown tables."""
    if _unfinished_run:
        raise NotYet(f"`{_unfinished_run}` did not finish, so any results are an earlier run's.")
    ipython = sys.modules["IPython"].display
    for name in names:
        path = ROOT / name
        if not path.exists():
            print(f"There is no {name} yet.")
        elif path.suffix == ".png":
            ipython.display(ipython.Image(path.read_bytes(), width=800))
        else:
            ipython.display(ipython.Markdown(path.read_text(encoding="utf-8")))
