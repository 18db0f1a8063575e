import json
import os
import shutil
import sysconfig
import zipfile

import pytest
from support import POINTS, ROOT, python, replace_in, scores, solved, write

from pa4.cli import main
from pa4.errors import UserError
from pa4.grading.part import Part
from pa4.intake import read_submission
from pa4.release import corpus_files, handouts, notebooks, student_files
from pa4.release.archive import write_zip
from pa4.release.extras import can_release_notebooks
from pa4.release.leaks import refuse_leaks
from pa4.release.texts import fill_in
from pa4.settings import load_course

pytestmark = pytest.mark.xdist_group("build")
needs_nbgrader = pytest.mark.skipif(not can_release_notebooks(), reason="nbgrader is not installed")
AS_A_STUDENT = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "MPLBACKEND": "agg"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The build of a new course, which has no prepared corpus."""
    course = tmp_path_factory.mktemp("course")
    assert main(["init", str(course)]) == 0
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(course)
        assert main(["build"]) == 0
    return course / "build"


@pytest.fixture
def home(built, tmp_path):
    shutil.unpack_archive(built / "student.zip", tmp_path / "home")
    return tmp_path / "home"


@pytest.fixture
def own_course(tmp_path):
    assert main(["init", str(tmp_path / "own")]) == 0
    return tmp_path / "own"


def answered(built, part, name, tasks, edit=("", "")):
    """The released notebook, with the source's answers to these tasks."""
    with zipfile.ZipFile(built / "student.zip") as archive:
        notebook = json.loads(archive.read(name))
    source = json.loads((built / "nbgrader/source" / part / name).read_bytes())
    for cell, solution in zip(notebook["cells"], source["cells"], strict=True):
        grade_id = cell["metadata"].get("nbgrader", {}).get("grade_id")
        if grade_id in [f"{task}-answer" for task in tasks]:
            cell["source"] = solution["source"].replace(*edit)
    return json.dumps(notebook)


@pytest.mark.parametrize("part_id", ["discourse", "squad"])
def test_the_student_zip_scores_nothing(built, graders, part_id):
    grader = graders(part_id)
    results = grader.grade(read_submission(built / "student.zip", grader.part))
    assert {test["output"] for test in results["tests"]} == {"This task is not started."}
    assert results["score"] == 0


def test_the_student_zip_has_what_students_need_and_nothing_of_staff(home):
    names = {path.relative_to(home).as_posix() for path in home.rglob("*")}
    assert {"README.md", "requirements.txt", "pack.py", "data/sample/squad/train.npz"} <= names
    assert {"handout-discourse.pdf", "handout-squad.pdf", "squad/spans.py"} <= names
    assert not [name for name in names if "staff" in name or "catalogue" in name or "bonus" in name]


def test_the_same_inputs_give_the_same_bytes(built, part, tmp_path):
    (pdf,) = handouts.for_students(part).values()
    assert pdf == (built / "handouts/handout-discourse.pdf").read_bytes()
    with zipfile.ZipFile(built / "student.zip") as archive:
        files = {name: archive.read(name) for name in reversed(archive.namelist())}
    write_zip(tmp_path / "again.zip", files)
    assert (tmp_path / "again.zip").read_bytes() == (built / "student.zip").read_bytes()


@pytest.mark.parametrize(
    ("source", "what"),
    [
        ("solution_src/model.py", "a line of the solution"),
        ("autograder/discourse/test_attention.py", "a hidden check"),
        ("handouts/staff-guide.md", "a line of the staff guide"),
    ],
)
def test_a_leak_stops_the_build(part, source, what):
    with pytest.raises(UserError, match=f"notes.txt would give students {what}"):
        refuse_leaks({"notes.txt": (ROOT / source).read_bytes()}, [part])


def test_licensed_data_needs_the_flag(course_copy):
    course = load_course(course_copy)
    assert "get_data.py gdtb" in corpus_files.prepared(course, False)[1]
    write(course_copy / "data/pdtb", {"train.json": "", "corpus.json": '{"redistributable": 0}'})
    files, warning = corpus_files.prepared(course, False)
    assert not files and "--with-licensed-data" in warning
    assert "data/pdtb/train.json" in corpus_files.prepared(course, True)[0]


def test_packing_says_what_is_missing_and_the_zip_grades(home, grader):
    write(home, solved("dataset", "positions", "attention"))
    said = python("pack.py", cwd=home).stdout
    assert "Task encoder still has its TODO" in said
    assert "There is no" in said and "PDF" in said
    results = grader.grade(read_submission(home / "submission-discourse.zip", grader.part))
    assert scores(results) == {**POINTS, "encoder": 0}


def test_the_extension_is_checked_at_home_and_packed(home, graders):
    grader = graders("squad")
    write(home, {name: grader.part.reference[name] for name in grader.part.starter})
    done = python("-m", "pytest", "-m", "squad", cwd=home, env=os.environ | AS_A_STUDENT)
    assert done.returncode == 0 and "skipped" not in done.stdout, done.stdout
    assert "positions" not in done.stdout
    own = {"report-squad.pdf": "", "runs/squad/best/record.json": '{"sample": true}'}
    write(home, {**own, "report.pdf": "", "results/records.json": "[]"})
    assert "comes from the sample" in python("pack.py", "squad", cwd=home).stdout
    with zipfile.ZipFile(home / "submission-squad.zip") as archive:
        assert {name for name in archive.namelist() if name.endswith((".pdf", ".json"))} == set(own)
    assert grader.grade(read_submission(home / "submission-squad.zip", grader.part))["score"] == 50


def test_an_instructor_s_changes_show_in_the_texts(own_course, monkeypatch, capsys):
    file = own_course / "course.toml"
    assert load_course(own_course).seed != load_course(ROOT).seed
    replace_in(file, "To be announced", "2027-03-03T23:59:00-05:00")
    replace_in(file, "Spring 2027", "*Spring*")
    replace_in(file, "attention = 15", "attention = 20")
    replace_in(file, "forgive = []", 'forgive = ["half-dim-minus-one"]')
    part = Part(load_course(own_course))
    monkeypatch.setattr(handouts, "can_make_pdfs", lambda: False)
    handout = handouts.for_students(part)["handout-discourse.md"].decode()
    due = "Wednesday 3 March 2027, 23:59 (UTC-05:00)"
    for fact in (due, r"\*Spring\*", "105 points", "(20 points)", "`half-dim-minus-one`"):
        assert fact in handout
    assert '"points": 20' in notebooks.sources(part)["tasks.ipynb"].decode()

    monkeypatch.chdir(own_course)
    assert main(["grade", "examples/all-right", "--json"]) == 0
    printed = capsys.readouterr()
    assert f"Using the course in {own_course}" in printed.err
    assert '"score": 55' in printed.out
    assert main(["init", "."]) == 2
    assert main(["mistakes", "--task", "positions"]) == 0
    assert "half-dim-minus-one" in capsys.readouterr().out


def test_a_course_can_leave_the_extension_out(own_course):
    file = own_course / "course.toml"
    text = file.read_text(encoding="utf-8")
    table = text[text.index("[points.squad]") :].partition("\n\n")[0]
    replace_in(file, table, "")
    course = load_course(own_course)
    names = [*student_files.starter(course), *corpus_files.sample(course)]
    assert "model.py" in names and not [name for name in names if "squad" in name]


def test_a_slip_in_a_text_is_named(part, tmp_path):
    write(tmp_path, {"a.md": "one\n{% if %}", "b.md": "<< deadline >>"})
    with pytest.raises(UserError, match=r"a\.md, line 2"):
        fill_in(tmp_path / "a.md", part)
    with pytest.raises(UserError, match="deadline"):
        fill_in(tmp_path / "b.md", part)


@needs_nbgrader
@pytest.mark.parametrize(("part_id", "name"), [("discourse", "tasks"), ("squad", "reader")])
def test_a_notebook_alone_is_graded(built, graders, tmp_path, part_id, name):
    grader, name = graders(part_id), f"{name}.ipynb"
    write(tmp_path, {name: answered(built, part_id, name, grader.part.suites)})
    assert grader.grade(read_submission(tmp_path / name, grader.part))["score"] == 50


@needs_nbgrader
def test_the_notebook_writes_its_code_out_and_never_over_edits(built, home, grader):
    cells = json.loads(answered(built, "discourse", "tasks.ipynb", POINTS))["cells"]
    answers = [c["source"] for c in cells if c["metadata"].get("nbgrader", {}).get("solution")]
    script = f"""
from IPython import InteractiveShell
from checks.kit.in_notebook import save
InteractiveShell.instance().history_manager.input_hist_raw += {answers!r}
save("discourse")
"""
    mine = solved()["model.py"] + "# mine\n"
    write(home, {"model.py": mine})
    said = python("-c", script, cwd=home, env=os.environ | {"IPYTHONDIR": str(home / ".i")}).stdout
    assert "Wrote corpus.py" in said and "Left model.py alone" in said
    assert (home / "model.py").read_text(encoding="utf-8") == mine
    assert scores(grader.grade(read_submission(home, grader.part)))["dataset"] == 15


@needs_nbgrader
def test_the_nbgrader_cycle_gives_the_same_points(built, grader, tmp_path):
    folder = shutil.copytree(built / "nbgrader", tmp_path / "nbgrader")
    (folder / "source/discourse/experiments.ipynb").unlink()  # It has only marks by a person.
    slip = ("sqrt(self.head_dim)", "sqrt(self.embed_size)")
    work = {
        "right": answered(built, "discourse", "tasks.ipynb", POINTS),
        "partly": answered(built, "discourse", "tasks.ipynb", ["dataset", "attention"], slip),
        "untouched": answered(built, "discourse", "tasks.ipynb", []),
    }
    write(folder, {f"submitted/{who}/discourse/tasks.ipynb": text for who, text in work.items()})

    def nbgrader(*arguments):
        # nbgrader looks for alembic on the PATH, where an activated environment would have it.
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        done = python("-m", "nbgrader", *arguments, cwd=folder, env=os.environ | {"PATH": path})
        assert done.returncode == 0, done.stderr

    for step in ("generate_assignment", "autograde", "generate_feedback"):
        nbgrader(step, "discourse")
    nbgrader("export")

    expected = {
        who: grader.grade(read_submission(folder / "submitted" / who, grader.part)) for who in work
    }
    rows = [line.split(",") for line in (folder / "grades.csv").read_text().splitlines()[1:]]
    exported = {row[3]: float(row[-2]) for row in rows}
    assert exported == {who: results["score"] for who, results in expected.items()}
    assert exported == {"right": 50, "partly": 26, "untouched": 0}

    feedback = (folder / "feedback/partly/discourse/tasks.html").read_text(encoding="utf-8")
    assert "scale-by-width" in feedback
    hidden = [check.title for _, check in grader.part.checks if not check.public]
    assert not [title for title in hidden if title in feedback]
    for step in ("release/discourse", "feedback/untouched/discourse"):
        files = (path for path in (folder / step).rglob("*.*") if path.suffix != ".pyc")
        refuse_leaks({path.name: path.read_bytes() for path in files}, [grader.part])
