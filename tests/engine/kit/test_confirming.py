"""Lines that an edit confirms, plain slips of Python, and sentences that were once false."""

import ast
import warnings
from contextlib import closing, suppress

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import POINTS, before_attention, edited, solved

from pa4.grading.grader import Grading
from pa4.grading.terminal import render
from pa4.intake import Submission
from pa4.kit.runtime.loader import Program
from pa4.kit.source.edit import add_statements, with_edits
from pa4.kit.source.edits import line_at
from pa4.kit.variations import variations
from pa4.sandbox.session import Session
from pa4.spec.catalogue import apply_edit

SCALE = {"sqrt(self.head_dim)": "sqrt(self.embed_size)"}
MERGE = {"gathered.transpose(1, 2).reshape": "gathered.reshape"}
RIGHT = solved(*POINTS)


@pytest.fixture
def tell(graders):
    """Grades one task of the reference, after an edit. Gives its lines as text, and its words."""

    def tell(task, edit, part="discourse"):
        grader = graders(part)
        file = grader.part.suites[task].task.file
        sources = {**grader.part.reference, file: apply_edit(grader.part.reference[file], edit)}
        with closing(Grading(grader, Submission(sources))) as grading:
            for suite, check in grader.part.checks:
                if suite.task.id == task:
                    grading.verdict(suite, check)
            result = grading.result()
        places = next(filter(None, (check.lines for check in result.checks)), [])
        lines = [sources[file].split("\n")[each["line"] - 1].strip() for each in places]
        return lines, " ".join(render(result).split())

    return tell


@pytest.mark.parametrize(
    ("part", "task", "old", "new"),
    [
        ("discourse", "attention", "self.keys(keys)", "self.queries(keys)"),
        ("discourse", "attention", "self.queries(query)", "self.keys(query)"),
        ("discourse", "positions", "pair_index / half", "pair_index / self.dim // 2"),
        (
            "squad",
            "metrics",
            "normalise(prediction) == normalise(answer)",
            "set(normalise(prediction)) == set(normalise(answer))",
        ),
        (
            "pretrained",
            "layer-norm",
            "centred.square().mean(dim=-1, keepdim=True)",
            "x.std(dim=-1, keepdim=True, unbiased=False)",
        ),
    ],
)
def test_the_faulty_line_comes_first_and_nothing_is_called_right(tell, part, task, old, new):
    lines, said = tell(task, {old: new}, part)
    assert new in lines[0]
    assert "values are right:" not in said and "wrong-logarithm" not in said


def test_one_dropout_too_many_is_not_called_a_missing_step(tell):
    lines, said = tell(
        "block", {"self.contract(inner)": "self.contract(self.dropout(inner))"}, "pretrained"
    )
    assert "self.dropout(inner)" in lines[0]
    assert "do more" not in said and "right up to and with" not in said


def test_a_plain_flip_is_not_put_in_the_forward_gru_s_step(tell):
    lines, said = tell(
        "modeling", {"backward_gru(reverse(inputs))": "backward_gru(inputs.flip(1))"}, "squad"
    )
    assert "inputs.flip(1)" in lines[0]
    assert "step 1, the forward GRU" not in said


def test_a_confirmed_line_says_so_and_never_shows_the_edit(tell):
    lines, said = tell("attention", SCALE)
    assert lines == ["scores = scores / math.sqrt(self.embed_size)"]
    assert said.count("Confirmed") == 1 and "Probably" not in said
    assert "sqrt(self.head_dim)" not in said


def test_a_line_that_no_small_edit_mends_is_only_a_suspect(tell):
    _, said = tell("attention", {"torch.softmax(scores, dim=-1)": "scores.exp() / 7"})
    assert "Probably model.py" in said and "Confirmed" not in said


def test_two_faults_in_one_function_both_get_their_lines(tell):
    lines, said = tell("attention", SCALE | MERGE)
    assert "sqrt(self.embed_size)" in lines[0] and "gathered.reshape" in lines[1]
    assert "Confirmed" in said


@pytest.mark.parametrize(
    ("task", "edit", "line", "words"),
    [
        ("attention", {"return out, attention": "pass"}, "pass", "with no `return`"),
        (
            "attention",
            {"scores.masked_fill": "scores.masked_fil"},
            "masked_fil",
            "called `masked_fil`",
        ),
        ("attention", {"self.fc_out(merged)": "self.fcout(merged)"}, "fcout", "It has `fc_out`"),
        ("attention", {"self.keys(keys)": "keys(keys)"}, "keys(keys)", "put `self.` in front"),
        ("attention", {"sqrt(self.head_dim)": "sqrt(head_dim)"}, "sqrt(head_dim)", "needs `self.`"),
        ("attention", {"keys.shape[1]": "keys.size[1]"}, "size[1]", "`size` is a method"),
        ("attention", {"math.sqrt(self.head_dim)": "(self.head_dim ^ 0.5)"}, "^", "exclusive or"),
        ("attention", {"if mask is not None": "if mask"}, "if mask", "`is not None`"),
        (
            "attention",
            {"super().__init__()\n        if embed_size": "if embed_size"},
            "__init__",
            "super().__init__()",
        ),
        (
            "attention",
            {"def forward(\n        self, values": "def foward(\n    self, values"},
            "foward",
            "be called `forward`",
        ),
        (
            "encoder",
            {"attended, attention = ": "attention = None\nattended = "},
            "multihead_attn_block",
            "gives a tuple",
        ),
    ],
)
def test_a_plain_slip_gets_its_one_line_and_is_told_once(tell, task, edit, line, words):
    lines, said = tell(task, edit)
    assert line in lines[0] and said.count(words) == 1, said
    assert "Probably" not in said
    assert said.count("Tried:") == 1


def test_work_below_the_starter_s_raise_is_not_called_unstarted(grader):
    said = render(grader.assess(Submission(before_attention("raise NotImplementedError"))))
    assert said.count("before your work below it") == 1 and "not started" not in said


def test_a_syntax_error_is_told_once_for_its_task(grader):
    result = grader.assess(Submission(edited({"self.keys(keys)": "self.keys(keys"})))
    assert sum("syntax error" in check.output for check in result.checks) == 1


def test_the_same_upload_gets_the_same_feedback_and_edits_cost_no_point(grader):
    """An edit fills this cache with right values, which must not reach the checks."""
    cached = "scores / SCALES.setdefault(self.head_dim, math.sqrt(self.embed_size))"
    sources = edited({"scores / math.sqrt(self.head_dim)": cached})
    sources["model.py"] += "\nSCALES = {}\n"
    first, second = (grader.assess(Submission(sources)) for _ in range(2))
    assert first.tasks == second.tasks
    with closing(Session(grader.sandbox, sources)) as session:
        judge = grader.judge(session, grader.answers, explains=False)
        passed = [judge.verdict(suite, check).passed for suite, check in grader.part.checks]
    assert sum(passed) == sum(check.passed for check in first.checks) < len(passed)


def test_an_edit_that_makes_a_loop_endless_is_passed_over(tell):
    loop = "n = 1\nwhile n > 0:\n    n = n - 1\nscores = scores / (n + self.embed_size)"
    lines, said = tell("attention", {"scores = scores / math.sqrt(self.head_dim)": loop})
    assert "n + self.embed_size" in lines[0] and "timed out" not in said


@given(st.sampled_from(sorted(RIGHT)), st.integers(1, 220), st.integers(0, 150))
def test_an_edit_leaves_python_and_moves_no_other_line(file, number, choice):
    line = line_at(RIGHT, (file, number))
    edits = list(line.edits()) if line else []
    for edit in edits[choice % max(len(edits), 1) :][:3]:
        old, new = RIGHT[file].split("\n"), with_edits(RIGHT[file], [edit]).split("\n")
        tree = ast.parse("\n".join(new))
        add_statements(tree, [edit] if edit.added else [])
        compile(tree, file, "exec")
        assert len(old) == len(new) and ast.dump(tree) != ast.dump(ast.parse(RIGHT[file]))
        assert all(edit.covers(n) for n in range(1, len(old) + 1) if old[n - 1] != new[n - 1])


def test_a_probe_can_call_each_variation_of_a_function():
    program = Program({"area.py": "def area(a, b):\n    half = a / 2\n    return half + b\n"})
    found = [each for each in variations(program, "area.py", "area") if each.place[1] == 3]
    assert any(each.function(6, 5) == 15 for each in found[:12])
    assert program.find("area.py", "area")(6, 5) == 8


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("size = int(lengths.max())", "size = x.shape[1]"),
        ("mean = x.mean(1)", "mean = x.sum(1) / lengths"),
        ("starts = list(range(len(x[0])))", "starts = list(range(len(x[0]) - n + 1))"),
        ("inner = x[:, pad:-pad]", "inner = x"),
        ("x[0, n] = 0", "x[0, n] = -torch.inf"),
        ("x[lengths * 0, lengths * 0] += 1", "x[0, 0] += 2"),
        ("y = x[:, : int(lengths.max())]", "y = x"),
        ("y = x / x.norm(p=2)", "y = x / x.norm(dim=1, keepdim=True)"),
        ("y = sorted('ab', key=lambda s: (len(s), s), reverse=True)", "y = ['a', 'b']"),
    ],
)
def test_some_edit_mends_a_size_a_count_or_an_order(wrong, right):
    def source(statement):
        return f"import torch\ndef f(x, lengths, n, pad):\n    {statement}\n    return locals()\n"

    def outcome(text):
        exec(text, names := {})
        with suppress(Exception), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            x = torch.tensor([[1.0, 2, 4, 0], [3, 5, 0, 0]])
            return repr(names["f"](x, torch.tensor([3, 2]), 2, 0))

    sources, expected = {"f.py": source(wrong)}, outcome(source(right))
    edited = (with_edits(sources["f.py"], [each]) for each in line_at(sources, ("f.py", 3)).edits())
    assert outcome(sources["f.py"]) != expected and expected in map(outcome, edited)
