"""`pytest autograder/` and `pa4 grade`, run as a TA runs them."""

import json
import re
from xml.etree import ElementTree

import pytest
from support import ROOT, python, solved, write

WRONG_SCALE = ROOT / "examples" / "wrong-scale"


def pytest_autograder(*arguments):
    return python("-m", "pytest", "autograder/", *arguments)


@pytest.mark.slow
def test_with_no_submission_it_grades_the_reference_and_says_so():
    run = pytest_autograder()
    assert run.returncode == 0, run.stdout
    assert "score of the reference (no --submission was given)" in run.stdout
    assert re.search(r"Total +50 / 50", run.stdout)
    assert "partial" not in run.stdout


def test_pytest_junit_and_pa4_grade_agree(tmp_path):
    report = tmp_path / "report.xml"
    run = pytest_autograder(f"--submission={WRONG_SCALE}", f"--junitxml={report}")
    graded = python("-m", "pa4", "grade", WRONG_SCALE, "--json")
    score = json.loads(graded.stdout)["score"]

    assert (run.returncode, graded.returncode) == (1, 0)
    assert 44 <= score < 50
    assert re.search(rf"Total +{score:g} / 50", run.stdout)
    properties = ElementTree.parse(report).findall(".//property[@name='score']")
    assert sum(float(each.get("value")) for each in properties) == score


@pytest.mark.slow
def test_a_run_of_some_checks_says_that_it_is_partial():
    run = pytest_autograder("-m", "positions", "-k", "formula")
    assert "3 passed" in run.stdout
    assert "This run is partial: 3 of" in run.stdout


@pytest.mark.slow
def test_x_stops_at_the_first_failure(tmp_path):
    run = pytest_autograder("-x", f"--submission={write(tmp_path, solved())}")
    assert "1 failed" in run.stdout
    assert "This task is not started." in run.stdout
    assert "This run is partial: 1 of" in run.stdout


def test_a_submissions_conftest_and_settings_never_run(tmp_path):
    flag = tmp_path / "ran"
    extras = {"conftest.py": f"open({str(flag)!r}, 'w')", "pytest.ini": "[pytest]\naddopts = -k no"}
    upload = write(tmp_path / "upload", {**solved("dataset"), **extras})
    run = pytest_autograder("--submission", upload)
    assert re.search(r"Total +15 / 50", run.stdout), run.stdout + run.stderr
    assert not flag.exists()


def test_a_path_that_is_not_there_is_no_grade(tmp_path):
    run = pytest_autograder(f"--submission={tmp_path / 'absent'}")
    graded = python("-m", "pa4", "grade", tmp_path / "absent")
    assert "No grade was made" in run.stdout
    assert "Total" not in run.stdout
    assert (graded.returncode, graded.stdout) == (2, "")
    assert "absent" in graded.stderr
