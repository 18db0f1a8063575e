import json
import os
import re
import shutil
import sys
import zipfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from building import answered, build_new_course, cell_named, needs_nbgrader
from support import POINTS, ROOT, keep_parts, python, replace_in, scores, solved, write

from pa4.commands.cli import main
from pa4.errors import UserError
from pa4.intake import packing, read_submission
from pa4.release import corpus_files, handouts, notebooks, student_files
from pa4.release.archive import zipped
from pa4.release.build import build, missing_texts
from pa4.release.leaks import refuse_leaks
from pa4.release.texts import fill_in
from pa4.spec.part import Part
from pa4.spec.settings import load_course

pytestmark = pytest.mark.xdist_group("build")
AS_A_STUDENT = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "MPLBACKEND": "agg"}
PARTS = list(load_course(ROOT).points)
EXTENSIONS = [pytest.param(part, marks=pytest.mark.slow) for part in PARTS[1:]]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build_new_course(tmp_path_factory.mktemp("course"), PARTS[:1], False)


@pytest.fixture(scope="module")
def built_in_full(tmp_path_factory):
    return build_new_course(tmp_path_factory.mktemp("course"), PARTS)


@pytest.fixture
def built_with(request, part_id):
    return request.getfixturevalue("built" if part_id == PARTS[0] else "built_in_full")


@pytest.fixture
def home(built, tmp_path):
    shutil.unpack_archive(built / "student.zip", tmp_path / "home")
    return tmp_path / "home"


@pytest.fixture
def own_course(tmp_path):
    assert main(["init", str(tmp_path / "own")]) == 0
    return tmp_path / "own"


@pytest.mark.parametrize("part_id", [PARTS[0], *EXTENSIONS])
def test_the_student_zip_scores_nothing(built_with, graders, part_id):
    grader = graders(part_id)
    results = grader.grade(read_submission(built_with / "student.zip", grader.part))
    assert {test["output"] for test in results["tests"]} == {"This task is not started."}
    assert results["score"] == 0


def test_the_student_zip_has_what_students_need_and_nothing_of_staff(home):
    names = {path.relative_to(home).as_posix() for path in home.rglob("*")}
    assert {"README.md", "requirements.txt", "pack.py", "handout-discourse.pdf"} <= names
    assert not [name for name in names if "staff" in name or "catalogue" in name or "bonus" in name]
    assert {path.name for path in home.iterdir() if path.is_dir()} == {"checks", "data", "toolbox"}
    texts = (path for kind in ("md", "py", "ipynb") for path in home.rglob(f"*.{kind}"))
    assert not [path for path in texts if re.search("(?i)staff|forged", path.read_text("utf-8"))]


def test_the_zipped_engine_has_its_data_and_its_lines_in_a_traceback(home):
    code = "from checks.corpora.gdtb import *; print(len(read_checksums(CHECKSUMS)))\n"
    code += "import traceback, checks.kit.student.notebook as old\n"
    code += "try: old.numbered_cells('')\nexcept ValueError: traceback.print_exc()"
    done = python("-c", code, cwd=home)
    assert int(done.stdout) > 400
    assert re.search(r'engine.pyz.kit.student.notebook.py", line \d+, in \w+\n {4}\w', done.stderr)


@pytest.mark.slow
def test_the_same_inputs_give_the_same_bytes(built, tmp_path):
    """The second build is later, and has its own process, path, time zone and order of sets."""
    ignore = shutil.ignore_patterns("build", "__pycache__")
    course = shutil.copytree(built.parent, tmp_path / "another place", ignore=ignore)
    elsewhere = {
        "PYTHONHASHSEED": "7",
        "TZ": "Pacific/Auckland",
        "PA4_CACHE": str(tmp_path / "new"),
    }
    done = python("-m", "pa4", "build", cwd=course, env=os.environ | elsewhere)
    assert done.returncode == 0, done.stderr
    first, second = built / "student.zip", course / "build/student.zip"
    with zipfile.ZipFile(first) as one, zipfile.ZipFile(second) as other:
        assert [name for name in one.namelist() if one.read(name) != other.read(name)] == []
    assert first.read_bytes() == second.read_bytes()


def test_a_handout_and_a_zip_do_not_depend_on_the_time_or_the_order(built, part):
    (pdf,) = handouts.typeset(handouts.sources(part)).values()
    assert pdf == (built / "handouts/handout-discourse.pdf").read_bytes()
    with zipfile.ZipFile(built / "student.zip") as archive:
        files = {name: archive.read(name) for name in reversed(archive.namelist())}
    assert zipped(files) == (built / "student.zip").read_bytes()


def test_licensed_data_needs_the_flag(course_copy):
    parts = [Part(load_course(course_copy))]
    assert "get_data.py gdtb" in corpus_files.prepared(parts, False)[1]
    write(course_copy / "data/pdtb", {"train.json": "", "corpus.json": '{"redistributable": 0}'})
    files, warning = corpus_files.prepared(parts, False)
    assert not files and "--with-licensed-data" in warning
    assert "data/pdtb/train.json" in corpus_files.prepared(parts, True)[0]


def test_packing_says_what_is_missing_and_the_zip_grades(home, grader):
    write(home, solved("dataset", "positions", "attention"))
    said = python("pack.py", cwd=home).stdout
    assert "Task encoder still has its TODO" in said
    assert "There is no" in said and "PDF" in said
    results = grader.grade(read_submission(home / "submission-discourse.zip", grader.part))
    assert scores(results) == {**POINTS, "encoder": 0}


def test_packing_sees_through_a_template_and_a_short_run(home, monkeypatch, capsys):
    def packed(files):
        write(home, files)
        packing.main(home)
        return capsys.readouterr().out

    def records(epochs):
        record = {"data": {"sample": False}, "curves": [{}] * epochs}
        return {"results/records.json": json.dumps([record])}

    monkeypatch.setattr("sys.argv", ["pack.py"])
    right = solved(*POINTS)
    work = {"corpus.py": right["corpus.py"], "model_final.py": right["model.py"], "report.pdf": ""}
    said = packed({**work, **records(1), "drive/MyDrive/taxes.py": ""})
    assert "template's prompts" in said and "past epoch 1." in said and "Nothing" not in said
    assert "Nothing is missing" in packed({"report.md": "Mine.", **records(25)})
    with zipfile.ZipFile(home / "submission-discourse.zip") as archive:
        assert not [name for name in archive.namelist() if "taxes" in name]
    with pytest.raises(SystemExit):
        packing.main(home.rename(home.with_name("MyDrive")))
    assert "whole Drive" in capsys.readouterr().err


@pytest.mark.slow
def test_the_extension_is_checked_at_home_and_packed(built_in_full, graders, tmp_path):
    grader, home = graders("squad"), tmp_path
    shutil.unpack_archive(built_in_full / "student.zip", home)
    assert (home / "handout-squad.pdf").exists() and (home / "data/sample/squad/train.npz").exists()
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
    replace_in(file, '# ai_policy = "You may', 'ai_policy = "A #1 rule: you may')
    part = Part(load_course(own_course))
    handout = handouts.sources(part)["handout-discourse.md"].decode()
    due = "Wednesday 3 March 2027, 23:59 (UTC-05:00)"
    for fact in (due, r"\*Spring\*", "105 points", "(20 points)", "`half-dim-minus-one`"):
        assert fact in handout
    assert r"**AI assistants:** A \#1 rule: you may" in handout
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
    keep_parts(own_course, ["discourse"])
    parts = Part(load_course(own_course)).all_parts
    names = [*student_files.starter(parts), *corpus_files.sample(parts)]
    assert "model.py" in names and not [name for name in names if "squad" in name]


@pytest.mark.parametrize("task", ["dataset", "attention"])
def test_a_task_that_the_course_drops_is_given_only_if_asked_for(own_course, grade, task):
    replace_in(own_course / "course.toml", f"\n{task} = 15", "")
    with pytest.raises(UserError, match=f'add "{task}" to `give`'):
        next(build(load_course(own_course), own_course / "build", False))
    assert not (own_course / "build").exists()

    replace_in(own_course / "course.toml", "\ngive = []", f'\ngive = ["{task}"]')
    part = Part(load_course(own_course))
    starter = student_files.starter(part.all_parts)
    sources = {file: starter[file].decode() for file in ("corpus.py", "model.py")}
    assert grade(sources)["score"] == 15
    refuse_leaks(starter, [part])

    own = notebooks.sources(part)
    (given,) = (c for c in json.loads(own["tasks.ipynb"])["cells"] if "# Given" in c["source"])
    assert given["source"].partition("\n")[2] in sources[part.given[task]]
    assert not list(missing_texts(part))


@pytest.mark.parametrize("part_id", PARTS)
def test_no_cell_needs_a_name_from_the_cells_of_a_dropped_task(part_id, tmp_path):
    course = load_course(ROOT)
    for task in course.points[part_id]:
        kept = {name: 1 for name in course.points[part_id] if name != task}
        part = Part(replace(course, points={**course.points, part_id: kept}), part_id)
        write(tmp_path / task, notebooks.sources(part))
    done = python("-m", "ruff", "check", "--isolated", "--select=F821", tmp_path)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout


def test_the_build_names_a_task_that_a_text_lacks(own_course):
    handout = own_course / "handouts/discourse.md"
    handout.write_text(handout.read_text("utf-8").replace("`positions`", "this"), "utf-8")
    part = Part(load_course(own_course))
    (warning,) = missing_texts(part)
    assert "never names `positions`" in warning


def test_a_text_knows_of_a_variant_and_of_a_missing_rule_on_assistants(course_copy):
    text = write(course_copy, {"a.md": "<< is_variant >>. << ai_policy >>"}) / "a.md"
    assert fill_in(text, Part(load_course(course_copy))).startswith("False. Ask your instructor")
    replace_in(course_copy / "course.toml", "# [variant]\n", "[variant]\nscores-scale = 2\n")
    assert fill_in(text, Part(load_course(course_copy))).startswith("True.")


def test_a_slip_in_a_text_is_named(part, tmp_path):
    write(tmp_path, {"a.md": "one\n{% if %}", "b.md": "<< deadline >>"})
    with pytest.raises(UserError, match=r"a\.md, line 2"):
        fill_in(tmp_path / "a.md", part)
    with pytest.raises(UserError, match="deadline"):
        fill_in(tmp_path / "b.md", part)


@needs_nbgrader
@pytest.mark.parametrize("part_id", [PARTS[0], *EXTENSIONS])
def test_a_notebook_alone_is_graded(built_with, graders, tmp_path, part_id):
    grader = graders(part_id)
    (name,) = (name for name, text in notebooks.sources(grader.part).items() if b"-answer" in text)
    write(tmp_path, {name: answered(built_with, part_id, name, grader.part.suites)})
    assert grader.grade(read_submission(tmp_path / name, grader.part))["score"] == 50


def test_the_set_up_cell_unpacks_the_assignment_on_colab(built, tmp_path, monkeypatch):
    mounted = []
    colab = SimpleNamespace(
        drive=SimpleNamespace(mount=mounted.append),
        files=SimpleNamespace(upload=lambda: {str(built / "student.zip"): b""}),
    )
    monkeypatch.setitem(sys.modules, "google.colab", colab)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)
    exec(notebooks.COLAB.replace("/content", tmp_path.as_posix()).replace("%pip", "# pip"), {})
    assert len(mounted) == 1 and Path.cwd() == Path(mounted[0], "MyDrive/pa4")
    assert Path("checks/engine.pyz").exists()


@needs_nbgrader
def test_a_kernel_checks_and_saves_the_notebook_as_it_stands(built, home):
    from jupyter_client.manager import run_kernel

    text = answered(built, "discourse", "tasks.ipynb", POINTS, ("math.log(10000.0)", "BASE"))
    notebook = json.loads(text)
    scratch = {"id": "scratch", "cell_type": "code", "metadata": {}, "source": ""}
    notebook["cells"].insert(notebook["cells"].index(cell_named(notebook, "dataset")), scratch)
    mine = solved()["corpus.py"] + "# mine\n"
    write(home, {"tasks.ipynb": json.dumps(notebook), "corpus.py": mine})
    named = {"JPY_SESSION_NAME": str(home / "tasks.ipynb"), "IPYTHONDIR": str(home / ".i")}

    with run_kernel(cwd=home, env=os.environ | named) as client:

        def press(cell, source=None, deleted=()):
            """Run a cell as JupyterLab does, which names it in the request."""
            request = {
                "code": source or "".join(cell["source"]),
                "silent": False,
                "stop_on_error": False,
            }
            about = {"cellId": cell["id"], "deletedCells": deleted}
            client.shell_channel.send(
                client.session.msg("execute_request", request, metadata=about)
            )
            said = ""
            while True:
                message = client.get_iopub_msg(timeout=90)
                content = message["content"]
                said += content.get("text", "") + content.get("evalue", "")
                is_ours = message["parent_header"].get("msg_type") == "execute_request"
                if is_ours and content.get("execution_state") == "idle":
                    return said

        answer, check = (cell_named(notebook, n) for n in ("positions-answer", "positions"))
        press(scratch, "from checks.kit.student.in_notebook import *")
        assert "run the cell that defines PositionalEmbedding" in press(check)
        press(scratch, "PositionalEmbedding = None")  # This spares it importing torch.
        press(scratch, "BASE = math.ln(10000.0)")
        assert "Left corpus.py alone" in press(notebook["cells"][-1])
        press(scratch, "BASE = math.log(10000.0)", [cell_named(notebook, "dataset")["id"]])
        assert "save the notebook" in press(check)
        write(home, {"tasks.ipynb": json.dumps(notebook)})
        press(scratch, "BASE = math.log(10000.0)")
        press(answer, answer["source"].replace("torch.sin(", "torch.sine("))
        said = press(check)
        assert (home / "corpus.py").read_text(encoding="utf-8") == mine

        press(scratch, "globals()['PositionalEmbedding'] = lambda *sizes: 1 / 0")
        assert "division by zero" in press(scratch, 'debug("discourse", "positions")')
        write(home, {"corpus.py": (mine := solved("dataset")["corpus.py"])})
        press(cell_named(notebook, "dataset-answer"), "from corpus import *")
        imported = press(cell_named(notebook, "dataset"))
        assert "This task is in your corpus.py" in imported and "does not pass" not in imported

    assert "math.ln" not in said and "You edited corpus.py" in said
    assert f"tasks.ipynb, cell {notebook['cells'].index(answer) + 1}, line 41: sines" in said
    saved = (home / "model.py").read_text(encoding="utf-8")
    assert "torch.sine(" in saved and "math.ln" not in saved and "# <from" not in saved
    assert (home / "corpus.py").read_text(encoding="utf-8") == mine
