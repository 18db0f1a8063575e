"""How a notebook's cells become a file, and how a kernel knows its notebook."""

import json
import os
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import notebook_of, write

from pa4.kit.runtime.quoting import describe_place
from pa4.kit.student import in_notebook, live, notebook
from pa4.kit.student.home import read_work

STARTER = """import math

GIVEN = 7


class A:
    def forward(self):
        # TODO (task a): write this.
        raise NotImplementedError("Task a is not started.")


class B:
    def forward(self):
        # TODO (task b): write this.
        raise NotImplementedError("Task b is not started.")
"""
NAMES = {"A", "B"}
CHECK_A, CHECK_B = 'check("part", "a")', 'check("part", "b")'


def answer(name, value):
    return f"class {name}:\n    def forward(self):\n        return {value}"


def blank(name):
    return f"class {name}:\n    def forward(self):\n        raise NotImplementedError()"


def patch(name, value):
    return f"def forward(self):\n    return {value}\n{name}.forward = forward"


def a_is(value, *above):
    return [*above, answer("A", value), CHECK_A]


A, B = a_is(1), [answer("B", 2), CHECK_B]
# In each of these, A gives 1 and B gives 2.
HABITS = {
    "commands": [*a_is("X", "! pip list\n%cd x\npip install y\nz = !ls \\\n -l\nX = 1"), *B],
    "help": [f"{answer('A', 1)}\nmath.exp?\n??len", CHECK_A, *B],
    "timing": [*a_is("X * Y", "%%time\nX = 1", "%time Y = 1", "%%bash\nX=5"), *B],
    "a mount": [*a_is("X", "from google.colab import drive\ndrive.mount('d'); X = 1"), *B],
    "an item set": [*a_is("C['k']", "C = {}", "C['k'] = 1"), "C['k'] = 9", *B],
    "a method call": [*a_is("C['k']", "C = {}\nC.update(k=1)\nprint(C, missing)"), *B],
    "a loop": [*a_is("T[1]", "T = []\nfor i in range(3):\n    T.append(i)"), *B],
    "a sum": [*a_is("X", "X = 0", "X += 1"), *B],
    "another name": [*a_is("C['k']", "C = {}\nD = C\nD['k'] = 1"), *B],
    "a global": [*a_is("X", "def set_up():\n    global X\n    X = 1\nset_up()"), *B],
    "an argument": [*a_is("T[0]", "def fill(t):\n    t.append(1)\nT = []\nfill(T)"), *B],
    "a value taken": [*a_is("len(T)", "T = [1, 2]", "last = T.pop()"), *B],
    "a main guard": [*a_is("X", "if __name__ == '__main__':\n    X = 1\n    exit()"), *B],
    "two decorators": [
        "def add_to(c):\n    return lambda f: setattr(c, f.__name__, f)",
        *(blank("A"), "@add_to(A)\ndef forward(s):\n    return 1", CHECK_A),
        *(blank("B"), "@add_to(B)\ndef forward(s):\n    return 2", CHECK_B),
    ],
    "a given name reused": [*a_is("GIVEN - 6"), "GIVEN = 2", answer("B", "GIVEN"), CHECK_B],
    "a corrected line": [*a_is("X", "X = math.ln(1)", "X = 1"), *B],
    "two patches": [blank("A"), patch("A", 1), CHECK_A, blank("B"), patch("B", 2), CHECK_B],
    "a patch below": [blank("A"), CHECK_A, patch("A", 1), *B],
    "a scratch value": [*a_is("F.floor(1.5)", "import math as F"), *B, "F = 0.83"],
    "one with no checks": ["import math as F", answer("A", "F.floor(1.5)"), B[0], "F = 0.83"],
    "a bonus": [*A, answer("A", 9), *B, answer("B", 9)],
    "a second try": [*a_is(9), *B, *A],
    "a blank copy": [A[0], blank("A"), CHECK_A, blank("B"), CHECK_B, B[0]],
    "a subclass": [answer("A", 1), "class A(A):\n    pass", CHECK_A, *B],
    "a gap filled by a subclass": [
        "class A:\n    x = 1\n    def forward(s):\n        raise NotImplementedError()",
        "class A(A):\n    def forward(s):\n        return s.x",
        *(CHECK_A, *B),
    ],
    "a file that is run": [*a_is("floor(1.5)", "%run -i ./math.py"), *B],
    "a script that is run": [*A, "%run missing.py --epochs 3", "exec('1 / 0')", *B],
    "names that are made": [*a_is("X * Y", "exec('X = 1')", "globals().update(Y=1)"), *B],
    "a helper below": [*a_is("one()"), "def one():\n    return 1", *B, "one = 5"],
    "a default below": [
        "class A:\n    def forward(s, x=X):\n        return x",
        CHECK_A,
        "X = 1",
        *B,
    ],
    "a split": ["class A:\n    x = 1", "    def forward(s):\n        return s.x", CHECK_A, *B],
    "one name, two values": [*a_is("X", "X = 1"), "X = 2", answer("B", "X"), CHECK_B],
    "a shared helper": [
        *a_is("get()", "C = {'X': 1}\ndef get(X='X'):\n    return C[X]"),
        "C['X'] = 2",
        answer("B", "get(X='X')"),
        CHECK_B,
    ],
    "one name, two imports": [
        *a_is("f(1.5)", "from math import floor as f"),
        "from math import ceil as f",
        "class B:\n    f = f\n    def forward(s):\n        return f(1.5)",
        CHECK_B,
    ],
    "what is given": [
        *a_is("G - GIVEN + 1", "from model import GIVEN, GIVEN as G"),
        *B,
        "GIVEN = 0",
    ],
    "a builtin reused": [*a_is("len('x')"), *B, "len = 3", "from model import A"],
    "lazy annotations": [*a_is("X", "from __future__ import annotations\nX: Later = 1"), *B],
    "training": ["import os\nos.abort()", *A, "m = A()\nwhile True:\n    m.train()", *B],
}


@pytest.mark.parametrize("name", ["", "tasks.ipynb"])
@pytest.mark.parametrize("habit", HABITS)
def test_each_task_is_taken_as_it_stood_at_its_check(habit, name):
    made = {}
    exec(notebook.as_file(HABITS[habit], "model.py", STARTER, NAMES, name), made)
    assert (made["A"]().forward(), made["B"]().forward()) == (1, 2)


@pytest.mark.parametrize("cells", [[blank("A"), CHECK_A], ["from model import A\nA.x = 1"], []])
def test_a_notebook_without_work_gives_no_file(cells):
    assert notebook.as_file(cells, "model.py", STARTER, NAMES) is None


@pytest.mark.parametrize(
    ("habit", "line", "place"),
    [
        ("a mount", "X = 1", "cell 1, line 2"),
        ("a split", "        return s.x", "cell 2, line 2"),
        ("one name, two values", "        return X_for_B", "cell 5, line 3"),
    ],
)
def test_a_line_is_cited_by_its_cell(habit, line, place):
    text = notebook.as_file(HABITS[habit], "model.py", STARTER, NAMES, "t.ipynb")
    number = text.split("\n").index(line) + 1
    assert describe_place({"model.py": text}, "model.py", number) == f"t.ipynb, {place}"


@pytest.mark.parametrize("starter", ["", STARTER])
@pytest.mark.parametrize(
    ("habit", "said"),
    [
        ("a bonus", "A is defined in cells 1 and 3. The one in cell 1 is graded."),
        ("a second try", "A is defined in cells 1 and 5. The one in cell 5 is graded."),
        ("a helper below", "one is in cell 3, below the check that needs it."),
        ("a split", "A is split over cells 1 and 2."),
    ],
)
def test_a_choice_is_told_to_the_student(habit, said, starter):
    assert notebook.remarks(HABITS[habit], NAMES, starter)[0].startswith(said)
    assert notebook.remarks([*A, *B], NAMES, starter) == []
    assert notebook.remarks(HABITS["a subclass"], NAMES, starter) == []


@pytest.fixture
def press(tmp_path, monkeypatch):
    """Runs a cell, in a stand-in for the kernel of a notebook that was saved a minute ago."""
    hooks, history = [], [""]
    shell = SimpleNamespace(
        history_manager=SimpleNamespace(input_hist_raw=history),
        events=SimpleNamespace(register=lambda event, hook: hooks.append(hook)),
    )
    monkeypatch.setattr(live, "shell", lambda: shell)
    monkeypatch.setattr(live, "_runs", [])
    monkeypatch.setenv("JPY_SESSION_NAME", str(tmp_path / "t.ipynb"))
    monkeypatch.chdir(tmp_path)
    save("t.ipynb", {"x": "X = 0", "y": "Y = 0", "check": CHECK_A}, -60)
    live.watch()

    def run(cell_id, source, deleted=()):
        shell.parent_header = {"metadata": {"cellId": cell_id, "deletedCells": deleted}}
        hooks[0](SimpleNamespace(raw_cell=source))
        history.append(source)
        return live.as_it_stands()

    return run


def save(name, cells, seconds_from_now=0):
    cells = [{"id": id, "cell_type": "code", "source": text} for id, text in cells.items()]
    Path(name).write_text(json.dumps({"cells": cells}), encoding="utf-8")
    os.utime(name, (time.time() + seconds_from_now,) * 2)


def test_the_live_notebook_is_the_saved_one_and_what_was_run_since(press, tmp_path):
    press("x", "X = math.ln(1)")
    press("x", "X = 1")
    assert press("check", CHECK_A).cells == ["X = 1", "Y = 0", CHECK_A]

    (tmp_path / "t.ipynb").rename("mine.ipynb")
    assert live.as_it_stands().name == "mine.ipynb"
    os.utime("mine.ipynb", (time.time() + 1,) * 2)
    assert live.as_it_stands().cells == ["X = 0", "Y = 0", CHECK_A]
    (tmp_path / "mine.ipynb").unlink()
    assert live.as_it_stands().cells == ["", "X = 1", CHECK_A]


# What JupyterLab tells the kernel, and the cells that the student then sees.
REARRANGEMENTS = {
    "cut and pasted": (("x2", "X = 1", ["x"]), {"y": "Y = 0", "x2": "X = 1"}),
    "cut and pasted, and not run": (("y", "Y = 0", ["x"]), {"y": "Y = 0", "x2": "X = 0"}),
    "deleted and brought back": (("y", "Y = 0", ["x"]), {"x": "X = 0", "y": "Y = 0"}),
    "deleted": (("y", "Y = 0", ["x"]), {"y": "Y = 0"}),
    "added": (("z", "Z = 1", []), {"z": "Z = 1", "x": "X = 0", "y": "Y = 0"}),
}


@pytest.mark.parametrize("clock", [-3600, 3600])
@pytest.mark.parametrize("edit", REARRANGEMENTS)
def test_rearranged_cells_are_not_guessed_at_until_they_are_saved(press, edit, clock):
    request, seen = REARRANGEMENTS[edit]
    for run in (request, ("check", CHECK_A)):
        with pytest.raises(live.Unsaved):
            press(*run)
    save("t.ipynb", {**seen, "check": CHECK_A}, clock)
    assert press("check", CHECK_A).cells == [*seen.values(), CHECK_A]


def test_a_deleted_cell_that_is_run_again_is_back(press):
    assert press("x", "X = 1", deleted=["x"]).cells == ["X = 1", "Y = 0", CHECK_A]


def test_colab_is_asked_for_its_notebook(press, monkeypatch):
    reply = {"get_ipynb": {"ipynb": json.loads(notebook_of(*A))}}
    message = SimpleNamespace(blocking_request=lambda kind, timeout_sec: reply[kind])
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace())
    monkeypatch.setitem(sys.modules, "google.colab._message", message)
    assert press("check", CHECK_A).cells == A


def test_a_crashed_run_fails_its_cell_and_shows_no_old_plots(monkeypatch):
    monkeypatch.setattr(in_notebook, "_unfinished_run", "")
    with pytest.raises(in_notebook.NotYet, match="failed"):
        in_notebook.run("-c", "1 / 0")
    with pytest.raises(in_notebook.NotYet, match="an earlier run's"):
        in_notebook.show("README.md")


def test_a_mounted_drive_is_not_the_work(tmp_path):
    drive = ("drive/MyDrive/taxes.py", "drive/Othercomputers/a.py", "gdrive/My Drive/b.py")
    write(tmp_path, dict.fromkeys(("model.py", "mine/help.py", *drive), ""))
    assert set(read_work(tmp_path)) == {"model.py", "mine/help.py"}
