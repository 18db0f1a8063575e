"""The handouts' examples, run on a student's own code."""

import shutil

import pytest
from support import ROOT, edited, python, write


def test_an_example_shows_what_the_student_s_code_gives(tmp_path):
    home = shutil.copytree(ROOT / "solution_src", tmp_path / "home")
    right = python("worked_examples.py", "attention", cwd=home).stdout
    write(home, edited({"sqrt(self.head_dim)": "sqrt(self.embed_size)"}))
    wrong = python("worked_examples.py", "attention", cwd=home).stdout
    # In head 0, token 0 scores 1 with itself and 0 with token 1: softmax of 1/sqrt(2), or of 1/2.
    assert "[0.6698, 0.3302, 0.0000]" in right
    assert "[0.6225, 0.3775, 0.0000]" in wrong


@pytest.mark.parametrize(("part", "task"), [("squad", "bidaf"), ("pretrained", "layer-norm")])
def test_an_unwritten_task_is_named(part, task):
    done = python("-B", "-m", f"{part}.worked_examples", task, cwd=ROOT / "starter_src")
    assert f"Do task {task} first" in done.stderr and "Traceback" not in done.stderr
