"""pack.py: what goes into each part's zip, and what a student is told of it."""

import gzip
import shutil
import zipfile

import pytest
from support import POINTS, ROOT, edited, inside, notebook_of, python, solved, write

from pa4.intake import packing, read_submission
from pa4.kit.judge.recorded import FILE
from pa4.kit.runtime.values import dumps
from pa4.kit.student.notebook import as_file
from pa4.release import home_checks, recording, student_files
from pa4.spec.part import Part
from pa4.spec.settings import load_course

RIGHT, STARTER = solved(*POINTS), solved()
WRONG = edited({"sqrt(self.head_dim)": "sqrt(self.embed_size)"})
MESSES = {
    "a renamed file": {**STARTER, "model (1).py": RIGHT["model.py"]},
    "a true tie": {**inside("a", RIGHT), **inside("b", WRONG)},
    "a stale file beside a notebook": {**WRONG, "tasks.ipynb": notebook_of(*RIGHT.values())},
    "tasks in two files": {**solved("dataset", "positions"), "more.py": RIGHT["model.py"]},
    "a missing file": {"model.py": RIGHT["model.py"]},
}
OUTPUTS = {
    "discourse": {"report.pdf", "my-paper.pdf", "results/records.json", "runs/mine/record.json"},
    "squad": {"report-squad.pdf", "runs/squad/best/record.json"},
}
# Some builds of Python lack these two, and no student has pa4.
PACK_WITHOUT = """
import runpy, sys
sys.modules.update(lzma=None, bz2=None, pa4=None)
runpy.run_path("pack.py", run_name="__main__")
"""


def descriptions(root):
    course = load_course(root)
    return {
        f"checks/{name}/{FILE}": gzip.compress(dumps(recording.describe(Part(course, name))))
        for name in course.points
    }


@pytest.fixture(scope="module")
def described():
    return descriptions(ROOT)


@pytest.fixture
def home(described, tmp_path):
    return write(tmp_path / "home", described)


@pytest.fixture
def pack(home, monkeypatch, capsys):
    def run(files, *arguments):
        monkeypatch.setattr("sys.argv", ["pack.py", *arguments])
        packing.main(write(home, files))
        return capsys.readouterr().out

    return run


def outputs_in(path):
    with zipfile.ZipFile(path) as archive:
        return {name for name in archive.namelist() if name.endswith((".pdf", ".json"))}


@pytest.mark.parametrize("mess", MESSES)
def test_the_student_hears_what_the_grader_will_say(pack, home, mess):
    said = pack(MESSES[mess]).splitlines()
    upload = read_submission(home / "submission-discourse.zip", Part(load_course(ROOT)))
    notes = [f"The grader will say: {note}" for note in upload.notes]
    flags = [
        f"Look first: The grader will flag this zip: {f}" for f in upload.review + upload.doubts
    ]
    assert notes and [line for line in said if "The grader will" in line] == notes + flags


def test_a_notebook_that_was_written_out_is_no_problem(pack):
    part, cells = Part(load_course(ROOT)), list(RIGHT.values())
    saved = {f: as_file(cells, f, part.starter[f], part.written_names[f]) for f in part.files}
    said = pack({**saved, "tasks.ipynb": notebook_of(*cells)})
    assert "will flag" not in said and "differ" not in said
    assert "model.py and tasks.ipynb differ. The first will be graded." in pack(WRONG)


def test_a_todo_counts_only_where_it_will_be_graded(pack):
    most = solved("dataset", "positions", "attention")
    assert "Task encoder still has its TODO, in model.py" in pack(most)
    assert "TODO" not in pack({"more.py": solved("encoder")["model.py"]})


def test_a_zip_that_the_grader_would_refuse_is_named(pack):
    said = pack({**RIGHT, "model.py": RIGHT["model.py"].encode("utf-16")})
    assert "The grader will refuse this zip" in said and "UTF-16" in said


@pytest.mark.parametrize("name", ["a", "report", "records"])
def test_a_later_part_takes_nothing_from_the_others(pack, home, course_copy, name):
    folder = course_copy / "autograder" / name
    shutil.copytree(folder.with_name("squad"), folder)
    write(folder, {"part.toml": "format = 1\n"})
    settings = (course_copy / "course.toml").read_text(encoding="utf-8")
    first = f"[points.{name}]\nspan = 5\n\n[points.discourse]"
    write(course_copy, {"course.toml": settings.replace("[points.discourse]", first)})
    due = {**OUTPUTS, name: {f"report-{name}.pdf", f"runs/{name}/one/record.json"}}
    files = {file: "[]" for each in due.values() for file in each}

    assert "upload submission-discourse.zip" in pack({**descriptions(course_copy), **files})
    pack({}, "squad")
    pack({}, name)
    assert {part: outputs_in(home / f"submission-{part}.zip") for part in due} == due


def test_pack_py_needs_only_the_release(home):
    write(home, {**home_checks.shared_files(), **RIGHT, "pack.py": student_files.PACK})
    done = python("-c", PACK_WITHOUT, cwd=home)
    assert "Packed 2 files." in done.stdout, done.stderr
