"""What the notebooks call: to check a task, to write the code out, and to show results."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from ..runtime.loader import Program
from ..source.syntax import PastLimit
from . import live, notebook
from .debugging import SavedCase
from .earlier_work import find_earlier_work
from .home import WORK_VARIABLE, read_work
from .needs import names_of_task
from .recorded_part import RecordedPart
from .saved import is_as_saved, marked

# This file is in a zip, so the folder is found from the top package.
CHECKS = Path(str(sys.modules[__name__.partition(".")[0]].__file__)).resolve().parent
ROOT = CHECKS.parent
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
    return _files(_this_notebook(), starter, names, cited)


def _this_notebook() -> live.Notebook:
    try:
        return live.as_it_stands()
    except live.Unsaved:
        raise NotYet(
            "save the notebook (Ctrl+S, or Cmd+S on a Mac), then run this cell again. Cells have "
            "been added, moved or deleted, and only the saved file shows where they are now."
        ) from None


def _files(
    book: live.Notebook,
    starter: Mapping[str, str],
    names: Mapping[str, Collection[str]],
    cited: bool = False,
) -> dict[str, str]:
    name = book.name if cited else ""
    try:
        files = {f: notebook.as_file(book.cells, f, starter[f], names[f], name) for f in starter}
    except PastLimit as limit:
        raise NotYet(f"this notebook {limit}, which is past the grader's limit.") from None
    return {file: text for file, text in files.items() if text}


def _write(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def check(part: str, task: str) -> None:
    """Run a task's public checks on this notebook's code, in a process of their own."""
    if _nbgrader_step() == "autograde":
        return  # A cell that raises gets no points. Its hidden test gives points and feedback.
    recorded, book = RecordedPart(CHECKS / part), _this_notebook()
    notes = list(book.warnings)
    files = _files(book, recorded.starter, recorded.written_names)
    for starter in recorded.starter.values():
        if own := names_of_task(starter, task):
            if not_run := sorted(own - live.shell().user_ns.keys()):
                raise NotYet(
                    f"run the cell that defines {not_run[0]}, then this one. After a restart, "
                    "run the cells from the top."
                )
            notes += notebook.remarks(book.cells, own, starter)
    notes += _keep_in_step(files, recorded.starter)
    work = _work_to_check(book, recorded, task, notes)
    tests = CHECKS / part / f"test_{task.replace('-', '_')}.py"
    passed, said = _run_on(work, "pytest", "--color=no", str(tests))
    print(said, *(f"Note: {note}" for note in notes), sep="\n")
    if not passed:
        raise NotYet(f"task {task} does not pass its public checks.")


def debug(part: str, task: str) -> SavedCase:
    """Run a case that a task fails here in the kernel, where `breakpoint()` and `%debug` work.

    The case comes back, with its `inputs` and what is `expected`. `case.run()` runs it again.
    """
    work = _work_to_check(_this_notebook(), RecordedPart(CHECKS / part), task, [])
    with tempfile.TemporaryDirectory() as folder:
        is_written, said = _run_on(work, "checks", task, "--into", folder)
        if not is_written:
            raise NotYet(f"no case could be made: {said}")
        case = SavedCase(str(next(Path(folder).glob("*.json"))), beside=CHECKS)
    case.program = _InKernel(work)
    case.report(case.run())
    return case


class _InKernel(Program):
    """Takes each definition as the cells have left it."""

    def find(self, file: str, name: str) -> Any:
        defined = live.shell().user_ns
        return defined[name] if name in defined else super().find(file, name)


def _work_to_check(
    book: live.Notebook, recorded: RecordedPart, task: str, notes: list[str]
) -> dict[str, str]:
    cited = _files(book, recorded.starter, recorded.written_names, cited=True)
    work = {**read_work(ROOT), **recorded.starter, **cited}
    for file, starter in recorded.starter.items():
        own_text = _on_disk(file)
        if own_text and file not in cited and _is_edited(own_text, starter):
            work[file] = own_text
            if names_of_task(starter, task):
                notes.append(f"This task is in your {file}, so that was checked. Hand it in too.")
    return work


def _run_on(work: Mapping[str, str], module: str, *arguments: str) -> tuple[bool, str]:
    """Run a module of the checks on this work. Give whether it succeeded, and what it said."""
    with tempfile.TemporaryDirectory() as folder:
        _write(Path(folder), work)
        try:
            done = subprocess.run(
                [sys.executable, "-m", module, *arguments],
                cwd=ROOT,
                env={**os.environ, **PLAIN_PYTEST, WORK_VARIABLE: folder},
                capture_output=True,
                encoding="utf-8",
                timeout=CHECK_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return False, f"Your code was still running after {CHECK_SECONDS} seconds."
    return done.returncode == 0, done.stdout + done.stderr


def _on_disk(file: str) -> str | None:
    path = ROOT / file
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.exists() else None


def _is_edited(old: str | None, *unedited: str) -> bool:
    return bool(old) and old not in unedited and not is_as_saved(old or "")


def _keep_in_step(work: Mapping[str, str], starter: Mapping[str, str]) -> list[str]:
    """Update the files that `save` wrote, which training uses, and give notes for the student."""
    notes = []
    for file, text in work.items():
        old = _on_disk(file)
        if old in (None, text, marked(text), starter[file]) or _nbgrader_step():
            continue
        if _is_edited(old):
            notes.append(
                f"You edited {file}. If you hand in both, it is graded, not this notebook."
            )
        else:
            _write(ROOT, {file: marked(text)})
            notes.append(f"Wrote your changes to {file} too.")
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
        if old and _is_edited(old, text, recorded.starter[file]):
            if not overwrite:
                print(f"Left {file} alone, as you edited it. To replace it, pass overwrite=True.")
                continue
            _write(ROOT, {f"{file}.bak": old})
            print(f"Kept the old {file} as {file}.bak.")
        _write(ROOT, {file: marked(text)})
        print(f"Wrote {file}.")


def bring(part: str, file: str) -> None:
    """Bring your work on one file of an earlier part here, from its notebook or its own folder."""
    old = _on_disk(file)
    if _nbgrader_step() or old is None:
        return
    has_part = (CHECKS / part).is_dir()
    starter = RecordedPart(CHECKS / part).starter[file] if has_part else old
    if _is_edited(old, starter):
        print(f"Using your {file}.")
    elif found := find_earlier_work(file, starter, [ROOT, ROOT.parent / part]):
        _write(ROOT, {file: marked(found.text)})
        print(f"Wrote {file}, from your {found.path}.")
    elif not is_as_saved(old):
        print(f"Found no work of yours on {file}. To use your own, copy it to {ROOT}.")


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
