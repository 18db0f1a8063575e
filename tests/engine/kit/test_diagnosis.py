import dataclasses
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import POINTS, before_attention, edited, feedback, named, scores, solved

from pa4.errors import UserError
from pa4.grading.grader import Grader
from pa4.intake import Submission
from pa4.kit.judge.diagnosis import Diagnosis
from pa4.kit.judge.examining import Examiner
from pa4.spec.part import Part

WIDTH_SCALE = {"sqrt(self.head_dim)": "sqrt(self.embed_size)"}
MINUS_ONE = {"/ half)": "/ (half - 1))"}
HALVES = {"cosines], dim=-1)": "cosines], dim=-2)"}


def way(part, task, mistake_id):
    return next(each.ways[0] for each in part.catalogues[task].mistakes if each.id == mistake_id)


def test_a_wrong_scale_is_named_and_charged_once(grade):
    results = grade(edited(WIDTH_SCALE))
    assert scores(results) == {**POINTS, "attention": 11}
    assert "You divide by √embed_size; each head's scores need √head_dim" in feedback(results)
    failed = [test for test in results["tests"] if test["status"] == "failed"]
    assert {test["extra_data"]["mistake"] for test in failed} == {"scale-by-width"}


@settings(max_examples=12)
@given(
    st.sampled_from(["scale-by-width", "no-scale", "scale-by-length", "no-output-projection"]),
    st.sampled_from(["tiny-fill", "mask-ignored", "merge-without-transpose", "nan-gradients"]),
)
def test_two_mistakes_in_one_task_are_both_named(grade, part, first, second):
    edits = way(part, "attention", first), way(part, "attention", second)
    program = part.catalogues["attention"].variant("two mistakes", [], *edits)
    assert named(grade(program.sources)) == {first, second}


def test_two_mistakes_are_named_in_the_other_layout(grade):
    edit = {**HALVES, "(10000.0)": "(1000.0)", "x.unsqueeze(-1)": "(x + 1).unsqueeze(-1)"}
    assert named(grade(edited(edit))) == {"wrong-base", "starts-at-one"}


def test_an_unlisted_mistake_in_the_dataset_gets_its_smallest_input(grade):
    results = grade(edited({"*arg2, SEP": "*arg2[::-1], SEP"}, "corpus.py"))
    assert not named(results)
    assert "has several words in an argument" in feedback(results)
    assert "first differ at position" in feedback(results)


def test_a_path_for_self_attention_alone_is_checked(grade):
    results = grade(before_attention("if query is keys:\n    values = 2 * values"))
    assert [task for task in POINTS if scores(results)[task] < POINTS[task]] == ["attention"]


@pytest.mark.parametrize("make", ["zeros", "rand"])
def test_empty_work_earns_only_the_shape_checks(grade, make):
    sources = edited(
        {
            "half = self": f"return torch.{make}(*x.shape, self.dim)\nhalf = self",
            "q = self.queries": f"weights = torch.{make}(batch, self.heads, query_len, key_len)\n"
            f"return torch.{make}(query.shape), weights.softmax(-1)\nq = self.queries",
            "words = self": f"return torch.{make}(batch, length, self.fc_out.out_features), "
            f"torch.{make}(batch, self.multihead_attn_block.heads, length, length)\nwords = self",
        }
    )
    item = f"return torch.tensor(0), (50 * torch.{make}(self.max_len)).long()"
    sources["corpus.py"] = edited({"return label, text": item}, "corpus.py")["corpus.py"]
    results = grade(sources)
    passed = [test["extra_data"]["check"] for test in results["tests"] if test["score"]]
    assert all("shape" in name or name == "test_format" for name in passed), passed
    assert not named(results)


@pytest.mark.parametrize(
    "code",
    [
        "from torch.nn.functional import scaled_dot_product_attention as f\nf(query, keys, values)",
        "torch._C._nn.scaled_dot_product_attention(query, keys, values)",
        "torch._scaled_dot_product_attention_math(query, keys, values)",
        "torch._scaled_dot_product_flash_attention_for_cpu(query[None], keys[None], values[None])",
        "from torch.nn.attention.flex_attention import flex_attention as f\n"
        "with torch.no_grad():\n    f(*[query.detach()[None]] * 3)",
        "@torch.jit.script\ndef f(q: Tensor):\n"
        "    return torch.nn.functional.scaled_dot_product_attention(q, q, q)\nf(query)",
        "try:\n    nn.MultiheadAttention(self.embed_size, 1)(query, query, query)\nexcept: pass",
    ],
)
def test_running_a_ready_made_part_costs_the_task(grade, code):
    results = grade(before_attention(code))
    assert scores(results) == {**POINTS, "attention": 0}
    assert "must be written from scratch" in feedback(results)


def forgiving(part, *ids):
    return Part(dataclasses.replace(part.course, forgive=ids))


def test_a_forgiven_mistake_alone_scores_in_full_with_a_note(part):
    with closing(Grader(forgiving(part, "half-dim-minus-one", "scale-by-width"))) as grader:
        for edit in (MINUS_ONE, {**MINUS_ONE, **HALVES}, WIDTH_SCALE):
            results = grader.grade(Submission(edited(edit)))
            assert results["score"] == 50
            assert "Forgiven by your course" in feedback(results)
        for other in ({"(10000.0)": "(1000.0)"}, {"x.unsqueeze": "x.clamp(max=99).unsqueeze"}):
            assert grader.grade(Submission(edited({**MINUS_ONE, **other})))["score"] < 50
        assert grader.grade(Submission(solved()))["score"] == 0


def points_of(results):
    return [test["score"] for test in results["tests"]]


@pytest.mark.parametrize(
    ("part_id", "task", "mistake"),
    [
        ("discourse", "positions", "half-dim-minus-one"),
        ("discourse", "attention", "renormalised-mask"),
        ("discourse", "attention", "detached"),
        ("discourse", "dataset", "mutates-relation"),
        ("pretrained", "block", "crashes-without-mask"),
    ],
)
def test_forgiving_needs_no_diagnosis(part, monkeypatch, part_id, task, mistake):
    monkeypatch.setattr(Examiner, "diagnose", lambda *failure: Diagnosis())
    course = dataclasses.replace(part.course, forgive=(mistake,))
    with closing(Grader(Part(course, part_id))) as grader:
        monkeypatch.delattr(grader.answers, "known_mistakes")
        monkeypatch.delattr(grader.answers, "pools")
        catalogue = grader.part.catalogues[task]
        others = [each.id for each in catalogue.mistakes if each.id != mistake][:6]
        for program in catalogue.combinations(1, [mistake, *others]):
            score = grader.grade(Submission(program.sources))["score"]
            assert (score == 50) == (program.name == mistake), program.name


def test_the_calls_that_explain_a_failure_change_no_point(grader, monkeypatch):
    """This code works for a number of calls, which a diagnosis in the same worker would use up."""
    count = "CALLS.append(1)\nassert len(CALLS) < 20\nq = self.queries"
    sources = edited(
        {**WIDTH_SCALE, "PAD_ID = 0": "PAD_ID, CALLS = 0, []", "q = self.queries": count}
    )
    explained = grader.grade(Submission(sources))
    monkeypatch.setattr(Examiner, "diagnose", lambda *failure: Diagnosis())
    plain = grader.grade(Submission(sources))
    assert points_of(explained) == points_of(plain) and 0 < scores(plain)["attention"] < 11
    assert named(explained) != named(plain)


def test_a_misspelt_forgiven_id_is_refused(part):
    with pytest.raises(UserError, match="Is it 'no-scale'"):
        Grader(forgiving(part, "no-scael"))


@pytest.mark.parametrize(
    ("edit", "file", "task"),
    [
        (
            {"relations = relations": "relations = [r for r in relations if r.arg1]"},
            "corpus.py",
            "dataset",
        ),
        ({"[relation.label])": "[to_level(relation.label)])"}, "corpus.py", "dataset"),
        (
            {"= relation.features": "= vars(self).setdefault(relation.arg1, relation.features)"},
            "corpus.py",
            "dataset",
        ),
        (
            {"room = max(": "assert len(connective) + 4 <= self.max_len\nroom = max("},
            "corpus.py",
            "dataset",
        ),
        ({"[ids], self.max_len)": "[ids], max(self.max_len, len(ids)))"}, "corpus.py", "dataset"),
        ({"values(values)": "values(keys if keys is query else values)"}, "model.py", "attention"),
    ],
)
def test_a_mistake_that_needs_a_rare_input_is_caught(grade, edit, file, task):
    got = scores(grade(edited(edit, file)))
    assert [each for each in POINTS if got[each] < POINTS[each]] == [task]


def test_a_self_test_with_a_ready_made_part_runs_and_is_free(grade):
    sources = solved(*POINTS)
    sources["model.py"] = (
        "import torch\nx = torch.ones(1, 2, 3, 4, requires_grad=True)\n"
        "torch.nn.functional.scaled_dot_product_attention(x, x, x).sum().backward()\n"
        "assert x.grad.isfinite().all()\n" + sources["model.py"]
    )
    results = grade(sources)
    assert results["score"] == 50 and not results["extra_data"]["notes"]


def test_code_that_is_compared_with_itself_is_never_called_right(part, grade):
    """Without the mask a row with padding changes, and without the scale no row is right."""
    (program, *_) = part.catalogues["attention"].combinations(2, ["mask-ignored", "no-scale"])
    with_itself = [
        test["output"] for test in grade(program.sources)["tests"] if "again with" in test["output"]
    ]
    assert with_itself
    for output in with_itself:
        assert "in the other call your code gave" in output and "All is right" not in output
