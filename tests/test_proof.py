import re

import pytest
from support import ROOT, python, replace_in

from pa4.grading.grader import Grader
from pa4.kit import Task
from pa4.proof.mutations import mutants
from pa4.proof.survivors import read_reasons, survivors
from pa4.proof.verify import plan, try_entry
from pa4.spec.catalogue import EditError, refuse_stale
from pa4.spec.part import Part
from pa4.spec.settings import load_course

COURSE = load_course(ROOT)
TASKS = [(part, task) for part, tasks in COURSE.points.items() for task in tasks]


@pytest.mark.parametrize(("part_id", "task"), TASKS)
def test_every_known_mistake_is_caught_and_named_and_no_right_way_is(graders, part_id, task):
    """Of each entry, the first form. `pa4 verify` takes them all."""
    grader, first_forms = graders(part_id), {}
    for job in plan(grader.part, task, quick=True):
        first_forms.setdefault(job.variant.name, job)
    trials = [try_entry(grader, job, [COURSE.seed]) for job in first_forms.values()]
    assert [
        (trial.variant.name, *trial.problems()) for trial in trials if any(trial.problems())
    ] == []
    assert [trial.variant.name for trial in trials if not trial.is_named] == []
    assert any(trial.variant.mistakes for trial in trials)


# `pa4 mutate` takes every task, which is too slow for here.
@pytest.mark.parametrize(("part_id", "task"), [("discourse", "positions"), ("squad", "span")])
def test_only_mutants_with_a_reason_survive(graders, part_id, task):
    part = Part(COURSE, part_id)
    suite = graders(part_id).part.suites[task]
    every = list(mutants(part.reference[suite.task.file], suite.task))
    assert len(every) > 20
    assert set(survivors(graders(part_id), suite, every)) == set(read_reasons(part, task))


def test_mutants_stay_inside_their_region():
    text = (
        "def f(a):\n    b = a + 1\n    # BEGIN SOLUTION t\n    c = g(a, -b)\n    # END SOLUTION\n"
    )
    found = list(mutants(text, Task("t", "", "f.py")))
    assert all("b = a + 1" in mutant.text for mutant in found)
    assert {"c = g(-b, a)", "c = g(a, b)", "c = a"} <= {mutant.description for mutant in found}


def test_the_manual_s_check_and_mistake_work_and_a_gap_fails_verify(course_copy):
    manual = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
    catalogue = course_copy / "autograder/discourse/catalogue/attention.py"
    catalogue.write_text(
        "from pa4.grading.catalogue import Mistake, RightWay\n"
        "MISTAKES = [Mistake('harmless', '', {'-math.inf': '-1e9'})]\n"
        "RIGHT_WAYS = [RightWay('unscaled', {'math.sqrt(self.head_dim)': '1'})]\n"
    )
    for file, code in re.findall(r"Append this to `(.+?)`:\s+```python\n(.+?)```", manual, re.S):
        with (course_copy / file).open("a", encoding="utf-8") as target:
            target.write(f"\n\n{code}")
    done = python("-m", "pa4", "verify", "--task", "attention", cwd=course_copy)
    assert done.returncode == 1
    assert re.search(r"softmax-twice +1/1 +1/1", done.stdout)
    assert "harmless keeps full marks" in done.stdout
    assert "unscaled is right, but loses points" in done.stdout
    titles = [check.title for _, check in Part(load_course(course_copy)).checks]
    assert "Values are right with 16 heads" in titles


def test_an_edit_that_no_longer_matches_is_named(course_copy):
    replace_in(course_copy / "solution_src/model.py", "math.log(10000.0)", "math.log(1e4)")
    done = python("-m", "pa4", "verify", "--task", "positions", cwd=course_copy)
    assert done.returncode == 2
    assert "wrong-base" in done.stderr


def test_a_forgiven_mistake_whose_edit_is_stale_stops_the_grading(course_copy):
    replace_in(course_copy / "course.toml", "forgive = []", 'forgive = ["half-dim-minus-one"]')
    model = course_copy / "solution_src/model.py"
    model.write_text(re.sub(r"\bhalf\b", "pairs", model.read_text("utf-8")), "utf-8")
    part = Part(load_course(course_copy))
    with pytest.raises(EditError, match="half-dim-minus-one"):
        Grader(part)
    with pytest.raises(EditError) as raised:
        refuse_stale(part.catalogues.values())
    assert len(set(re.findall(r"entry ([^,]+),", str(raised.value)))) > 5


@pytest.mark.parametrize(("part_id", "task"), TASKS)
def test_the_stored_atlas_is_current(graders, part_id, task):
    grader = graders(part_id)
    stored = {path.name for path in grader.part.folder.glob(f"atlas/{task}.*")}
    assert stored == set(grader.answers.pages.files(task)), "Run `pa4 verify`."
