"""Catalogues that are written as text."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write

from pa4.copies.migrations.catalogue_text import as_catalogue_text
from pa4.errors import UserError
from pa4.kit import Task
from pa4.spec import hints
from pa4.spec.catalogue import load_catalogue, refuse_stale
from pa4.spec.catalogue_file import Entries, read_entries
from pa4.spec.entries import Mistake, RightWay

REFERENCE = {"f.py": "import math\n\n\ndef f(x):\n    return 2 * x + 1\n\n\ng = f\n"}
SOLUTION = "# A comment.\nsolution:\n    def f(a):\n        b = a * 2\n        return b + 1\n\n"


def load(tmp_path, text, **others):
    folder = write(tmp_path / "part", {"catalogue/t.txt": text, **others})
    return load_catalogue(folder, Task("t", "", "f.py"), REFERENCE)


def value(program):
    exec(program.sources["f.py"], names := {})
    return names["g"](10)


def test_each_kind_of_entry_gives_its_programs(tmp_path):
    catalogue = load(
        tmp_path,
        SOLUTION + "TWICE = a * 2\n"
        "wrong factor: One line,\n    and another.\n"
        "  - TWICE => a * 3 OR $ * 2 AND b + 1 => $ OR b\n"
        "wrong detached:\n  - TWICE => $\n    if b:\n        b = 0\n    AND + 1 => + 5\n"
        "right sums: TWICE => a + a OR sum([a, a])\n",
    )
    assert [value(each) for each in catalogue.combinations(1)] == [31, 30, 41, 40, 5]
    right = {each.name: value(each) for each in catalogue.right_programs()}
    assert right == {"the catalogue's own solution": 21, "sums (1)": 21, "sums (2)": 21}
    assert catalogue.mistakes[0].hint == "One line, and another."
    assert catalogue.mistakes[1].hint.split() == hints.DETACHED.split()


def test_every_mistake_is_also_made_in_a_layout(tmp_path):
    catalogue = load(tmp_path, SOLUTION + "wrong m: Hint.\n  - * 2 => * 3\nlayout l: + 1 => - 1\n")
    assert [value(each) for each in catalogue.combinations(1)] == [31, 29]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("mistake m: Hint.", 7, "expected `wrong ID: hint`"),
        ("solution:\n    pass", 7, "the one `solution:`"),
        ("wrong m:\n  - + 1 => + 2", 7, "m needs a hint"),
        ("wrong m: Hint.\n  + 1 => + 2", 7, "m needs a form"),
        ("wrong m: Hint.\n  - + 1 => + 2\n  - + 1 -> + 3", 9, "expected `OLD => NEW`"),
        ("wrong m: Hint.\n  - + 1 => + 2\n  * 2 => * 3", 8, "AND between edits"),
        ("right r: + 1 => + 2 AND + 1 => + 3", 7, "`+ 1` is replaced twice"),
        ("wrong m: Hint.\n  - + 1 => + 2\nwrong m: Hint.", 9, "m is listed twice"),
        ("wrong m: Hint.\n  - + 1 => + 2\n  - + 7 => + 2", 9, "in the solution 0 times"),
    ],
)
def test_an_error_names_the_file_and_the_line(tmp_path, text, line, cause):
    with pytest.raises(UserError) as raised:
        refuse_stale([load(tmp_path, SOLUTION + text)])
    assert f"t.txt, line {line}: " in str(raised.value) and cause in str(raised.value)


def test_a_solution_that_is_not_python_is_shown_its_line(tmp_path):
    with pytest.raises(UserError, match="is not Python: line 5"):
        refuse_stale([load(tmp_path, SOLUTION.replace("b + 1", "b +"))])


def test_a_file_that_is_not_utf_8_is_named(tmp_path):
    with pytest.raises(UserError, match=r"t\.txt is not UTF-8"):
        load(tmp_path, SOLUTION.encode("utf-16"))


def test_a_catalogue_in_python_is_not_ignored(tmp_path):
    with pytest.raises(UserError, match="`pa4 upgrade` rewrites it"):
        load(tmp_path, SOLUTION, **{"catalogue/t.py": ""})


PIECES = ["x", "\n", " ", "    ", "`", "\\", "n", "$", " => ", " AND ", " OR ", "#", "- ", "none"]
CODE = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
EDITS = st.dictionaries(CODE.filter(str.strip), CODE, min_size=1, max_size=2)


@given(st.lists(EDITS, max_size=3), EDITS)
def test_any_entry_of_a_python_catalogue_can_be_written_as_text(forms, edit):
    entries = Entries([Mistake("slip", "A hint.", *forms)], [RightWay("way", edit)], "")
    (mistake,), (way,), _ = read_entries(as_catalogue_text(entries, "t"), Path("t.txt"), {})
    assert (list(mistake.ways), way.edit) == (forms, edit)
