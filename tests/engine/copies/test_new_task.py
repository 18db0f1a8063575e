"""Adding to a course: `pa4 new-task`, a task or a part by hand, and the manual's walk-through."""

import json
import os
import re
import shlex
import shutil
import zipfile

import pytest
from support import POINTS, ROOT, keep_parts, python, replace_in, scores, solved, write

from pa4.commands.cli import main
from pa4.copies.contents import read_course
from pa4.copies.toml_edits import with_item, with_setting
from pa4.errors import UserError
from pa4.release import handouts, notebooks
from pa4.release.build import missing_texts
from pa4.spec.part import Part
from pa4.spec.settings import load_course

AS_A_STUDENT = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
OWN_ROTARY = """\
import torch


def rotary(x):
    H = x.size(2)
    theta = torch.tensor([10000 ** (-2 * i / H) for i in range(H // 2)])
    t = torch.arange(x.size(1))[:, None] * theta
    even, odd = x[:, :, ::2], x[:, :, 1::2]
    out = torch.zeros_like(x)
    out[:, :, ::2] = torch.cos(t) * even - torch.sin(t) * odd
    out[:, :, 1::2] = torch.cos(t) * odd + torch.sin(t) * even
    return out
"""
BY_HAND = """\
from math import tau

SCALE = 2


def turns(x):
    # BEGIN SOLUTION turns
    return SCALE * x / tau
    # END SOLUTION
"""


@pytest.fixture
def course(tmp_path, monkeypatch):
    assert main(["init", str(tmp_path / "course")]) == 0
    monkeypatch.chdir(tmp_path / "course")
    return tmp_path / "course"


def pa4(*arguments, cwd, status=0):
    done = python("-m", "pa4", *arguments, cwd=cwd)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def cells_of(part, name="tasks.ipynb"):
    return json.loads(notebooks.sources(part)[name])["cells"]


def points_in(cells):
    tags = (cell["metadata"].get("nbgrader", {}) for cell in cells)
    return {tag["grade_id"]: tag["points"] for tag in tags if tag.get("grade")}


def follow_the_manual(course, without=()):
    """Run each command of the walk-through, and put each block where the words before it say."""
    page = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
    section = page.partition("## Add a task\n")[2].partition("\n### ")[0]
    for words, language, block in re.findall(r"(.*?)```(\w+)\n(.*?)```", section, re.S):
        if language == "sh":
            for _, *arguments in map(shlex.split, block.splitlines()):
                if arguments[0] not in without:
                    assert "never names" not in pa4(*arguments, cwd=course)
            continue
        verb, name = re.search(r"(Write|append|add)(?: to)?\s`(\S+)`:\s+$", words).groups()
        if verb == "add":
            replace_in(course / name, "Write `rotary`", f"{block}\nWrite `rotary`")
        else:
            before = (
                (course / name).read_text(encoding="utf-8") + "\n\n" if verb == "append" else ""
            )
            write(course, {name: before + block})


def test_the_manual_s_task_grades_right_code_and_finds_the_line_of_wrong_code(course, tmp_path):
    follow_the_manual(course, without=["verify", "build"])

    def graded(code):
        upload = write(tmp_path / "upload", {**solved(*POINTS), "rotary.py": code})
        return json.loads(pa4("grade", upload, "--json", cwd=course))

    assert scores(graded(OWN_ROTARY)) == {**POINTS, "rotary": 10}
    wrong = graded(OWN_ROTARY.replace("even - torch.sin", "even + torch.sin"))
    assert scores(wrong) == {**POINTS, "rotary": 0}
    failed = next(test for test in wrong["tests"] if test["status"] == "failed")
    assert "rotary.py, line 10" in failed["output"]


@pytest.mark.slow
def test_the_manual_s_task_reaches_every_output(course, tmp_path, monkeypatch):
    keep_parts(course, ["discourse"])
    follow_the_manual(course)
    build, home = course / "build", tmp_path / "home"
    shutil.unpack_archive(build / "student.zip", home)
    assert "| `rotary` | `rotary.py` | 10 |" in (home / "README.md").read_text(encoding="utf-8")
    assert "Task rotary still has its TODO" in python("pack.py", cwd=home).stdout
    assert (
        "not started" in python("-m", "pytest", "-m", "rotary", cwd=home, env=AS_A_STUDENT).stdout
    )

    notebook = json.loads((home / "tasks.ipynb").read_bytes())
    assert points_in(notebook["cells"]) == {**POINTS, "rotary": 10}
    (answer,) = (cell for cell in notebook["cells"] if "def rotary" in "".join(cell["source"]))
    assert "frequencies" not in "".join(answer["source"])
    answer["source"] = OWN_ROTARY
    alone = write(tmp_path / "alone", {"tasks.ipynb": json.dumps(notebook)})
    assert json.loads(pa4("grade", alone, "--json", cwd=course))["score"] == 10

    write(home, {"rotary.py": OWN_ROTARY})
    assert "1 passed" in python("-m", "pytest", "-m", "rotary", cwd=home, env=AS_A_STUDENT).stdout
    assert "Task rotary" not in python("pack.py", cwd=home).stdout
    site = tmp_path / "gradescope"
    shutil.unpack_archive(home / "submission-discourse.zip", site / "submission")
    shutil.unpack_archive(build / "gradescope-discourse.zip", site / "source")
    python("-m", "pa4.commands.gradescope", site, "discourse", cwd=site / "source")
    assert scores(json.loads((site / "results/results.json").read_bytes()))["rotary"] == 10

    monkeypatch.setattr(handouts, "can_make_pdfs", lambda: False)
    handout = handouts.sources(Part(load_course(course)))["handout-discourse.md"].decode()
    assert "60 for code" in handout and "### Task `rotary` (10 points)" in handout
    assert handout.index("`encoder` (") < handout.index("turned") < handout.index("## Experiments")


@pytest.mark.parametrize(
    ("part_id", "file", "notebook"),
    [("discourse", "my_task.py", "tasks.ipynb"), ("squad", "squad/my_task.py", "reader.ipynb")],
)
def test_a_new_task_is_entered_everywhere(course, part_id, file, notebook):
    flags = ["--part", part_id, "--points", "2.5", "--title", 'A "new" one']
    assert main(["new-task", "my-task", *flags]) == 0
    part = Part(load_course(course), part_id)
    assert part.total == 52.5 and part.suites["my-task"].task.title == 'A "new" one'
    assert part.declared.tasks[-1] == "my-task" and part.declared.has(file)
    assert points_in(cells_of(part, notebook)) == part.course.points[part_id]
    assert not list(missing_texts(part))
    assert main(["starter", "--check"]) == 0


@pytest.mark.slow
@pytest.mark.parametrize("part_id", ["discourse", "squad"])
def test_a_new_task_passes_verify_and_mutate(course, part_id):
    pa4("new-task", "my-task", "--part", part_id, cwd=course)
    pa4("verify", "--task", "my-task", cwd=course)
    counts = re.search(r"(\d+) mutants, (\d+) caught", pa4("mutate", "--task=my-task", cwd=course))
    assert int(counts[1]) == int(counts[2]) > 5


def test_mutate_names_a_change_that_no_check_notices(course):
    assert main(["new-task", "my-task"]) == 0
    replace_in(course / "solution_src/my_task.py", "return y - x", "return (y - x).clone()")
    said = pa4("mutate", "--task", "my-task", cwd=course, status=1)
    assert "1 unexplained" in said and "survives: return y - x" in said


@pytest.mark.parametrize(
    "arguments",
    [
        *(["Rotary"], ["2d"], ["a_b"], ["../up"], [""], ["a" * 25]),
        *(["attention"], ["span"], ["squad"], ["bonus"], ["model"], ["warm"], ["figures"]),
        *(["math"], ["torch"], ["tqdm"], ["lambda"], ["pack"], ["skip"], ["test-it"]),
        *(["fine", "--points=0"], ["fine", "--points=nan"], ["fine", "--title=a\nb"]),
        ["fine", "--part=none"],
    ],
    ids=" ".join,
)
def test_a_bad_or_taken_id_changes_nothing(course_copy, monkeypatch, capsys, arguments):
    monkeypatch.chdir(course_copy)
    before = read_course(course_copy)
    assert main(["new-task", *arguments]) == 2
    assert "pa4: " in capsys.readouterr().err
    assert read_course(course_copy) == before


def test_a_task_is_not_added_from_outside_a_course(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("pa4.commands.new_task.write_and_tell", None)
    assert main(["new-task", "fine"]) == 2
    assert "no course here" in capsys.readouterr().err


def test_an_edit_of_toml_finds_its_place_in_any_layout(tmp_path):
    listed = "# ['a']\ntasks = [\n  'a',  # ]\n]\nfiles = []"
    assert "'a', \"b\",  # ]" in with_item(tmp_path, listed, "tasks", "b")
    assert with_item(tmp_path, listed, "files", "b").endswith('files = ["b"]')
    tables = '["p"]\na = 1\n\n# Next.\n[q]\na = 1'
    assert "a = 1\nb = 2\n\n# Next." in with_setting(tmp_path, tables, ("p", "b"), 2)
    with pytest.raises(UserError, match="heading"):
        with_setting(tmp_path, "p = { a = 1 }", ("p", "b"), 2)


def test_a_task_by_hand_gets_its_cells_and_its_missing_paragraph_is_named(course):
    suite = 'from pa4.kit import Task, check\nTASK = Task("turns", "Turns", "angles.py")\n'
    suite += "test_it = check()(print)"
    write(course, {"solution_src/angles.py": BY_HAND, "autograder/discourse/test_turns.py": suite})
    replace_in(course / "course.toml", "encoder = 10", "encoder = 10\nturns = 10")
    replace_in(course / "notebooks/discourse/tasks.md", "<!-- check encoder -->", "")
    replace_in(course / "notebooks/discourse/tasks.md", "<!-- answer positions -->", "")
    part = Part(load_course(course))
    (warning,) = missing_texts(part)
    assert "never names `turns`" in warning

    cells = cells_of(part)
    assert points_in(cells) == {**POINTS, "turns": 10}
    assert sum("BEGIN SOLUTION" in cell["source"] for cell in cells) == 5
    heading, imports, answer, _, _, last = (cell["source"] for cell in cells[-6:])
    assert "## Turns (10 points)" in heading and answer.startswith("def turns")
    assert imports == "from math import tau\nfrom angles import SCALE" and "save(" in last


@pytest.mark.slow
def test_a_part_that_sorts_first_takes_nothing_from_the_first_part(course, tmp_path):
    assert main(["new-task", "my-task"]) == 0
    old, new = course / "autograder/discourse", course / "autograder/a"
    (new / "probes").mkdir(parents=True)
    for name in ("test_my_task.py", "probes/my_task.py"):
        (old / name).rename(new / name)
    replace_in(old / "part.toml", ', "my-task"', "")
    replace_in(old / "part.toml", ', "my_task.py"', "")
    write(new, {"part.toml": 'format = 1\ntasks = ["my-task"]\nfiles = ["my_task.py"]\n'})
    replace_in(course / "course.toml", "my-task = 5\n", "")
    replace_in(course / "course.toml", "[points.dis", "[points.a]\nmy-task = 5\n\n[points.dis")
    assert "handouts/a.md never names `my-task`" in pa4("build", cwd=course)

    home = tmp_path / "home"
    shutil.unpack_archive(course / "build/student.zip", home)
    report = {"report.pdf": "", "results/records.json": "[]"}
    write(home, report)
    assert "upload submission-discourse.zip" in python("pack.py", cwd=home).stdout
    with zipfile.ZipFile(home / "submission-discourse.zip") as archive:
        assert {*report, "report.md"} <= set(archive.namelist())


@pytest.mark.parametrize("name", ["catalogue/basic-attention.txt", "clues/Bidaf.py"])
def test_an_optional_file_under_another_spelling_is_not_ignored(course_copy, name):
    write(course_copy / "autograder/squad", {name: ""})
    with pytest.raises(UserError, match=r"Rename it to (basic_attention\.txt|bidaf\.py)"):
        len(Part(load_course(course_copy), "squad").suites)
