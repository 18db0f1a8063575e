"""What was written against the first release goes on working, from the table in pa4/moved.py."""

import gzip
import inspect
import json
from functools import reduce
from importlib import import_module

import pytest
from support import ROOT, inside, python, solved, write

from pa4.kit.judge.recorded import FILE, RecordedAnswers
from pa4.kit.runtime.values import dumps
from pa4.release import home_checks, recording

# The kit is imported as students import it, where there is no pa4.
AT_HOME = """
import importlib, sys
sys.modules["pa4"] = None
from checks.kit.in_notebook import check, run, save, show
for module in sys.argv[1:]:
    importlib.import_module(module)
"""


def released():
    """Give the lines below each module of the list: a name, and any parameters that it had."""
    modules = {}
    for line in (ROOT / "tests/first_release_api.txt").read_text("utf-8").splitlines():
        if line.startswith("pa4"):
            modules[line] = names = []
        elif line.startswith(" "):
            names.append(line.strip())
    return modules


def takes_old_calls(function, parameters):
    """Whether each argument still lands where it did, by place or by name, and none is new."""
    old = inspect.signature(eval(f"lambda {parameters}: None")).parameters.values()
    new = inspect.signature(function)
    placed = [each for each in old if each.kind <= each.POSITIONAL_OR_KEYWORD]
    named = [each for each in old if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]
    unnamed = [each for each in placed if each not in named]
    try:
        new.bind(*unnamed, **{each.name: None for each in named})
        new.bind(
            *(each for each in unnamed if each.default is each.empty),
            **{each.name: None for each in named if each.default is each.empty},
        )
    except TypeError:
        return False
    now = [each.name for each in new.parameters.values() if each.kind <= each.POSITIONAL_OR_KEYWORD]
    return now[: len(placed)] == [each.name for each in placed]


@pytest.mark.parametrize(("path", "names"), released().items(), ids=list(released()))
def test_every_released_name_is_in_its_old_place(path, names):
    module, broken = import_module(path), []
    for line in names:
        name, has_signature, parameters = line.partition("(")
        try:
            value = reduce(getattr, name.split("."), module)
        except AttributeError:
            broken.append(f"{name} is gone")
            continue
        if has_signature and not takes_old_calls(value, parameters[:-1]):
            broken.append(f"{line} is now {inspect.signature(value)}")
    assert not broken


@pytest.mark.parametrize("changed", ["b, a", "a, c=1", "a, b", "a, b=1, *, c", "a, c=1, b=1"])
def test_a_changed_signature_is_noticed(changed):
    assert takes_old_calls(lambda a, b=1, c=2: None, "a, b=...")
    assert not takes_old_calls(eval(f"lambda {changed}: None"), "a, b=...")


def test_recorded_answers_still_describe_their_part(part, tmp_path):
    content = dumps({**recording.describe(part), "forgiven": {}})
    answers = RecordedAnswers(write(tmp_path, {FILE: gzip.compress(content)}))
    assert (answers.starter, list(answers.tasks)) == (part.starter, list(part.suites))


def test_the_old_kit_is_in_the_students_release(tmp_path):
    kit = [path.replace("pa4", "checks") for path in released() if path.startswith("pa4.kit")]
    done = python("-c", AT_HOME, *kit, cwd=write(tmp_path, home_checks.shared_files()))
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
def test_the_old_gradescope_script_still_grades(course_copy, tmp_path):
    course_copy.rename(tmp_path / "source")
    write(tmp_path, inside("submission", solved("dataset")))
    done = python("-m", "pa4.gradescope", tmp_path, "discourse")
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "results/results.json").read_bytes())["score"] == 15
