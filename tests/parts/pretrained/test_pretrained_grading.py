"""Part pretrained is graded apart from model.py, and points at faults that change no value."""

import importlib.util
import re
from contextlib import closing

import pytest
from support import ROOT, feedback, named, replace_in, scores, write

from pa4.grading.grader import Grader
from pa4.intake import Submission, read_submission
from pa4.kit.judge.tracing.locating import locate_blame
from pa4.kit.signs import Blame
from pa4.spec.catalogue import apply_edit
from pa4.spec.part import Part
from pa4.spec.settings import load_course
from pa4.spec.starter import starter_files

# One process pays for the grader's start.
pytestmark = pytest.mark.xdist_group("pretrained")

POINTS = {"layer-norm": 5, "embeddings": 8, "block": 15, "stack": 7, "fine-tune": 15}
BERT, TUNING = "pretrained/bert.py", "pretrained/tuning.py"
NORM = "return normalised * self.gain + self.bias"
IMPORT = "from model import MultiHeadSelfAttention"


@pytest.fixture(scope="module")
def grader(graders):
    return graders("pretrained")


@pytest.fixture(scope="module")
def grade(grader):
    """Grades the reference, after an edit."""

    def graded(edit, file=BERT):
        sources = {**grader.part.reference, file: apply_edit(grader.part.reference[file], edit)}
        return grader.grade(Submission(sources)), sources[file]

    return graded


def first_line(results, text):
    places = next(filter(None, (test["extra_data"].get("lines") for test in results["tests"])))
    return text.split("\n")[places[0]["line"] - 1].strip()


def test_the_reference_scores_in_full_and_gets_no_note(grade):
    results, _ = grade({})
    assert scores(results) == POINTS
    assert not any(test["output"] for test in results["tests"])
    assert "GPU" not in results["output"]


def test_the_starter_scores_nothing_and_reads_not_started(grader):
    results = grader.grade(Submission(starter_files(ROOT)))
    assert results["score"] == 0
    assert {test["output"] for test in results["tests"]} == {"This task is not started."}


@pytest.mark.parametrize("task", POINTS)
def test_one_task_alone_earns_exactly_its_points(grader, task):
    results = grader.grade(Submission(starter_files(ROOT, keep=[task])))
    assert scores(results) == {**dict.fromkeys(POINTS, 0), task: POINTS[task]}


@pytest.mark.parametrize(
    "model",
    [None, "", "def broken(:\n", "raise SystemExit\n", "class MultiHeadSelfAttention: pass\n"],
    ids=["missing", "empty", "syntax error", "exits", "wrong"],
)
def test_model_py_costs_nothing(grader, tmp_path, model):
    files = {file: grader.part.reference[file] for file in (BERT, TUNING)}
    write(tmp_path, files | ({} if model is None else {"model.py": model}))
    assert grader.grade(read_submission(tmp_path, grader.part))["score"] == 50


@pytest.mark.parametrize(
    ("statement", "name"),
    [(f"{IMPORT} as Attention", "Attention"), ("import model", "model.MultiHeadSelfAttention")],
)
def test_model_py_costs_nothing_under_another_name(grader, statement, name):
    edit = {IMPORT: statement, "= MultiHeadSelfAttention(": f"= {name}("}
    sources = {**grader.part.reference, "model.py": "def broken(:\n"}
    sources[BERT] = apply_edit(sources[BERT], edit)
    assert grader.grade(Submission(sources))["score"] == 50


@pytest.mark.slow
def test_a_variant_changes_no_grade(grader, course_copy):
    replace_in(course_copy / "course.toml", "# [variant]", "[variant]\nscores-scale = 2")
    with closing(Grader(Part(load_course(course_copy), "pretrained"))) as other:
        assert other.part.reference != grader.part.reference
        assert other.grade(Submission(grader.part.reference))["score"] == 50


@pytest.mark.parametrize(
    "call",
    [
        "nn.LayerNorm(x.shape[-1])(x)",
        "torch.ops.aten.native_layer_norm(x, x.shape[-1:], None, None, 1e-5)",
        *(
            pytest.param(call, marks=pytest.mark.slow)
            for call in (
                "torch.group_norm(x.reshape(-1, x.shape[-1]), 1)",
                "nn.functional.instance_norm(x.reshape(1, -1, x.shape[-1]))",
                "nn.functional.batch_norm(x.reshape(-1, 1), None, None, training=True)",
                "nn.functional.rms_norm(x, x.shape[-1:])",
            )
        ),
    ],
)
def test_a_ready_made_norm_costs_layer_norm_only(grade, call):
    results, _ = grade({NORM: f"{call}\n{NORM}"})
    assert scores(results) == {**POINTS, "layer-norm": 0}
    assert re.search(rf"from scratch.*\n.*{re.escape(call)}", feedback(results))


@pytest.mark.parametrize(
    ("old", "new", "task"),
    [
        ("return out,", "return nn.TransformerEncoderLayer(x.shape[-1], 1)(x),", "block"),
        ("= MultiHeadSelfAttention(", "= nn.MultiheadAttention(", "block"),
        ("Block(architecture) for", "nn.TransformerEncoderLayer(12, 1, 8) for", "stack"),
    ],
)
def test_a_ready_made_transformer_costs_its_task(grade, old, new, task):
    results, _ = grade({old: new})
    assert scores(results) == {**POINTS, task: 0}


@pytest.mark.slow
@pytest.mark.skipif(not importlib.util.find_spec("transformers"), reason="needs transformers")
def test_a_function_of_transformers_costs_its_task_and_the_import_is_free(grade):
    edit = {"from torch import": "import transformers\nfrom torch import"}
    assert grade(edit, TUNING)[0]["score"] == 50
    edit["schedule.step()"] = "transformers.get_constant_schedule(optimizer)"
    results, _ = grade(edit, TUNING)
    assert scores(results) == {**POINTS, "fine-tune": 0}
    assert "Your code runs transformers" in feedback(results)


def by_hand(keep, places, scale="1 / (1 - p)"):
    """An edit that drops by hand in these places. `keep` makes a mask for `t`, at a share `p`."""
    helper = (
        "import random, numpy\n"
        "def drop(module, t):\n"
        "    p = module.dropout.p\n"
        f"    return t * ({keep}) * ({scale}) if module.training and p else t\n"
    )
    calls = {f"self.dropout({name})": f"drop(self, {name})" for name in places}
    return {"PAD_ID = 0": f"{helper}PAD_ID = 0", **calls}


@pytest.mark.parametrize("places", [["attended"], ["attended", "change", "normalised"]])
@pytest.mark.parametrize(
    "keep",
    [
        "torch.rand_like(t) >= p",
        "torch.rand(t.numel()).view_as(t) < 1 - p",
        "1 - torch.bernoulli(torch.full_like(t, p))",
        "torch.randint(0, 1000, t.shape) >= 1000 * p",
        "torch.special.ndtr(torch.randn_like(t)) > p",
        "torch.randperm(t.numel()).view_as(t) >= p * t.numel()",
        "torch.from_numpy(numpy.random.default_rng().random(t.shape) > p)",
        "torch.tensor([random.random() > p for _ in range(t.numel())]).view_as(t)",
    ],
)
def test_dropout_by_hand_is_right_however_it_draws(grade, keep, places):
    results, _ = grade(by_hand(keep, places))
    assert results["score"] == 50, feedback(results)


@pytest.mark.parametrize(("place", "task"), [("change", "block"), ("normalised", "embeddings")])
@pytest.mark.parametrize(
    ("keep", "scale"),
    [
        ("torch.rand_like(t) >= p", "1"),
        ("torch.rand_like(t) >= p", "1 / p"),
        ("torch.rand_like(t) >= 1 - p", "1 / (1 - p)"),
        ("torch.randn_like(t) >= p", "1 / (1 - p)"),
        ("torch.rand_like(t[:1]) >= p", "1 / (1 - p)"),
        ("torch.rand_like(t[:, :1]) >= p", "1 / (1 - p)"),
        ("torch.rand_like(t[..., :1]) >= p", "1 / (1 - p)"),
        ("torch.from_numpy(numpy.random.default_rng(0).random(t.shape) > p)", "1 / (1 - p)"),
    ],
)
def test_wrong_dropout_by_hand_costs_only_its_task(grade, keep, scale, place, task):
    got = scores(grade(by_hand(keep, [place], scale))[0])
    assert [each for each in POINTS if got[each] < POINTS[each]] == [task]


def test_the_schedule_stepped_first_gets_its_line_and_its_name(grade):
    edit = {"    schedule.step()\n": "", "optimizer.step()": "schedule.step()\noptimizer.step()"}
    results, text = grade(edit, TUNING)
    assert named(results) == {"schedule-stepped-first"}
    assert first_line(results, text) == "schedule.step()"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        ("Block(architecture) for _ in range(", "[Block(architecture)] * (", "block-reused"),
        ("in self.blocks:", "in self.blocks[1:]:", "skips-a-block"),
        ("attentions.append(weights)", "attentions.insert(0, weights)", "weights-reversed"),
        (
            "block(hidden, mask)",
            "block(hidden, None if attentions else mask)",
            "mask-first-block-only",
        ),
        ("arange(ids.shape[1],", "arange(1, ids.shape[1] + 1,", "positions-from-one"),
        ("normalised = self.norm(summed)", "self.norm(normalised := summed)", "no-norm"),
        ("x + self.dropout(attended)", "self.dropout(attended)", "no-residual"),
        ("(variance + self.eps)", "(variance + 0 * self.eps + 1e-12)", "hard-coded-eps"),
        ("x + self.dropout(attended)", "self.dropout(x + attended)", "dropout-on-residual"),
    ],
)
def test_a_slip_gets_its_line_and_its_name(grade, old, new, name):
    results, text = grade({old: new})
    assert named(results) == {name}
    assert new in first_line(results, text)
    assert sum(scores(results)[task] < POINTS[task] for task in POINTS) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        (BERT, "self.words(ids)", "nn.functional.embedding(ids, self.words.weight, 0)"),
        (BERT, "# Step 5, the dropout.", "torch.manual_seed(0)"),
        (BERT, "# Step 1, the attention.", "self.dropout.eval()"),
        (BERT, "# Step 3, the division.", "variance.requires_grad and variance.register_hook(abs)"),
        (TUNING, "# Step 3, the gradients.", "optimizer.state.clear()"),
        (TUNING, "# Step 3, the gradients.", "max_norm = max_norm / 2"),
        (TUNING, "if step < warmup_steps:", "if step < warmup_steps - 2:"),
    ],
)
def test_a_slip_that_nobody_listed_gets_its_line(grade, file, old, new):
    results, text = grade({old: new}, file)
    assert new in first_line(results, text)


def test_a_case_that_only_builds_a_module_has_no_pool(grader):
    case = grader.part.import_from(grader.part.folder, "cases.stack").init_case(2)
    assert grader.answers.pool("stack", case) is None


def test_a_blame_shows_only_lines_that_exist():
    places = [["elsewhere.py", 1], ["work.py", 99], ["work.py", 2], ["work.py", 2]]
    location = locate_blame(Blame("Too late.", places), {"work.py": "a = 1\nb = 2\n"})
    assert location.text == "Probably work.py, line 2:  b = 2\nToo late."
    assert not locate_blame(Blame("Too late.", places), {}).lines


def test_a_line_is_never_put_in_a_step_before_what_it_reads(grade):
    results, _ = grade({"gathered + self.dropout(change)": "x + self.dropout(change)"})
    assert "Compare this line with the task's step 4" in feedback(results, "block")
