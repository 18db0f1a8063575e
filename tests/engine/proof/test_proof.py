import json
import re
from contextlib import closing
from dataclasses import replace

import pytest
from support import ROOT, edited, feedback, named, python, replace_in, write

from pa4.grading.grader import Grader
from pa4.intake import Submission
from pa4.kit import Task
from pa4.kit.judge.examining import public_cases
from pa4.proof.gate import refuse_disagreement
from pa4.proof.mutations import mutants
from pa4.proof.survivors import fates, read_reasons
from pa4.proof.verify import Job, plan, try_entry
from pa4.spec.catalogue import EditError, refuse_stale
from pa4.spec.part import Part
from pa4.spec.settings import load_course

COURSE = load_course(ROOT)
TASKS = [(part, task) for part, tasks in COURSE.points.items() for task in tasks]


@pytest.mark.parametrize("part_id", list(COURSE.points)[1:])
def test_an_extension_holds_on_every_sixth_entry(graders, part_id, monkeypatch):
    """This is the build's test of a course. The test below takes every entry."""
    grader = graders(part_id)
    for task, whole in grader.part.catalogues.items():
        assert whole.mistakes
        thin = replace(whole, mistakes=whole.mistakes[::6], right_ways=whole.right_ways[::6])
        monkeypatch.setitem(grader.part.catalogues, task, thin)
    monkeypatch.setattr("pa4.proof.gate.reuse", lambda kind, inputs, work_out: work_out())
    refuse_disagreement([grader.part], lambda _: grader)


@pytest.mark.slow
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
@pytest.mark.parametrize(
    ("part_id", "task"),
    [("discourse", "positions"), pytest.param("squad", "span", marks=pytest.mark.slow)],
)
def test_only_mutants_with_a_reason_survive(graders, part_id, task):
    part = Part(COURSE, part_id)
    suite = graders(part_id).part.suites[task]
    every = list(mutants(part.reference[suite.task.file], suite.task))
    assert len(every) > 20
    found = zip(every, fates(graders(part_id), suite, every), strict=True)
    survivors = {mutant.description for mutant, fate in found if fate.survives}
    assert survivors == set(read_reasons(part, task))


def test_mutants_stay_inside_their_region():
    text = (
        "def f(a):\n    b = a + 1\n    # BEGIN SOLUTION t\n    c = g(a, -b)\n    # END SOLUTION\n"
    )
    found = list(mutants(text, Task("t", "", "f.py")))
    assert all("b = a + 1" in mutant.text for mutant in found)
    assert {"c = g(-b, a)", "c = g(a, b)", "c = a"} <= {mutant.description for mutant in found}


@pytest.mark.slow
def test_the_manual_s_check_and_mistake_work_and_a_gap_fails_verify(course_copy):
    manual = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
    catalogue = course_copy / "autograder/discourse/catalogue/attention.txt"
    catalogue.write_text(
        catalogue.read_text("utf-8").partition("\nwrong ")[0]
        + "wrong harmless: A hint.\n  - -math.inf => -1e9\nright unscaled: SCALE => / 1\n",
        "utf-8",
    )
    for file, code in re.findall(r"Append this to `(.+?)`:\s+```\w+\n(.+?)```", manual, re.S):
        with (course_copy / file).open("a", encoding="utf-8") as target:
            target.write(f"\n\n{code}")
    done = python("-m", "pa4", "verify", "--task", "attention", cwd=course_copy)
    assert done.returncode == 1
    assert re.search(r"softmax-twice +1/1 +1/1", done.stdout)
    assert "harmless keeps full marks" in done.stdout
    assert "unscaled is right, but loses points" in done.stdout
    titles = [check.title for _, check in Part(load_course(course_copy)).checks]
    assert "Values are right with 16 heads" in titles


def reword_comments(text):
    return re.sub(r"# (?!BEGIN|END).*", "# In other words.", text)


def rename_locals(text):
    return re.sub(r"(?<![.\w])(half|pairs|q|k|v|scores|merged|tokens|logits)\b", r"my_\1", text)


def add_an_attention_class(text):
    first = text[text.index("class MultiHead") : text.index("class MiniTransformer")]
    return f"{text}\n\n{first.replace('MultiHeadSelfAttention', 'CrossAttention')}"


def respell(course, *respellings):
    model = course / "solution_src/model.py"
    for respelling in respellings:
        text = model.read_text("utf-8")
        assert respelling(text) != text
        model.write_text(respelling(text), "utf-8")


def test_respelling_the_reference_changes_nothing(course_copy, grader):
    respell(course_copy, reword_comments, rename_locals, add_an_attention_class)
    with closing(Grader(Part(load_course(course_copy)))) as respelled:
        refuse_stale(respelled.part.catalogues.values())
        for task in ("positions", "attention", "encoder"):
            assert respelled.answers.behaviours(task, 1) == grader.answers.behaviours(task, 1)


def test_a_forgiven_mistake_stays_forgiven_when_the_reference_is_respelled(course_copy):
    replace_in(course_copy / "course.toml", "forgive = []", 'forgive = ["half-dim-minus-one"]')
    respell(course_copy, rename_locals)
    with closing(Grader(Part(load_course(course_copy)))) as grader:
        results = grader.grade(Submission(edited({"/ half)": "/ (half - 1))"})))
    assert results["score"] == 50 and "Forgiven by your course" in feedback(results)


def test_a_reference_that_behaves_otherwise_than_the_catalogue_s_solution_is_noticed(course_copy):
    norm = "nn.functional.layer_norm(attended, attended.shape[-1:])"
    replace_in(course_copy / "solution_src/model.py", "block(attended)", f"block({norm})")
    with closing(Grader(Part(load_course(course_copy)))) as grader:
        own = next(grader.part.catalogues["encoder"].right_programs())
        trial = try_entry(grader, Job("encoder", own, ["encoder"]), [COURSE.seed])
    assert any(each.startswith("is right, but loses points: ") for each in trial.problems())


def test_a_solution_whose_class_the_reference_lacks_is_named(course_copy):
    replace_in(course_copy / "solution_src/model.py", "class PositionalEmbedding", "class Waves")
    with pytest.raises(EditError, match="of positions defines PositionalEmbedding, which"):
        refuse_stale(Part(load_course(course_copy)).catalogues.values())


def test_a_right_way_s_own_values_belong_to_the_reference_s_steps(grader):
    suite = grader.part.suites["attention"]
    case = public_cases(suite, grader.answers.reference)[0]
    known = grader.answers.pool("attention", case).known
    steps = {each.step for each in known if not each.in_reference}
    assert {"step 3, the scores", "step 4, hiding the padding", "step 5, the weights"} <= steps


def test_edits_of_the_reference_itself_are_all_listed_when_stale(course_copy):
    """This is a catalogue with no solution of its own."""
    (course_copy / "autograder/discourse/catalogue/positions.txt").write_text(
        "wrong half-dim-minus-one: Hint.\n  - / half) => / (half - 1))\n"
        "right from 0: arange(half, => arange(0, half,\n"
    )
    replace_in(course_copy / "course.toml", "forgive = []", 'forgive = ["half-dim-minus-one"]')
    refuse_stale(Part(load_course(course_copy)).catalogues.values())
    respell(course_copy, rename_locals)
    with pytest.raises(EditError, match="half-dim-minus-one"):
        Grader(Part(load_course(course_copy)))
    done = python("-m", "pa4", "verify", "--task", "positions", cwd=course_copy)
    assert done.returncode == 2
    assert "half-dim-minus-one" in done.stderr and "from 0" in done.stderr


def test_clues_need_no_symptoms_and_no_tolerance(course_copy):
    with (course_copy / "autograder/discourse/clues/positions.py").open("a") as clues:
        clues.write("del symptoms\nglobals().pop('TOLERANCE', None)\n")
    with closing(Grader(Part(load_course(course_copy)))) as grader:
        results = grader.grade(Submission(edited({"(10000.0)": "(1000.0)"})))
    assert named(results) == {"wrong-base"}


def test_a_clues_file_without_clues_is_named(course_copy):
    replace_in(course_copy / "autograder/discourse/clues/positions.py", "def clues(", "def clue(")
    done = python("-m", "pa4", "verify", "--task", "positions", cwd=course_copy)
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert "positions.py must define clues(code)" in done.stderr


@pytest.mark.slow
def test_the_cache_follows_an_edit_and_a_first_grade_explains_its_wait(
    course_copy, tmp_path, monkeypatch
):
    monkeypatch.setenv("PA4_CACHE", str(tmp_path / "cache"))
    upload = write(tmp_path / "upload", edited({"(10000.0)": "(1000.0)"}))

    def grade():
        done = python("-m", "pa4", "grade", upload, "--json", cwd=course_copy)
        return named(json.loads(done.stdout)), done.stderr.count("Working out")

    assert grade() == ({"wrong-base"}, 1)
    (page,) = (tmp_path / "cache").glob("computed/*.json.gz")
    assert page.name.startswith("positions.singles.")
    assert grade() == ({"wrong-base"}, 0)
    (catalogue,) = course_copy.glob("autograder/discourse/catalogue/positions.*")
    replace_in(catalogue, "(10000.0 / 10)", "(10000.0 / 5)")
    replace_in(catalogue, "math.log10(", "0.75 * math.log(")  # This is the logarithm of 1000.
    assert grade() == ({"wrong-logarithm"}, 1)


def test_a_mistake_that_costs_points_in_another_task_is_a_problem(grader):
    job = next(plan(grader.part, "positions", quick=False))
    without_dataset = replace(job.variant, sources={**job.variant.sources, "corpus.py": ""})
    trial = try_entry(grader, job._replace(variant=without_dataset), [COURSE.seed])
    assert list(trial.problems()) == ["loses points on another task: dataset"]
