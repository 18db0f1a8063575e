"""The checks that come with a task's kind, on a small homework in an empty course."""

from contextlib import closing

import pytest
from support import feedback, replace_in, write

from pa4.commands.cli import main
from pa4.errors import GraderError
from pa4.grading.grader import Grader
from pa4.intake import Submission
from pa4.spec.part import Part
from pa4.spec.settings import load_course

pytestmark = pytest.mark.xdist_group("standard")
KINDS = {"pool": "function", "mixer": "module", "pairs": "text"}
SOLUTIONS = {
    "pool.py": """\
import torch

SEEN = []


def pool(x, lengths):
    # BEGIN SOLUTION pool
    if lengths.min() < 1:
        raise ValueError("a row is empty")
    real = torch.arange(x.shape[1]) < lengths[:, None]
    total = (x * real[:, :, None]).sum(dim=1)
    return total / lengths[:, None], total
    # END SOLUTION
""",
    "mixer.py": """\
import torch
from torch import nn


class Mixer(nn.Module):
    def __init__(self, size):
        super().__init__()
        self.linear = nn.Linear(size, size)
        self.dropout = nn.Dropout(0.3)

    def forward(self, x):
        # BEGIN SOLUTION mixer
        hidden = torch.tanh(self.linear(x))
        return x + self.dropout(hidden)
        # END SOLUTION
""",
    "pairs.py": """\
def pairs(words):
    # BEGIN SOLUTION pairs
    counts = {}
    for pair in zip(words, words[1:]):
        counts[pair] = counts.get(pair, 0) + 1
    return counts
    # END SOLUTION
""",
}
SUITES = {
    "test_pool.py": """\
from pa4.kit.standard import FunctionTask


def examples(rng):
    yield {"x": rng.normal(size=(3, 5, 4)), "lengths": rng.permutation([5, 2, 3])}


TASK = FunctionTask(
    "pool", "Pool", "pool.py", examples=examples, padded={"x": "lengths"}, banned=["torch.einsum"]
)


@TASK.cases()
def test_one_row(rng):
    "A batch may have one row."
    yield {"x": rng.normal(size=(1, 9, 2)), "lengths": rng.integers(1, 9, 1)}


@TASK.cases(weight=1, raises=ValueError)
def test_empty_row(rng):
    "An empty row is refused."
    yield {"x": rng.normal(size=(2, 3, 2)), "lengths": rng.permutation([0, 2])}
""",
    "test_mixer.py": """\
from pa4.kit.standard import ModuleTask


def examples(rng):
    yield {"init": {"size": 6}, "x": rng.normal(size=(3, 5, 6))}


TASK = ModuleTask("mixer", "Mixer", "mixer.py", examples=examples, dropout=True)
""",
    "test_pairs.py": """\
from pa4.kit.standard import TextTask


def examples(rng):
    yield {"words": ["a", "b", "a", "b"]}
    yield {"words": ["c", "c"]}


TASK = TextTask("pairs", "Pairs", "pairs.py", examples=examples, banned=["collections.Counter"])
""",
}
TOTAL = "total = (x * real[:, :, None]).sum(dim=1)"
RETURN = "return total / lengths[:, None], total"
DROPPED = "self.dropout(hidden)"
BY_HAND = "(hidden * (torch.rand_like(x) {}) / 0.7 if self.training else hidden)"


def homework(folder):
    """It is moved before it is edited, since this process remembers the suites that it has read."""
    assert main(["init", str(folder / "new"), "--empty"]) == 0
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder / "new")
        assert main(["new-part", "work"]) == 0
        for task, kind in KINDS.items():
            assert main(["new-task", task, f"--kind={kind}", "--points=10"]) == 0
    root = (folder / "new").rename(folder / "course")
    write(root / "solution_src", SOLUTIONS)
    write(root / "autograder/work", SUITES)
    return root


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    with closing(Grader(Part(load_course(homework(tmp_path_factory.mktemp("own")))))) as grader:
        yield grader


def graded(grader, task, old, new):
    """Give the results of an edited solution, and the names of the checks that it fails."""
    file = f"{task}.py"
    assert SOLUTIONS[file].count(old) == 1
    results = grader.grade(Submission({**SOLUTIONS, file: SOLUTIONS[file].replace(old, new)}))
    checks = grader.part.suites[task].checks
    failed = {
        check.name.removeprefix("test_")
        for check in checks
        for test in results["tests"]
        if task in test["tags"] and check.title in test["name"]
        if test["status"] == "failed"
    }
    return results, failed


def test_the_solution_scores_in_full_and_the_starter_nothing(grader):
    assert grader.grade(Submission(SOLUTIONS))["score"] == 30
    assert grader.grade(Submission(grader.part.starter))["score"] == 0


@pytest.mark.parametrize(
    ("task", "old", "new"),
    [
        ("pool", TOTAL, "total = torch.stack([row[:n].sum(0) for row, n in zip(x, lengths)])"),
        ("pool", TOTAL, f"{TOTAL}  # torch.einsum would do it too"),
        ("pool", RETURN, "return [total / real.sum(1, True), total]"),
        ("pool", 'ValueError("a row is empty")', "UnicodeError"),
        ("mixer", DROPPED, "nn.functional.dropout(hidden, 0.3, self.training)"),
        ("mixer", DROPPED, BY_HAND.format(">= 0.3")),
        ("mixer", DROPPED, BY_HAND.format("< 0.7")),
        ("mixer", DROPPED, "self.dropout(hidden.mT).mT"),
        ("mixer", DROPPED, "self.dropout(torch.cat([hidden, x]))[: len(x)]"),
        ("mixer", "def forward(self, x):", "def forward(self, h):\n        x = h"),
        ("pairs", "counts = {}", "import collections\n    counts = collections.defaultdict(int)"),
        ("pairs", "return counts", "return dict(reversed(counts.items()))"),
    ],
)  # fmt: skip
def test_another_right_way_scores_in_full(grader, task, old, new):
    results, _ = graded(grader, task, old, new)
    assert results["score"] == 30, feedback(results)


@pytest.mark.parametrize(
    ("task", "old", "new", "failing"),
    [
        ("pool", "None], total", "None], total.double()", {"shapes"}),
        ("pool", "None], total", "None], total.detach()", {"gradients"}),
        ("pool", TOTAL, "total = x.mul_(real[:, :, None]).sum(dim=1)", {"arguments", "one_row"}),
        ("pool", "< 1:", "< 0:", {"empty_row"}),
        ("pool", "None], total", "None], total.squeeze()", {"rows", "one_row"}),
        ("pool", TOTAL, "total = x.sum(dim=1)", {"values", "padding", "one_row"}),
        ("mixer", DROPPED, "hidden", {"dropout"}),
        ("mixer", f"x + {DROPPED}", "self.dropout(x + hidden)", {"dropout"}),
        ("mixer", DROPPED, "nn.functional.dropout(hidden, 0.5, self.training)", {"dropout"}),
        ("mixer", DROPPED, "hidden * self.dropout(torch.ones(len(x), 1, 1))", {"dropout"}),
        ("pairs", "0) + 1", "0) + 1.0", {"values"}),
        ("mixer", "torch.tanh", "torch.sigmoid", {"values"}),
        ("pairs", "return counts", "words.pop()\n    return counts", {"arguments"}),
        ("pairs", "counts.get(pair, 0) + 1", "1", {"values"}),
    ],
)
def test_a_fault_fails_the_checks_of_its_own_kind(grader, task, old, new, failing):
    assert graded(grader, task, old, new)[1] == failing


def test_state_that_outlives_a_call_is_caught(grader):
    edit = "(words):\n    # BEGIN SOLUTION pairs\n    counts = {}", "(words, counts={}):"
    assert "second_call" in graded(grader, "pairs", *edit)[1]


@pytest.mark.parametrize(
    ("task", "old", "new", "name"),
    [
        ("pool", TOTAL, "f = torch.einsum\n    total = f('bld,bl->bd', x, real.float())", "einsum"),
        ("pairs", "counts = {}", "import collections as c\n    counts = c.Counter()", "Counter"),
    ],
)  # fmt: skip
def test_a_banned_function_costs_its_task_under_any_name(grader, task, old, new, name):
    results, _ = graded(grader, task, old, new)
    assert results["score"] == 20 and f"{name}. The task must be" in feedback(results, task)


def test_a_constant_earns_only_its_shapes(grader):
    zeros = "return 0 * total, 0 * total"
    _, failed = graded(grader, "pool", RETURN, zeros)
    assert len(grader.part.suites["pool"].checks) - len(failed) == 1 and "shapes" not in failed


@pytest.mark.parametrize(
    ("task", "old", "new", "line"),
    [
        ("pool", "< lengths[:, None]", "<= lengths[:, None]", 10),
        ("mixer", "x + self", "x - self", 14),
        ("pairs", "words[1:]", "words[2:]", 4),
    ],
)
def test_the_line_is_found_with_no_catalogue(grader, task, old, new, line):
    said = feedback(graded(grader, task, old, new)[0], task)
    assert said.partition(f"{task}.py, line ")[2].startswith(f"{line}:"), said


COUNTING = "for pair in zip(words, words[1:]):\n        counts[pair] = counts.get(pair, 0) + 1"


@pytest.mark.parametrize(
    ("lines", "line", "words"),
    [
        (
            ["last = words[0]", "for word in words[1:]:", "    pair = last, word",
             "    counts[pair] = counts.get(pair, 0) + 1"],
            "counts[pair] =",
            "Confirmed: one more statement after this line",
        ),
        (
            ["every = list(zip(words, words[1:]))", "n = 0", "for pair in every:",
             "    for other in every:", "        n += pair == other", "    counts[pair] = n"],
            "n = 0",
            "Confirmed: putting this line in another place",
        ),
        (
            ["for pair in zip(words, words[1:]):", "    if pair not in counts:",
             "        counts[pair] = 0", "    elif pair in counts:", "        counts[pair] += 1"],
            "counts[pair] = 0",
            "Confirmed: one small change",
        ),
    ],
)  # fmt: skip
def test_a_statement_that_is_missing_or_misplaced_is_found(grader, lines, line, words):
    said = feedback(graded(grader, "pairs", COUNTING, "\n    ".join(lines))[0], "pairs")
    assert said.partition("pairs.py, line ")[2].partition(":  ")[2].startswith(line), said
    assert words in said


def test_a_default_list_that_all_calls_share_is_named(grader):
    helper = "def every(all, found=[]):\n    found.extend(zip(all, all[1:]))\n    return found"
    text = SOLUTIONS["pairs.py"].replace("zip(words, words[1:])", "every(words)")
    said = feedback(grader.grade(Submission({**SOLUTIONS, "pairs.py": f"{helper}\n{text}"})))
    assert "line 1:  def every" in said and "list of `found` is made once" in said


def test_a_gradient_that_is_only_partly_cut_gets_its_line(grader):
    helper = "@torch.no_grad()\ndef half(x):\n    return x / 2\n\n\nclass Mixer"
    text = SOLUTIONS["mixer.py"].replace("class Mixer", helper).replace("x + ", "half(x) * 2 + ")
    said = feedback(grader.grade(Submission({**SOLUTIONS, "mixer.py": text})))
    assert "mixer.py, line 7:  return x / 2" in said


@pytest.mark.parametrize(
    ("banned", "total", "score"),
    [
        ("torch.optim.*", TOTAL, 30),
        ("torch.optim.*", f"{TOTAL}\n    torch.optim.SGD([torch.ones(1)], lr=1)", 20),
        ("torch.linalg.*", f"{TOTAL}\n    torch.linalg.norm(x)", 20),
    ],
)
def test_a_module_of_torch_can_be_banned_whole(tmp_path, banned, total, score):
    replace_in(homework(tmp_path) / "autograder/work/test_pool.py", "torch.einsum", banned)
    with closing(Grader(Part(load_course(tmp_path / "course")))) as grader:
        assert graded(grader, "pool", TOTAL, total)[0]["score"] == score


@pytest.mark.parametrize(
    ("file", "old", "new", "advice"),
    [
        ("autograder/work/test_mixer.py", ", dropout=True", "", "dropout=True"),
        ("solution_src/mixer.py", "x + self", "x.mean(0) + self", "rows=False"),
        ("autograder/work/test_pairs.py", "collections.Counter", "Countr", "Countr, which is not"),
    ],
)
def test_an_author_is_told_what_to_declare(tmp_path, file, old, new, advice):
    replace_in(homework(tmp_path) / file, old, new)
    part = Part(load_course(tmp_path / "course"))
    with closing(Grader(part)) as grader, pytest.raises(GraderError, match=advice):
        grader.grade(Submission(part.reference))


WITH_INIT = """\
import torch
from torch import nn


class Mixer(nn.Module):
    def __init__(self, size, dropout):
        super().__init__()
        # BEGIN SOLUTION mixer
        self.table = nn.Embedding(5, size, padding_idx=0)
        self.linear = nn.Linear(size, size, bias=False)
        self.dropout = nn.Dropout(dropout)
        # END SOLUTION

    def forward(self, ids):
        # BEGIN SOLUTION mixer
        hidden = self.linear(self.table(ids))
        squashed = torch.tanh(hidden)
        return self.dropout(squashed)
        # END SOLUTION
"""


@pytest.fixture(scope="module")
def grader_of_init(tmp_path_factory):
    root = homework(tmp_path_factory.mktemp("init"))
    write(root / "solution_src", {"mixer.py": WITH_INIT})
    case = '6, "dropout": 0.1}, "ids": rng.permutation(15).reshape(3, 5) % 5}'
    replace_in(root / "autograder/work/test_mixer.py", '6}, "x": rng.normal(size=(3, 5, 6))}', case)
    with closing(Grader(Part(load_course(root)))) as grader:
        yield grader


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("Dropout(dropout)", "Dropout(0.1)", 11, "with dropout=0.4 instead"),
        ("Dropout(dropout)", "Dropout()", 11, "Confirmed"),
        (", bias=False", "", 10, "Confirmed"),
        ("self.linear", "self.linear1", 10, "It has `self.linear1`"),
        ("tanh(hidden)", "atan(hidden)", 17, "go wrong first on this line"),
    ],
)
def test_a_module_that_students_build_gets_its_line(grader_of_init, old, new, line, words):
    sources = {**SOLUTIONS, "mixer.py": WITH_INIT.replace(old, new)}
    said = feedback(grader_of_init.grade(Submission(sources)), "mixer")
    assert said.partition("mixer.py, line ")[2].startswith(f"{line}:") and words in said, said
    assert "This line fails" not in said


def test_a_gradient_that_is_lost_in_a_list_of_floats_gets_its_line(grader):
    lost = f"{TOTAL}\n    rows = [row.tolist() for row in total]\n    total = torch.tensor(rows)"
    said = feedback(graded(grader, "pool", TOTAL, lost)[0], "pool")
    assert said.partition("pool.py, line ")[2].startswith(("12:", "13:")), said


def test_a_refusal_that_comes_after_an_early_return_gets_its_line(grader):
    test = "if lengths.min() < 1:"
    early = f"if lengths.min() == 0:\n        return x, x\n    {test}"
    said = feedback(graded(grader, "pool", test, early)[0], "pool")
    assert "line 8:  if lengths.min() == 0:\nConfirmed" in said, said
