import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from support import edited, inside, replace_in, write

from pa4.commands.gradescope import apply_limit, uploads_in_last_day
from pa4.release.gradescope_zip import gradescope_zip, known_mistake_tables

WRONG = edited({"sqrt(self.head_dim)": "sqrt(self.embed_size)"})
METADATA = {
    "created_at": "2027-03-01T12:00:00.000000-08:00",
    "previous_submissions": [
        {"submission_time": "2027-02-28T11:59:00.1-08:00", "autograder_error": False},
        {"submission_time": "2027-03-01T09:00:00.1-08:00", "autograder_error": False},
        {"submission_time": "2027-03-01T10:00:00.1-08:00", "autograder_error": True},
        {"submission_time": "2027-03-01T19:00:00Z"},
    ],
}
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")


@pytest.fixture
def root(tmp_path, grader):
    """Gradescope's layout. This interpreter stands in for the one that setup.sh would make."""
    (tmp_path / "grader.zip").write_bytes(gradescope_zip(grader.part, known_mistake_tables(grader)))
    with zipfile.ZipFile(tmp_path / "grader.zip") as archive:
        assert archive.getinfo("setup.sh").external_attr >> 16 & 0o111
        archive.extractall(tmp_path / "source")
    shutil.copy(tmp_path / "source/run_autograder", tmp_path)
    files = {"venv/bin/python": f'#!/bin/sh\nexec "{sys.executable}" "$@"'}
    write(tmp_path, {**files, **inside("submission/pa4", WRONG)})
    write(tmp_path, {"submission_metadata.json": json.dumps(METADATA)})
    (tmp_path / "venv/bin/python").chmod(0o755)
    return tmp_path


def run_autograder(root):
    subprocess.run(["bash", root / "run_autograder"], check=True, capture_output=True)
    return json.loads((root / "results/results.json").read_text())


def test_setup_upgrades_pip_before_it_installs_anything(root):
    """The interpreter here only records what it is asked, and has no torch."""
    recorder = f'#!/bin/sh\necho "$@" >> "{root}/asked"\ncase "$2" in *torch*) exit 1;; esac'
    write(root, {"venv/bin/python": recorder})
    environment = {**os.environ, "PYTHON": str(root / "venv/bin/python")}
    subprocess.run(["bash", root / "source/setup.sh"], check=True, env=environment)
    asked = (root / "asked").read_text().splitlines()
    pip, torch, others = (line for line in asked if line.startswith("-m pip install"))
    assert pip.endswith("--upgrade pip")
    assert " torch " in torch and others.endswith("requirements.txt")


def test_the_zip_gives_the_same_grade_with_hidden_checks_hidden(root, grade):
    results = run_autograder(root)
    assert results["tests"] == grade(WRONG)["tests"]
    assert results["score"] == 46
    assert {test["visibility"] for test in results["tests"]} == {"visible", "after_published"}
    assert "are not shown yet" in results["output"]
    assert {"python", "torch", "pa4"} <= set(results["extra_data"]["versions"])


def test_a_broken_grader_leaves_a_result_that_blames_us(root):
    replace_in(root / "source/solution_src/model.py", "half = self.dim // 2", "half = 1 / 0")
    results = run_autograder(root)
    assert "our fault, not yours" in results["output"]
    assert results["extra_data"]["grader_error"]


def test_the_daily_limit_withholds_feedback_and_never_points(root):
    replace_in(root / "source/course.toml", "daily_limit = 0", "daily_limit = 2")
    results = run_autograder(root)
    assert results["score"] == 46
    assert "visible" not in {test["visibility"] for test in results["tests"]}
    assert "upload 3 in 24 hours" in results["output"]
    assert "wait until 2027-03-02 11:00" in results["output"]


def test_an_upload_within_the_limit_keeps_its_feedback(root, grade):
    results = grade(WRONG)
    apply_limit(results, uploads_in_last_day(root / "submission_metadata.json"), limit=3)
    assert results["tests"] == grade(WRONG)["tests"]
    assert "upload 3 in 24 hours, and 3 get feedback" in results["output"]


def test_an_upload_on_which_the_grader_failed_is_not_counted(root):
    """Gradescope records no error for it, since we write a result."""
    source = root / "source/solution_src/model.py"
    replace_in(source, "half = self.dim // 2", "half = 1 / 0")
    failed = {"submission_time": "2027-03-01T11:30:00-08:00", "autograder_error": False}
    failed["score"] = run_autograder(root)["score"]
    earlier = [failed, {**failed, "score": 12.5}]
    write(root, {"later.json": json.dumps({**METADATA, "previous_submissions": earlier})})
    assert len(uploads_in_last_day(root / "later.json")) == 2
