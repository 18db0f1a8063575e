"""experiments.py and report.py, run on the sample from a student's solved starter."""

import json
import re
import shutil
import subprocess
import sys
import time

import pytest
from support import POINTS, ROOT, feedback, python, replace_in, write

from pa4.intake import read_submission
from pa4.spec.starter import starter_files

FLAGS = ["--data", ROOT / "data/sample", "--quick", "--hidden-size=16", "--device=cpu", "--seeds=2"]

# One process pays for the fixture.
pytestmark = pytest.mark.xdist_group("experiments")


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("student"), starter_files(ROOT, keep=POINTS))
    finished = python("experiments.py", *FLAGS, cwd=folder)
    assert finished.returncode == 0, finished.stderr
    assert "10 runs, of which 0 are already done" in finished.stdout
    return folder


def scores(folder):
    records = json.loads((folder / "results/records.json").read_text())
    return [(each["settings"], each["dev"], each["test"]) for each in records]


def test_a_quick_look_makes_up_for_its_few_epochs_with_a_higher_rate(done):
    assert {(each["epochs"], each["lr"]) for each, _, _ in scores(done)} == {(3, 1e-3)}


def test_every_deliverable_has_its_table_or_figure_and_the_template_builds(done):
    tables = {path.stem for path in done.glob("results/tables/*.csv")}
    assert {"1-scores", "1-errors", "2-difference", "2-by-sense", "2-by-type", "3-heads"} <= tables
    figures = {path.stem for path in done.glob("results/figures/*.png")}
    assert {"1-curves", "2-curves", "2-confusion", "2-attention", "3-curves"} <= figures
    heads = (done / "results/tables/3-heads.md").read_text(encoding="utf-8")
    assert re.findall(r"^\| (\d+) .* ± ", heads, re.MULTILINE) == ["1", "2", "4", "8"]
    assert python("report.py", cwd=done).returncode == 0
    assert (done / "report.pdf").read_bytes().startswith(b"%PDF")


def test_a_word_in_angle_brackets_reaches_the_report(done):
    (done / "words.md").write_text("Rare words become <UNK>. <!-- A note. -->", encoding="utf-8")
    show = "import report, typst; typst.compile = lambda text, *_, **__: print(text); report.main()"
    said = python("-c", show, "words.md", cwd=done).stdout
    assert "UNK" in said and "A note" not in said


@pytest.mark.slow
def test_a_killed_set_resumes_to_the_same_scores(done, tmp_path):
    write(tmp_path, starter_files(ROOT, keep=POINTS))
    with subprocess.Popen([sys.executable, "experiments.py", *FLAGS], cwd=tmp_path) as process:
        while process.poll() is None and len(list(tmp_path.glob("results/runs/*"))) < 3:
            time.sleep(0.01)
        process.kill()
    replace_in(tmp_path / "model.py", "import math", "import math  # A comment is no change.")
    resumed = python("experiments.py", *FLAGS, cwd=tmp_path).stdout
    assert re.search("10 runs, of which [2-9] are already done", resumed)
    assert scores(tmp_path) == scores(done)

    replace_in(tmp_path / "model.py", "-math.inf", "-1e20")
    command = [sys.executable, "-u", "experiments.py", "1", *FLAGS[:-1]]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        plan = next(line for line in process.stdout if "already done" in line)
        process.kill()
    assert "1 runs, of which 0" in plan


def test_grading_notes_what_the_records_show_and_takes_no_points(done, grader, part):
    results = grader.grade(read_submission(done, part, with_script=True))
    report = results["extra_data"]["report"]
    assert results["score"] == 50
    assert (
        report["records"]
        == "Found 10 run records. The scores of 10 were worked out again, and are right."
    )
    assert results["extra_data"]["review"] == []
    assert report["script"] == "Tried run.py for one epoch: it ran"
    assert re.match(r"Heads 1: .*; 2: .*; 4: .*; 8: .* 3 epochs, 2 seeds", report["head-count"])
    assert "Trained on the sample" in report["with-positions"]
    assert "forged" not in feedback(results)


def test_records_that_disagree_with_the_rubric_are_pointed_out(done, part, tmp_path):
    records = json.loads((done / "results/records.json").read_text())
    for record in records:
        if record["settings"]["heads"] == 8:
            record["settings"]["lr"] = 0.1
        if not record["settings"]["positions"]:
            record["dev"]["accuracy"] = 0.999
    shutil.copy(done / "model.py", tmp_path)
    write(tmp_path, {"records-1.json": json.dumps([*records, 7]), "handout.pdf": ""})
    report = read_submission(tmp_path, part).report
    assert "Only 3 of 4 counts have all else equal" in report["head-count"]
    assert report["no-positions"] == "No run without positions."
    assert "do not support their scores: 2. 1 more are unreadable" in report["records"]
    assert report["pdf"] == "Found no PDF."


def test_the_starter_has_no_bonus_study():
    text = "\n".join(starter_files(ROOT).values())
    assert not re.search("ResidualEncoder|ACTIVATIONS|residuals", text)
