import dataclasses
import json
import lzma
import re
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    POINTS,
    ROOT,
    before_attention,
    edited,
    feedback,
    named,
    notebook_of,
    replace_in,
    scores,
    write,
)

from pa4.grading.grader import Grader, Grading
from pa4.grading.results_object import as_object
from pa4.intake import Submission, read_submission
from pa4.kit.judge.tracing.numbers import keeps_axes
from pa4.spec.catalogue import apply_edit
from pa4.spec.part import Part
from pa4.spec.settings import load_course

SCORE, FILL = "q @ k.transpose(-2, -1)", "scores.masked_fill(~mask, -math.inf)"
SOFTMAX, MASK = (
    "torch.softmax(scores, dim=-1)",
    "(input_seq != PAD_ID).reshape(batch, 1, 1, length)",
)
MERGE = "gathered.transpose(1, 2).reshape(batch, query_len, self.embed_size)"
RESHAPED = {SCORE: "q @ k.reshape(batch, self.heads, self.head_dim, key_len)"}
HIDE = "logits.masked_fill(~mask, -math.inf)\n    return torch.softmax(hidden, dim=dim)"


def lines_of(results):
    shown = (test["extra_data"].get("lines") for test in results["tests"])
    return next(filter(None, shown), [])


def first_line(results, sources):
    place = lines_of(results)[0]
    return sources[place["file"]].split("\n")[place["line"] - 1]


@pytest.fixture
def squad(graders):
    def grade(file, edit):
        grader = graders("squad")
        sources = {**grader.part.reference, file: apply_edit(grader.part.reference[file], edit)}
        return grader.grade(Submission(sources)), sources

    return grade


def test_the_example_is_shown_its_line_and_no_name(grader, part):
    results = grader.grade(read_submission(ROOT / "examples/reshaped-keys", part))
    assert (
        "model.py, line 33:  e = q @ k.reshape(B, h, d, L)\n"
        "Confirmed: one small change to this line makes the public checks pass.\n"
        "Compare this line with the task's step 3, the scores.\n"
        "`reshape` gave (2, 3, 5, 7) and kept the numbers in their old order. "
        "Moving an axis is another operation."
    ) in feedback(results)
    assert lines_of(results)[0] == {"file": "model.py", "line": 33}
    assert not named(results)
    assert not any("lines" in test["extra_data"] for test in results["tests"] if test["score"])


@pytest.mark.parametrize(
    ("edit", "line", "said"),
    [
        ({"sqrt(self.head_dim)": "sqrt(4 * self.head_dim)"}, "4 * self", "0.5 times those"),
        ({"fc_out(merged)": "fc_out(merged).relu()"}, ".relu()", "Confirmed"),
        ({"(10000.0)": "(5000.0)"}, "5000.0", "step 2, the frequencies"),
        ({"(tokens, tokens, tokens": "(words, tokens, tokens"}, "(words, tokens", "step 4"),
        ({FILL: "scores.masked_fill(~mask, math.inf)"}, "math.inf", "gave the first +inf"),
        ({FILL: "scores + (1 - mask.float()) * -math.inf"}, "math.inf", "gave the first NaN"),
        ({"gathered = attention @ v": "v.mul_(1)\nvalues += 1\ngathered = attention @ v"},
         "values += 1", "overwrites `values`"),
        ({"words = self.embedding(input_seq)": "words = self.embedding(input_seq.mul_(1)) * 2"},
         "* 2", "Confirmed"),
        ({MERGE: MERGE.replace("reshape", "view")}, ".view(", "without moving the numbers"),
        ({FILL: "scores + (1 - mask) * -1e9"}, "1 - mask", "a bool tensor (2, 1, 1, 7)"),
        ({"if mask is not None:": "if mask is not None:\n    mask = mask[:, 0]"},
         "mask[:, 0]", "(2, 1, 7) = (B, 1, Lk)"),
        ({SOFTMAX: "scores.max(-1)\nattention = torch.ones(attention.shape)"},
         "scores.max(-1)", "a pair, of the values and their indices"),
        ({"attended, attention =": "tokens = tokens.transpose(0, 1)\nattended, attention ="},
         "transpose(0, 1)", "(7, 2, 12) = (L, B, H)"),
    ],
)  # fmt: skip
def test_an_unlisted_mistake_gets_its_line_and_no_name(grade, edit, line, said):
    sources = edited(edit)
    results = grade(sources)
    assert line in first_line(results, sources)
    assert said in feedback(results)
    assert not named(results)
    assert "got a mask of shape" not in feedback(results)


@pytest.mark.parametrize(
    "edit",
    [
        {"if mask is not None:": "scores = scores.softmax(-1)\nif mask is not None:"},
        {
            "attended, att": "tokens = self.feedforward_block(tokens)\nattended, att",
            "self.feedforward_block(attended)": "attended",
        },
    ],
)
def test_steps_in_another_order_are_not_taken_for_a_mistake_that_begins_alike(grade, edit):
    results = grade(edited(edit))
    assert lines_of(results) and not named(results)


def test_a_crash_names_the_axes_of_both_operands(grade):
    results = grade(edited({FILL: "scores.masked_fill(~mask[:, 0], -math.inf)"}))
    assert "(B, heads, Lq, Lk)" in feedback(results) and "(B, 1, Lk)" in feedback(results)


@pytest.mark.parametrize(
    ("edit", "line", "name"),
    [
        ({"k = self.keys(keys)": "k = self.keys(keys).detach()"}, ".detach()", "detached"),
        ({"(~mask,": "(mask.logical_not_(),"}, "logical_not_", "mutates-mask"),
        ({"scores = scores / math.sqrt(self.head_dim)": ""}, SCORE, "no-scale"),
        (
            {SOFTMAX: "(scores.double().exp() / scores.double().exp().sum(-1, True)).float()"},
            ".exp()",
            "unstable-softmax",
        ),
        ({f"scores = {FILL}": FILL}, FILL, "mask-ignored"),
    ],
)
def test_a_listed_mistake_gets_its_line_and_its_name(grade, edit, line, name):
    sources = edited(edit)
    results = grade(sources)
    assert line in first_line(results, sources)
    assert named(results) == {name}


def test_a_line_in_a_helper_file_is_shown(grade):
    sources = edited({SOFTMAX: "__import__('tools').weigh(scores)"})
    sources["tools.py"] = "def weigh(x):\n    y = x * 3\n    return y.softmax(-1)\n"
    assert lines_of(grade(sources))[0] == {"file": "tools.py", "line": 2}


def test_a_notebook_is_shown_only_its_own_cells(grader, part, tmp_path):
    model = edited(RESHAPED)["model.py"]
    answer = model[model.index("class MultiHead") : model.index("class MiniTransformer")]
    write(tmp_path, {"tasks.ipynb": notebook_of("import math", f"\n\n{answer}")})
    results = grader.grade(read_submission(tmp_path, part))
    place = lines_of(results)[0]
    assert (place["file"], place["cell"]) == ("tasks.ipynb", 2)
    assert "k.reshape(batch, self.heads" in f"\n\n{answer}".split("\n")[place["line"] - 1]
    assert f"tasks.ipynb, cell 2, line {place['line']}:" in feedback(results)
    assert "model.py, line" not in feedback(results)


@pytest.mark.parametrize(
    "more",
    [
        {"fc_out(merged)": "fc_out(merged).relu()"},
        {"-math.inf": "-1e-9", "gathered.transpose(1, 2)": "gathered"},
    ],
)
@pytest.mark.parametrize(
    ("divisor", "name"), [("self.embed_size", "scale-by-width"), ("1", "no-scale")]
)
def test_the_first_of_several_mistakes_is_named(grade, divisor, name, more):
    assert named(grade(edited({"sqrt(self.head_dim)": f"sqrt({divisor})", **more}))) == {name}


def test_renormalising_is_a_small_named_loss_that_a_course_can_forgive(grade, part):
    code = "scores.softmax(-1) * (1 if mask is None else mask)\n"
    code += "attention = attention / (attention.sum(-1, keepdim=True) + 1e-13)"
    sources = edited({FILL: "scores", SOFTMAX: code})
    results = grade(sources)
    assert (scores(results)["attention"], named(results)) == (14, {"renormalised-mask"})
    lenient = Part(dataclasses.replace(part.course, forgive=("renormalised-mask",)))
    with closing(Grader(lenient)) as grader:
        assert grader.grade(Submission(sources))["score"] == 50


@pytest.mark.parametrize(
    ("code", "name", "lost"),
    [
        ("logits.softmax(dim) * mask\nreturn hidden / (hidden.sum(dim, True) + 1e-13)",
         "renormalised-mask", 0.5),
        ("logits.masked_fill(mask, -math.inf)\nreturn hidden.softmax(dim)", "mask-inverted", 2.5),
    ],
)  # fmt: skip
def test_a_masked_softmax_gets_a_true_name(squad, code, name, lost):
    results, _ = squad("squad/model.py", {HIDE: code})
    assert (named(results), 50 - results["score"]) == ({name}, lost)


def test_a_tensor_with_no_axes_is_not_called_an_int(squad):
    results, _ = squad("squad/spans.py", {"return start, end": "return start[0], end[0]"})
    assert "tensor with no axes" in feedback(results) and "Python int" not in feedback(results)


def test_a_return_inside_the_loop_fails_in_public_with_a_true_hint(squad):
    results, _ = squad("squad/metrics.py", {"scores.append(2": "return (2"})
    public = [t for t in results["tests"] if t["extra_data"]["public"] and not t["score"]]
    assert "f1_score('old river', ['old', 'old river'])" in public[0]["output"]
    assert named(results) == {"first-answer-only"} and "normalising" not in feedback(results)


def test_a_hidden_failure_of_the_metrics_is_cut_down(squad):
    results, _ = squad("squad/metrics.py", {"for answer in answers:": "for answer in answers[:4]:"})
    tried = re.search(r"f1_score\((.*)\)", feedback(results))[1]
    assert len(tried.split()) < 14


def test_a_long_item_is_shown_where_it_differs(grade):
    edit = {"ids = encode(tokens,": "ids = encode(tokens[:60] + tokens[61:],"}
    said = feedback(grade(edited(edit, "corpus.py")))
    expected, got = re.search(r"Expected: +(.*)\n +Got: +(.*)", said).groups()
    assert expected != got and "first differ at position 60" in said


def test_a_float_mask_fails_in_public_only_if_the_model_cannot_run(grade):
    sources = edited({MASK: f"{MASK}.float()"})
    results = grade(sources)
    assert any(t["extra_data"]["public"] and not t["score"] for t in results["tests"])
    assert ".float()" in first_line(results, sources)
    assert grade(edited({MASK: f"{MASK}.float()", "(~mask,": "(mask == 0,"}))["score"] == 50


@pytest.mark.parametrize(
    "edit",
    [
        {"arange(half, device=x.device)": "arange(half)"},
        {"arange(length, device=input_seq.device)": "arange(length)"},
        {"return pairs.flatten(start_dim=-2)": "out = torch.zeros(*x.shape, self.dim)\n"
         "out[:] = pairs.flatten(-2)\nreturn out"},
    ],
)  # fmt: skip
def test_a_tensor_left_on_the_cpu_gets_a_note_and_costs_nothing(grade, edit):
    sources = edited(edit)
    results = grade(sources)
    (note,) = results["extra_data"]["notes"]
    line = sources["model.py"].split("\n")[int(re.match(r"model.py, line (\d+)", note)[1]) - 1]
    assert re.search(r"torch.(arange|zeros)\(", line) and "fail on a GPU" in note
    assert results["score"] == 50 and not lines_of(results)


@pytest.mark.parametrize("made", ["torch.arange(half).to(x.device)", "torch.arange(half).to(x)"])
def test_a_tensor_that_is_moved_gets_no_note(grade, made):
    assert not grade(edited({"torch.arange(half, device=x.device)": made}))["extra_data"]["notes"]


@pytest.mark.parametrize(
    "sabotage",
    [
        "os._exit(1)",
        "os.abort()",
        "sys.settrace(None)",
        "raise KeyError",
        pytest.param("while True: pass", marks=pytest.mark.slow),
    ],
)
def test_code_that_breaks_the_tracer_keeps_its_score(grade, sabotage):
    sources = before_attention(f"import os, sys\nif sys.gettrace():\n    {sabotage}")
    sources["model.py"] = apply_edit(sources["model.py"], RESHAPED)
    assert scores(grade(sources)) == scores(grade(edited(RESHAPED)))


def test_a_course_can_turn_the_lines_off(course_copy):
    replace_in(course_copy / "course.toml", "lines = true", "lines = false")
    with closing(Grader(Part(load_course(course_copy)))) as grader:
        results = grader.grade(Submission(edited({"sqrt(self.head_dim)": "sqrt(self.embed_size)"})))
    assert not lines_of(results) and "model.py, line" not in json.dumps(results)
    assert named(results) == {"scale-by-width"}


def test_a_task_without_clues_or_a_catalogue_gets_lines(course_copy):
    for file in ("clues/attention.py", "catalogue/attention.txt"):
        (course_copy / "autograder/discourse" / file).unlink()
    sources = edited(RESHAPED)
    with closing(Grader(Part(load_course(course_copy)))) as grader:
        results = grader.grade(Submission(sources))
    assert "k.reshape(batch, self.heads" in first_line(results, sources)
    assert scores(results)["encoder"] == POINTS["encoder"]


@pytest.mark.parametrize(("part_id", "stride"), [("discourse", 7), ("squad", 7), ("pretrained", 1)])
@pytest.mark.slow
def test_submissions_in_other_styles_get_their_lines(graders, part_id, stride):
    """A sample of the former blind sets. benchmarks/lines.py scores them all."""
    stored = json.loads(lzma.decompress((ROOT / "tests/other_styles.json.xz").read_bytes()))
    grader, ranks, is_named = graders(part_id), [], []
    for entry in [each for each in stored if each["part"] == part_id][::stride]:
        with closing(Grading(grader, Submission(entry["sources"]))) as grading:
            for suite, check in grader.part.checks:
                if suite.task.id == entry["task"]:
                    grading.verdict(suite, check)
            results = as_object(grading.result())
        is_full = all(test["score"] == test["max_score"] for test in results["tests"])
        assert is_full == (entry["kind"] == "right"), entry["name"]
        if entry["kind"] == "listed":  # A rare form may get no name, but never just another's.
            is_named.append(entry["mistake"] in named(results))
            assert is_named[-1] or not named(results), entry["name"]
        due = [{"file": entry["file"], "line": line} for line in entry["lines"] or ()]
        ranks += [[place in due for place in lines_of(results)]] * (not is_full)
    assert sum(is_named) >= 0.9 * len(is_named)
    assert np.mean([each[:1] == [True] for each in ranks]) >= 0.8
    assert np.mean([any(each) for each in ranks]) >= 0.9


@given(st.permutations(range(4)), st.integers(0, 2))
def test_moving_and_joining_axes_keeps_them_and_a_bare_reshape_does_not(order, joined):
    right = np.random.default_rng(0).permutation(210).reshape(2, 3, 5, 7).astype(float)
    moved = right.transpose(order)
    shape = (*moved.shape[:joined], -1, *moved.shape[joined + 2 :])
    assert keeps_axes(moved.reshape(shape), right, 0.1)
    assert keeps_axes(right.reshape(moved.shape), right, 0.1) == (moved.shape == right.shape)
