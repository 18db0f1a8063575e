"""A term's folder of grades as version 0.2.0 left it.

ann sent a slip and then mended it. bo was late, and the extensions say when. cy was late, and then
emailed the same work, which that version took to be on time. di and ed are a group with an
extension. fay is excused, and gil's upload was dropped.
"""

import json
import shutil
import zipfile

import pytest
from support import RELEASES, python, released_course, write, zipped
from terms import Term, canvas, work

TOTALS = {"ann": "78", "bo": "70", "di": "66", "ed": "66", "fay": "excused", "gil": "no submission"}


@pytest.fixture
def old(tmp_path, monkeypatch):
    course = released_course(tmp_path / "course", "0.2.0")
    text = (course / "course.toml").read_bytes()
    term = Term(tmp_path, course)
    term.course_file.write_bytes(text)
    term.charge_lateness()
    term.edit("seed = 2027", "seed = 4242")
    shutil.unpack_archive(RELEASES / "term-0.2.0.zip", term.out)
    monkeypatch.chdir(course)
    return term


def test_it_gives_the_same_totals_and_reports_the_one_that_was_a_guess(old):
    assert old.rows("final.csv")["cy"]["total"] == "80"
    assert old.totals() == {**TOTALS, "cy": "it is not known when it was handed in"}
    assert old.said.count("Changed:") == 1 and "cy, total from 80 to none" in old.said
    assert [row["name"] for row in old.table("changes.csv")] == ["ann", "cy"]
    old.totals()
    assert "Changed:" not in old.said


def test_its_history_its_reports_and_its_files_are_kept(old):
    before = {path: path.read_bytes() for path in old.out.rglob("*") if path.is_file()}
    old.pa4("feedback", old.out)
    with zipfile.ZipFile(old.out / "before-the-ledger.zip") as backup:
        for path, content in before.items():
            name = path.relative_to(old.out).as_posix()
            assert content == (
                backup.read(name) if name in backup.namelist() else path.read_bytes()
            )
    assert "Neat." in (old.out / "feedback/ann-1.html").read_text("utf-8")

    for view in ("history", "reports", "results"):
        shutil.rmtree(old.out / view)
    old.pa4("rule", old.out, "cy", "--at", "2027-03-03 11:00")
    for name in ("ann_1001", "gil_1007"):
        assert json.loads((old.out / f"history/{name}/0001.json").read_bytes())["score"] == 46
    assert (old.out / "reports/ann_1001.pdf").read_text() == "%PDF first"
    old.rule("cy", "--count", "3-by-hand")
    assert old.totals() == {**TOTALS, "cy": "60"}


def test_its_marks_are_for_the_reports_that_it_held(old):
    write(old.folder, {"new.zip": zipped(canvas("ann", 300, work(pdf="second")))})
    assert python("-m", "pa4", "upgrade", "--no-trial", cwd=old.folder / "course").returncode == 0
    done = python(
        "-m", "pa4", "grade-class", "../new.zip", "--out", old.out, cwd=old.folder / "course"
    )
    assert done.returncode == 0, done.stderr
    assert old.total() == "the marks are for another report"


def test_outside_its_course_it_is_refused_and_left_as_it_is(old, monkeypatch):
    monkeypatch.chdir(old.folder)
    assert "did not note its course" in old.pa4("merge", old.out, status=2)
    assert not (old.out / "ledger.sqlite").exists()
    assert old.totals("--course", old.folder / "course")["bo"] == "70"


def test_a_damaged_list_of_the_class_is_never_to_be_deleted(old):
    write(old.out, {"class.json": (old.out / "class.json").read_bytes()[:300]})
    said = old.pa4("merge", old.out, status=2)
    assert "so keep it" in said and "elete" not in said


@pytest.mark.parametrize(
    ("output", "status"),
    [("On import, model.py raised KeyError", "does not load"), ("There is no model.py", "no code")],
)
def test_a_file_that_did_not_load_keeps_its_status(old, output, status):
    path = old.out / "results/submission_1.json"
    results = json.loads(path.read_bytes())
    for task in results["extra_data"]["tasks"]:
        task["trouble"] = "not found"
    for test in results["tests"]:
        test["output"] = output
    path.write_text(json.dumps(results))
    old.totals()
    assert old.rows("grades.csv")["di"]["status"] == status
