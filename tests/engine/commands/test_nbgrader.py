"""A course that is handed out, collected and graded by nbgrader's own commands."""

import base64
import csv
import getpass
import json
import os
import shutil
import sysconfig

import pytest
from building import answered, build_new_course, cell_named, needs_nbgrader, new_course, run_build
from support import POINTS, ROOT, python, replace_in, solved, write

from pa4.intake import read_submission
from pa4.release.leaks import find_leak
from pa4.release.readable import Unreadable, text_of

pytestmark = [needs_nbgrader, pytest.mark.xdist_group("nbgrader")]
PARTS = ["discourse", "pretrained"]
DUE = "2027-03-03T23:59:00-05:00"
OVER_THE_LIMIT = 101 * 2**20  # nbgrader's own is 100 MB
# Importing nbgrader takes longer than most of its commands.
IN_ONE_PROCESS = """
import sys
from nbgrader.apps import NbGraderApp

for command in sys.argv[1:]:
    app = NbGraderApp.instance()
    app.initialize(command.split())
    app.subapp.start()
    app.reset()
"""


def classroom(built, tmp_path):
    """Give the instructor's folder, a student's, and a way to run nbgrader in either."""
    folder = shutil.copytree(built / "nbgrader", tmp_path / "nbgrader")
    desk = shutil.copytree(folder / "for-students", tmp_path / "desk")

    def nbgrader(*commands, cwd=folder):
        # nbgrader looks for alembic on the PATH, where an activated environment would have it.
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        places = {"JUPYTER_DATA_DIR": tmp_path / "jupyter", "PA4_EXCHANGE": folder / "exchange"}
        env = os.environ | {"PATH": path} | {name: str(place) for name, place in places.items()}
        done = python("-c", IN_ONE_PROCESS, *commands, cwd=cwd, env=env)
        assert done.returncode == 0, done.stderr
        return done.stderr

    return folder, desk, nbgrader


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    course = new_course(tmp_path_factory.mktemp("course"), PARTS)
    replace_in(course / "course.toml", '"To be announced"', f'"{DUE}"')
    replace_in(course / "course.toml", "grace_minutes = 0", "grace_minutes = 10")
    replace_in(course / "course.toml", "percent_per_day = 0", "percent_per_day = 10")
    replace_in(course / "course.toml", "slip_days = 0", "slip_days = 1")
    assert run_build(course) == 0
    return course / "build"


def with_cell_below(text, grade_id, source):
    notebook = json.loads(text)
    place = notebook["cells"].index(cell_named(notebook, grade_id)) + 1
    notebook["cells"].insert(place, {"cell_type": "markdown", "metadata": {}, "source": source})
    return json.dumps(notebook)


@pytest.fixture(scope="module")
def graded(built, tmp_path_factory):
    """A class after `nbgrader autograde`: its folder, its exported rows, and what was logged."""
    folder, _, nbgrader = classroom(built, tmp_path_factory.mktemp("class"))
    nbgrader("generate_assignment discourse")
    right = answered(built, "discourse", "tasks.ipynb", POINTS)
    blank = (folder / "release/discourse/tasks.ipynb").read_text("utf-8")
    report = (folder / "release/discourse/experiments.ipynb").read_text("utf-8")

    def at(time, files=None):
        return {
            "timestamp.txt": f"2027-03-{time}:00.000000 UTC",
            **(files or {"tasks.ipynb": right}),
        }

    early, files = "01 12:00", solved(*POINTS)
    below = with_cell_below(report, "bonus", "It is below.")
    uploads = {
        "renamed": at(early, {"tasks (1).ipynb": right}),
        "beside-the-blank": at(early, {"tasks.ipynb": blank, "Copy of tasks.ipynb": right}),
        "in-a-folder": at(early, {"mine/final.ipynb": right}),
        "files": at(early, files),
        "new-cell": at(early, {**files, "experiments.ipynb": below}),
        "report": at(early, {**files, "experiments.ipynb": report, "report.pdf": "%PDF"}),
        "silent": at(early, {**files, "experiments.ipynb": report}),
        "in-grace": at("04 05:08"),
        "slipped": at("04 05:10"),
        "late": at("06 05:00"),
        "no-time": {"tasks.ipynb": right},
    }
    for who, upload in uploads.items():
        write(folder / "submitted" / who / "discourse", upload)
    log = nbgrader("autograde discourse", "export")
    with (folder / "grades.csv").open(encoding="utf-8") as table:
        return folder, {row["student_id"]: row for row in csv.DictReader(table)}, log


def waits_for_a_marker(folder, who, notebook, cell):
    from nbgrader.api import Gradebook

    with Gradebook(f"sqlite:///{folder}/gradebook.db") as gradebook:
        return gradebook.find_grade(cell, notebook, "discourse", who).needs_manual_grade


@pytest.mark.parametrize("who", ["renamed", "beside-the-blank", "in-a-folder", "files"])
def test_work_under_any_name_gets_the_points_of_pa4_grade(graded, grader, who):
    folder, rows, _ = graded
    submission = read_submission(folder / "submitted" / who, grader.part)
    assert float(rows[who]["score"]) == grader.grade(submission)["score"] == 50


def test_an_answer_outside_its_cell_is_shown_to_a_marker(graded):
    folder, _, _ = graded
    for who, shown in {"new-cell": "It is below.", "report": "may be in report.pdf"}.items():
        notebook = json.loads(
            (folder / "autograded" / who / "discourse/experiments.ipynb").read_bytes()
        )
        assert shown in "".join(cell_named(notebook, "bonus")["source"])
        assert waits_for_a_marker(folder, who, "experiments", "bonus")
    assert not waits_for_a_marker(folder, "silent", "experiments", "bonus")


def test_lateness_follows_the_course_s_policy(graded):
    folder, rows, log = graded
    assert rows["late"]["duedate"] == "2027-03-04 04:59:00"
    scores = {who: float(rows[who]["score"]) for who in ("in-grace", "slipped", "late")}
    assert scores == pytest.approx({"in-grace": 50, "slipped": 50, "late": 30})
    assert "no-time: it has no timestamp.txt" in log
    assert waits_for_a_marker(folder, "no-time", "tasks", "attention")
    assert not waits_for_a_marker(folder, "late", "tasks", "attention")


def test_a_large_release_and_a_large_submission_pass_the_exchange(built, tmp_path):
    folder, desk, nbgrader = classroom(built, tmp_path)

    def make_large(path):
        write(path.parent, {path.name: ""})
        os.truncate(path, OVER_THE_LIMIT)

    make_large(folder / "source/discourse/data/pdtb/train.json")
    nbgrader("generate_assignment discourse", "release_assignment discourse")
    nbgrader("fetch_assignment discourse", cwd=desk)
    assert (desk / "discourse/data/pdtb/train.json").stat().st_size == OVER_THE_LIMIT

    make_large(desk / "discourse/runs/predictions.json")
    write(desk / "discourse", solved(*POINTS))
    nbgrader("submit discourse", cwd=desk)
    nbgrader("collect discourse", "autograde discourse", "export")
    (collected,) = folder.glob("submitted/*/discourse/runs/predictions.json")
    assert collected.stat().st_size == OVER_THE_LIMIT
    assert float((folder / "grades.csv").read_text().splitlines()[-1].split(",")[-2]) == 50
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize("form", ["tasks.ipynb", "model.py"])
def test_one_cell_brings_a_student_s_attention_to_a_later_part(built, tmp_path, form):
    _, desk, nbgrader = classroom(built, tmp_path)
    nbgrader(*(f"{step}_assignment {part}" for part in PARTS for step in ("generate", "release")))
    nbgrader(*(f"fetch_assignment {part}" for part in PARTS), cwd=desk)
    notebook = json.loads((desk / "pretrained/bert.ipynb").read_bytes())
    sources = ("".join(cell["source"]) for cell in notebook["cells"])
    (cell,) = (source for source in sources if "bring(" in source)
    assert "Found no work" in python("-c", cell, cwd=desk / "pretrained").stdout

    work = {"tasks.ipynb": answered(built, "discourse", "tasks.ipynb", POINTS), **solved(*POINTS)}
    write(desk / "discourse", {form: work[form]})
    use = "import model, torch; x = torch.ones(1, 3, 4)\n"
    use += "print(model.MultiHeadSelfAttention(4, 2)(x, x, x, None)[0].shape)"
    done = python("-c", f"{cell}\n{use}", cwd=desk / "pretrained")
    assert f"discourse{os.sep}{form}" in done.stdout and "[1, 3, 4]" in done.stdout, done.stderr


def untidied(text):
    """Right answers, with a careless student's habits."""
    notebook = json.loads(text)
    cells = notebook["cells"]

    def add(after, source):
        cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
        cells.insert(cells.index(after) + 1, {**cell, "source": source})

    imports = next(cell for cell in cells if "import math" in "".join(cell["source"]))
    mount = "! pip list\nfrom google.colab import drive\ndrive.mount('/content/drive')\n"
    imports["source"] = f"{mount}{''.join(imports['source'])}\nimport torch.nn.functional as F"
    add(imports, 'CONFIG = {}\nCONFIG["base"] = 10000.0')
    positions = cell_named(notebook, "positions-answer")
    positions["source"] = positions["source"].replace("math.log(10000.0)", 'ln(CONFIG["base"])')
    add(cell_named(notebook, "positions"), "def ln(x):\n    return math.log(x)")
    attention = cell_named(notebook, "attention-answer")
    attention["source"] = attention["source"].replace("torch.softmax", "F.softmax") + "\nF.relu?"
    cells.insert(cells.index(attention), dict(attention))
    dataset = cell_named(notebook, "dataset-answer")
    top, middle, bottom = dataset["source"].partition("    def __len__")
    cells.insert(cells.index(dataset), {**dataset, "source": top})
    dataset["source"] = middle + bottom
    cells.remove(cell_named(notebook, "dataset"))
    add(cells[-1], "F = 0.83\nclass PositionalEmbedding(nn.Module):\n    pass")
    return json.dumps(notebook)


def from_colab(text):
    """Colab writes format 4.0, with a cell's id in its metadata, and extras of its own."""
    notebook = json.loads(text)
    widgets = {"application/vnd.jupyter.widget-state+json": {"0a1b": {"model_name": "HBoxModel"}}}
    notebook["metadata"] |= {"colab": {"provenance": []}, "accelerator": "GPU", "widgets": widgets}
    for cell in notebook["cells"]:
        cell["metadata"] = {**cell["metadata"], "id": cell.pop("id", "Xy_1-z"), "colab": {}}
        cell["source"] = "".join(cell["source"]).splitlines(keepends=True)
    return json.dumps({**notebook, "nbformat_minor": 0})


@pytest.mark.slow
def test_the_nbgrader_cycle_through_an_exchange_gives_the_same_points(grader, tmp_path):
    built = build_new_course(tmp_path / "own", PARTS[:1])
    folder, desk, nbgrader = classroom(built, tmp_path)
    nbgrader("generate_assignment discourse", "release_assignment discourse")
    nbgrader("fetch_assignment discourse", cwd=desk)
    assert (desk / "discourse/handout-discourse.pdf").exists()
    assert (desk / "discourse/data/sample/train.json").exists()

    experiments = json.loads((desk / "discourse/experiments.ipynb").read_bytes())
    plot = base64.b64encode((ROOT / "handouts/figures/2-curves.png").read_bytes()).decode()
    size = {"image/png": {"width": 777}}
    shown = next(cell for cell in experiments["cells"] if "show(" in "".join(cell["source"]))
    shown["outputs"] = [
        {"output_type": "display_data", "data": {"image/png": plot}, "metadata": size},
        {"output_type": "error", "ename": "E", "evalue": "", "traceback": ["My traceback"]},
    ]
    written = cell_named(experiments, "bonus")
    written["source"] = "My first half."
    experiments["cells"].append({**written, "source": "My second half."})
    work = {
        "tasks.ipynb": untidied(answered(built, "discourse", "tasks.ipynb", POINTS)),
        "experiments.ipynb": json.dumps(experiments),
    }
    write(desk / "discourse", {name: from_colab(text) for name, text in work.items()})
    nbgrader("submit discourse", cwd=desk)

    slip = ("sqrt(self.head_dim)", "sqrt(self.embed_size)")
    others = {
        "partly": answered(built, "discourse", "tasks.ipynb", ["dataset", "attention"], slip),
        "untouched": answered(built, "discourse", "tasks.ipynb", []),
    }
    write(folder, {f"submitted/{who}/discourse/tasks.ipynb": text for who, text in others.items()})
    me = getpass.getuser()
    steps = (f"{step} discourse" for step in ("collect", "autograde", "generate_feedback"))
    nbgrader(*steps, f"release_feedback discourse --student={me}", "export")
    nbgrader("fetch_feedback discourse", cwd=desk)

    rows = [line.split(",") for line in (folder / "grades.csv").read_text().splitlines()[1:]]
    exported = {row[3]: float(row[-2]) for row in rows}
    assert exported == {me: 50, "partly": 26, "untouched": 0}
    assert {float(row[-1]) for row in rows} == {100}
    for who, score in exported.items():
        submission = read_submission(folder / "submitted" / who, grader.part)
        assert grader.grade(submission)["score"] == score

    (page,) = (path.read_text("utf-8") for path in desk.glob("*/feedback/*/experiments.html"))
    assert plot in page and "My second half." in page and "My traceback" not in page
    assert 'width="777"' in page
    feedback = (folder / "feedback/partly/discourse/tasks.html").read_text(encoding="utf-8")
    assert "scale-by-width" in feedback and "tasks.ipynb, cell " in feedback
    assert "Traceback (most" not in feedback
    hidden = [check.title for _, check in grader.part.checks if not check.public]
    assert not [title for title in hidden if title in feedback]
    for step in ("release/discourse", "feedback/untouched/discourse"):
        paths = (path for path in (folder / step).rglob("*.*") if path.suffix != ".pyc")
        texts = ((path.name, readable(path.read_bytes())) for path in paths)
        assert find_leak(texts, [grader.part]) is None


def readable(content):
    """The build has checked the handout's source, and a page's pictures are nbconvert's icons."""
    try:
        return text_of(content)
    except Unreadable:
        return content.decode(errors="replace")


def test_points_that_changed_after_the_release_are_flagged(built, tmp_path, monkeypatch):
    folder, _, nbgrader = classroom(built, tmp_path)
    course = shutil.copytree(built.parent, tmp_path / "new", ignore=shutil.ignore_patterns("build"))
    replace_in(course / "course.toml", "attention = 15", "attention = 20")
    monkeypatch.setenv("PA4_COURSE", str(course))
    write(folder / "submitted/ann/discourse", {**solved(*POINTS), "timestamp.txt": "2027-03-01"})
    assert "other tasks or points" in nbgrader(
        "generate_assignment discourse", "autograde discourse"
    )
    assert waits_for_a_marker(folder, "ann", "tasks", "attention")
