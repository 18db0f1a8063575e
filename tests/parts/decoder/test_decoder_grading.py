"""Part decoder's own rules. test_proof.py takes its catalogue."""

import json
import lzma
import zipfile
from contextlib import closing

import pytest
from building import new_course, run_build
from support import ROOT, feedback, scores, write

from pa4.intake import Submission, read_submission
from pa4.sandbox.session import Session
from pa4.spec.catalogue import apply_edit
from pa4.spec.part import Part
from pa4.spec.settings import load_course
from pa4.spec.starter import starter_files

pytestmark = pytest.mark.xdist_group("decoder")
POINTS = load_course(ROOT).points["decoder"]
LAYERS = "decoder/llama.py"
FUSED = "nn.functional.scaled_dot_product_attention"


@pytest.fixture
def grader(graders):
    return graders("decoder")


def graded(grader, edit, file=LAYERS):
    reference = grader.part.reference
    return grader.grade(Submission({**reference, file: apply_edit(reference[file], edit)}))


@pytest.mark.parametrize("task", ["causal-attention", "decoder-block", "generate"])
def test_a_task_that_uses_others_scores_while_they_are_unwritten(grader, task):
    results = grader.grade(Submission(starter_files(ROOT, {task})))
    assert results["score"] == scores(results)[task] == POINTS[task]


def test_a_given_function_of_the_same_name_is_not_taken_for_a_task(grader, tmp_path):
    files = {n: text for n, text in starter_files(ROOT).items() if n.startswith("decoder/")}
    files["decoder/commands.py"] += "\n\ndef generate(args):\n    return 1\n"
    part = Part(grader.part.course, "decoder")
    part.reference["decoder/commands.py"] = files["decoder/commands.py"]
    sources = read_submission(write(tmp_path, files), part).sources
    assert sources["decoder/predicting.py"] == files["decoder/predicting.py"]


@pytest.mark.parametrize(
    ("task", "edit"),
    [
        ("rms-norm", {"unit = x": "nn.RMSNorm(x.size(-1))(x); unit = x"}),
        ("causal-attention", {"past = 0": f"{FUSED}(x, x, x); past = 0"}),
        ("causal-attention", {"past = 0": "nn.MultiheadAttention(size, 1)(x, x, x); past = 0"}),
    ],
)
def test_a_ready_made_layer_costs_its_task(grader, task, edit):
    results = graded(grader, edit)
    assert scores(results) == {**POINTS, task: 0}
    assert "must be written without it" in feedback(results, task)


@pytest.mark.parametrize(("use", "points"), [("pass", 6), ("BPE().tokenize('')", 0)])
def test_the_tokenizers_library_is_free_until_it_runs(grader, use, points):
    edit = {
        "def apply_merges": "from tokenizers.models import BPE\ndef apply_merges",
        "tokens = list(symbols)": f"tokens = list(symbols); {use}",
    }
    assert scores(graded(grader, edit, "decoder/bpe.py"))["bpe"] == points


def test_handing_back_the_input_earns_only_its_shapes(grader):
    assert scores(graded(grader, {"torch.cat(turned, dim=-1)": "x"}))["rope"] < 0.1 * POINTS["rope"]


def test_the_part_alone_releases_nothing_of_the_others(tmp_path, grader):
    assert run_build(new_course(tmp_path, ["decoder"])) == 0
    release = tmp_path / "build/student.zip"
    with zipfile.ZipFile(release) as archive:
        folders = {name.partition("/")[0] for name in archive.namelist() if "/" in name}
        assert folders == {"checks", "decoder", "toolbox"} and "model.py" not in archive.namelist()
    assert grader.grade(read_submission(release, grader.part))["score"] == 0


@pytest.mark.parametrize("task", ["bpe", "next-token-loss", "sampling", "generate"])
def test_the_former_blind_programs_get_the_right_verdicts(graders, task):
    """Each of these tasks once passed one of its wrong programs."""
    stored = json.loads(lzma.decompress((ROOT / "tests/other_styles.json.xz").read_bytes()))
    grader = graders("decoder")
    checks = [(suite, check) for suite, check in grader.part.checks if suite.task.id == task]
    for entry in (each for each in stored if each["task"] == task):
        with closing(Session(grader.sandbox, entry["sources"])) as session:
            judge = grader.judge(session, grader.answers, explains=False)
            has_passed = all(judge.verdict(suite, check).passed for suite, check in checks)
        assert has_passed == (entry["kind"] == "right"), entry["name"]
