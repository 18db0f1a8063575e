"""A term's variant reaches everything, and last term's answers are told apart from this term's."""

import json
import shutil
from contextlib import closing
from dataclasses import replace

import pytest
from support import ROOT, python, replace_in, scores, write

from pa4.commands.cli import main
from pa4.errors import UserError
from pa4.grading.grader import Grader
from pa4.intake import Submission, read_submission
from pa4.release import handouts, home_checks, notebooks, student_files
from pa4.release.texts import variant_note
from pa4.spec.part import Part
from pa4.spec.settings import load_course

NAMES = ("positions-base", "scores-scale", "item-layout", "span-cap")
VALUES = [
    (5000, 2, "connective arg1 arg2", 20),
    (50000, 0.5, "arg2 connective arg1", 10),
    (300, 4, "Arg2, Arg1, Connective", 37),
]
VARIANTS = [dict(zip(NAMES, values, strict=True)) for values in VALUES]
COURSE = replace(load_course(ROOT), variant=VARIANTS[0])


def set_variant(root, variant):
    lines = "".join(f"{name} = {json.dumps(value)}\n" for name, value in variant.items())
    with (root / "course.toml").open("a", encoding="utf-8") as file:
        file.write(f"\n[variant]\n{lines}")


@pytest.fixture(scope="module")
def this_term(tmp_path_factory):
    """It has no catalogue, whose mistakes would take half a minute to run."""
    root = tmp_path_factory.mktemp("this-term")
    for folder in ("autograder", "solution_src"):
        shutil.copytree(ROOT / folder, root / folder, ignore=shutil.ignore_patterns("catalogue"))
    with closing(Grader(Part(replace(COURSE, root=root)))) as grader:
        yield grader


@pytest.mark.xdist_group("variant")
def test_last_term_s_answers_lose_points_and_are_shown_their_line_and_flagged(this_term):
    results = this_term.grade(read_submission(ROOT / "examples/all-right", this_term.part))
    assert scores(results)["encoder"] == 10
    flags, notes = (results["extra_data"][key] for key in ("review", "notes"))
    for task, code in {
        "dataset": "SEP",
        "positions": "10000",
        "attention": "self.head_dim",
    }.items():
        assert scores(results)[task] < COURSE.points["discourse"][task]
        assert any(flag.startswith(f"{task}: right for another variant") for flag in flags)
        (note,) = (each for each in notes if each.startswith(f"Task {task} would be right"))
        assert code in note.partition("This line differs:")[2]


@pytest.mark.xdist_group("variant")
def test_this_term_s_answers_score_in_full_and_a_plain_mistake_is_not_flagged(this_term):
    right = this_term.part.reference
    results = this_term.grade(Submission(right))
    assert (results["score"], results["extra_data"]["review"]) == (50, [])
    wrong = right["model.py"].replace("[sines, cosines]", "[cosines, sines]")
    results = this_term.grade(Submission({**right, "model.py": wrong}))
    assert scores(results)["positions"] < 10
    assert results["extra_data"]["review"] == []


def test_a_course_with_no_variant_flags_nobody(grade):
    swapped = replace(COURSE, variant={"item-layout": "connective arg1 arg2"})
    results = grade(Part(swapped).reference)
    assert results["score"] < 50 and results["extra_data"]["review"] == []


def test_every_text_follows_the_variant(monkeypatch):
    part = Part(COURSE)
    monkeypatch.setattr(handouts, "can_make_pdfs", lambda: False)
    starter = student_files.starter(Part(COURSE).all_parts)
    hints = (mistake.hint for each in part.catalogues.values() for mistake in each.mistakes)
    texts = {
        "starter": (starter["corpus.py"] + starter["model.py"]).decode(),
        "handout": handouts.sources(part)["handout-discourse.md"].decode(),
        "notebook": json.dumps(
            json.loads(notebooks.sources(part)["tasks.ipynb"]), ensure_ascii=False
        ),
        "checks and hints": " ".join([*hints, *(check.title for _, check in part.checks)]),
    }
    # Only the note on the measured figures speaks of the default.
    before, note, after = texts["handout"].partition(variant_note(COURSE, part.id))
    assert "`10000`, and not `5000`" in note
    texts["handout"] = before + after.replace(note, "")
    for name, text in texts.items():
        assert "5000" in text and "[SOS] Connective [SEP] Arg1 [SEP] Arg2 [EOS]" in text, name
        assert "√(2·head_dim)" in text or r"\sqrt{2d}" in text, name
        for old in ("10000", "√head_dim", "[SOS] Arg1", r"\text{[SOS]}\\ \\text{Arg1}"):
            assert old not in text, name
    assert "0.0141" in texts["handout"].partition("p = 1")[2]  # sin(5000^-0.5), worked out
    assert b"max_span: int = 20" in starter["squad/spans.py"]


@pytest.mark.parametrize(
    ("variant", "said"),
    [
        ({"positions-base": 1}, "positions-base must be a whole number from 100"),
        ({"scores-scale": "two"}, "scores-scale must be a number"),
        ({"item-layout": "arg1 arg2"}, "in any order"),
        ({"base": 5000}, "base is not a setting. Here they are: gain-offset, .*positions-base"),
    ],
)
def test_a_bad_setting_is_refused_with_its_line(course_copy, variant, said):
    set_variant(course_copy, variant)
    with pytest.raises(UserError, match=rf"course.toml, line \d+: variant\..*{said}"):
        len(Part(load_course(course_copy)).suites)


def test_a_setting_that_would_change_the_docstring_alone_is_refused(course_copy):
    set_variant(course_copy, {"positions-base": 5000})
    replace_in(course_copy / "solution_src/model.py", "10000.0", "1e4")
    with pytest.raises(UserError, match="positions-base changes no code"):
        len(Part(load_course(course_copy)).suites)


@pytest.mark.slow
@pytest.mark.xdist_group("variant")
def test_the_checks_at_home_follow_the_variant(this_term, tmp_path):
    checks = home_checks.shared_files() | home_checks.part_files(this_term)
    write(tmp_path, {**checks, **this_term.part.reference})
    assert python("-m", "pytest", "-p", "no:pa4", cwd=tmp_path).returncode == 0
    write(tmp_path, Part(load_course(ROOT)).reference)
    assert python("-m", "pytest", "-p", "no:pa4", cwd=tmp_path).returncode == 1


@pytest.mark.slow
@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_the_suites_hold_and_the_reference_trains(course_copy, monkeypatch, variant):
    set_variant(course_copy, variant)
    monkeypatch.chdir(course_copy)
    # These are the tasks whose code or checks a variant changes. test_proof.py verifies the rest.
    for scope in ("--part=discourse", "--task=span", "--task=block"):
        assert main(["verify", "--quick", scope]) == 0

    folder = write(course_copy / "solution", student_files.solution(load_course(course_copy)))
    shutil.copytree(ROOT / "data/sample", folder / "data/sample")
    done = python("run.py", "--epochs=8", "--batch-size=32", "--lr=1e-3", "--out=run", cwd=folder)
    assert done.returncode == 0, done.stderr
    curves = json.loads((folder / "run/record.json").read_bytes())["curves"]
    assert curves[-1]["train_loss"] < 0.9 * curves[0]["train_loss"]
    done = python("-m", "squad.run", "train", "--epochs", "1", "--out", "reader", cwd=folder)
    settings = json.loads((folder / "reader/record.json").read_bytes())["settings"]
    assert settings["max_span"] == variant["span-cap"]
