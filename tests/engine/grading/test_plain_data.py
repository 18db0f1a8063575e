"""Plain Python data reaches a check as it is, and what is not plain is equal to nothing."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import python, replace_in, write

from pa4.kit.probing import MOST_ITEMS, snapshot
from pa4.kit.runtime.values import Rows, dumps, loads

SCALARS = st.one_of(
    st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False), st.text(), st.binary(),
    st.sampled_from(["$tensor", "$set", "$opaque"]),
)  # fmt: skip
KEYS = st.recursive(
    SCALARS, lambda inner: st.tuples(inner, inner) | st.frozensets(inner), max_leaves=4
)
VALUES = st.recursive(
    SCALARS | st.sets(KEYS),
    lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner),
    max_leaves=12,
)
TASK = {
    "solution_src/words.py": "def words(text):\n    # BEGIN SOLUTION words\n"
    "    return RESULT\n    # END SOLUTION\n",
    "autograder/discourse/probes/words.py": "from pa4.kit.probing import snapshot\n"
    "def call(program, text):\n    return snapshot(program.find('words.py', 'words')(text))\n",
    "autograder/discourse/test_words.py": "from pa4.kit import Case, Task, check, expect\n"
    "TASK = Task('words', 'Words', 'words.py', traced=False)\n@check()\ndef test_value(code):\n"
    "    case = Case('words.call', 'a text', text='a b a')\n"
    "    expect(code.run(case) == code.reference(case), 'They differ.')\n",
}


def sent(value):
    return loads(dumps(snapshot(value)))


@given(VALUES)
def test_plain_data_arrives_as_it_is(value):
    assert sent(value) == value
    assert loads(dumps(value)) == value


def test_rows_are_written_as_any_list_is():
    rows = [{"values": np.eye(2), "shape": (2, 2), "flags": {"a"}, "norm": np.float32(0.5)}, {}]
    assert dumps({"value": Rows(rows)}) == dumps({"value": rows})


def test_kinds_of_plain_data_arrive_as_the_plain_kind():
    assert sent([Counter("aba"), ("a", np.int64(1))]) == [{"a": 2, "b": 1}, ["a", 1]]


@pytest.mark.parametrize("value", [object(), [iter(())], {1: len}, {len}, [0] * (MOST_ITEMS + 1)])
def test_what_is_not_plain_is_equal_to_nothing(value):
    assert sent(value) != sent(value)


def test_a_value_that_holds_itself_is_cut_short():
    endless = []
    endless += [endless] * 9
    assert len(dumps(snapshot(endless))) < 2 * 2**20


@pytest.fixture
def with_task(course_copy):
    def add(result):
        write(course_copy, {name: text.replace("RESULT", result) for name, text in TASK.items()})
        replace_in(
            course_copy / "course.toml",
            "dataset = 15\npositions = 10\nattention = 15\nencoder = 10",
            "words = 5",
        )
        return course_copy

    return add


@pytest.mark.parametrize("result", ["text.upper()", "set(text)", "{(w, 1): {w} for w in text}"])
def test_a_task_that_returns_plain_data_fails_wrong_code(with_task, result):
    course = with_task(result)
    wrong = {"wrong/words.py": f"def words(text):\n    text = text[1:2]\n    return {result}"}
    for upload, total in ((write(course, wrong) / "wrong", "0 / 5"), ("solution_src", "5 / 5")):
        said = python("-m", "pa4", "grade", upload, cwd=course).stdout
        assert total in said.partition("Total")[2]


def test_verify_tells_the_author_what_cannot_be_compared(with_task):
    done = python("-m", "pa4", "verify", "--task=words", cwd=with_task("[iter(text)]"))
    assert done.returncode == 2 and "iterator, which cannot be compared" in done.stderr
