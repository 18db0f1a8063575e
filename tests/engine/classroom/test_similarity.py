"""`pa4 similarity`, on folders of grades that are written here without grading."""

import csv
from functools import cache

import pytest
from support import POINTS, ROOT, edited, solved, write
from terms import result_of, store

from pa4.classroom.person import Entry, Person
from pa4.classroom.similarity.shapes import Reader
from pa4.commands.cli import main
from pa4.spec.part import Part
from pa4.spec.settings import load_course

OWN = """
def scores(self, query, keys):
    left = query.unflatten(-1, (self.heads, -1)).movedim(2, 1)
    right = keys.unflatten(-1, (self.heads, -1)).movedim(2, 3)
    self.last = torch.einsum("bhqd,bhkd->bhqk", left, right) / left.size(-1) ** 0.5
    return self.last - self.last.amax(-1, keepdim=True)
"""
DISGUISED = '''
def energy(self, q, k):
    """All my own."""
    b = k.unflatten(-1, (self.heads, -1)).movedim(2, 3)  # the keys
    a = (q.unflatten(-1, (self.heads, -1))
          .movedim(2, 1))
    # <from work.ipynb, cell 3, line 1>
    self.e = torch.einsum('bhqd,bhkd->bhqk', a, b) / a.size(-1)**0.5
    return self.e - self.e.amax(-1, keepdim=True)
'''
RIGHT, STARTER = solved(*POINTS), solved()
CROWD = {f"s{number}": RIGHT for number in range(8)}


def adding(code, to=RIGHT):
    return {**to, "model.py": to["model.py"] + code}


@cache
def part_called(name):
    return Part(load_course(ROOT), name)


def graded(folder, uploads, entries=None, tasks=None, part="discourse"):
    entries = entries or [Entry(key, (Person(key),)) for key in uploads]
    results = {key: result_of(**task) for key, task in (tasks or {}).items()}
    return store(folder, part_called(part), entries, uploads, results)


def ranked(folder, *options):
    assert main(["similarity", *map(str, (folder, *options))]) == 0
    with (folder / "similarity/pairs.csv").open(encoding="utf-8-sig", newline="") as file:
        return {(row["first_upload"], row["second_upload"]): row for row in csv.DictReader(file)}


@pytest.fixture(autouse=True)
def in_the_course(monkeypatch):
    monkeypatch.chdir(ROOT)


def test_names_order_comments_and_layout_change_no_shape_but_an_axis_does():
    reader = Reader(STARTER, {})
    own, disguised, other = (
        set(reader.shapes(adding(code, STARTER)))
        for code in (OWN, DISGUISED, OWN.replace("(2, 3)", "(2, 1)"))
    )
    assert own == disguised != other


def test_a_given_file_that_few_import_makes_no_pair(tmp_path, part):
    given = {**RIGHT, "toolbox/speed.py": part.starter_of("toolbox/speed.py")}
    pairs = ranked(graded(tmp_path, {**CROWD, "ann": given, "bo": given}), "--top", 100)
    assert pairs["ann", "bo"]["score"] == pairs["s0", "s1"]["score"]


def test_a_disguised_copy_ranks_far_above_identical_common_answers(tmp_path):
    pairs = ranked(
        graded(tmp_path, {**CROWD, "ann": adding(OWN), "bo": adding(DISGUISED)}), "--top", 2
    )
    first, second = pairs
    assert first == ("ann", "bo")
    assert float(pairs[first]["score"]) > 3 * float(pairs[second]["score"])


def test_the_starter_and_data_are_not_shared_code_even_in_broken_files(tmp_path):
    broken, with_data = adding("\ndef (", STARTER), {**STARTER, "notes.txt": OWN}
    assert not ranked(graded(tmp_path, {"a": broken, "b": broken, "c": with_data, "d": with_data}))
    assert "No two uploads" in (tmp_path / "similarity/index.html").read_text()


@pytest.mark.parametrize(
    "damage",
    ["def (", "\0", "x = " + "1 + " * 900 + "1", "x = '\ud800'"],
    ids=["syntax", "null", "deep", "surrogate"],
)
def test_code_that_cannot_run_does_not_hide_a_copy(tmp_path, damage):
    uploads = {**CROWD, "ann": adding(OWN), "bo": adding(DISGUISED + damage)}
    assert list(ranked(graded(tmp_path, uploads), "--top", 1)) == [("ann", "bo")]


def test_a_rare_mistake_in_common_counts_for_more_than_a_frequent_one(tmp_path):
    tasks = {key: {"mistakes": ["rare" if key in ("s6", "s7") else "frequent"]} for key in CROWD}
    pairs = ranked(graded(tmp_path, CROWD, tasks=tasks), "--top", 2)
    assert next(iter(pairs)) == ("s6", "s7")
    assert pairs["s6", "s7"]["mistakes_in_common"] == "attention: rare (2 uploads)"
    assert float(pairs["s6", "s7"]["score"]) > 2 * float(pairs["s0", "s1"]["score"])


def test_the_same_faulty_line_counts_whatever_its_names(tmp_path):
    lines = {"s3": "  w = w.softmax(1)", "s4": "w = w.softmax(0)", "s5": "p = e.softmax(1)  # ok"}
    tasks = {key: {"functions": [{"line": 7, "code": [[7, line]]}]} for key, line in lines.items()}
    pairs = ranked(graded(tmp_path, CROWD, tasks=tasks), "--top", 3)
    assert [pair for pair, row in pairs.items() if row["mistakes_in_common"]] == [("s3", "s5")]


def test_nobody_is_paired_with_themselves(tmp_path):
    ann, bo = Person("Ann", email="ann@x.edu"), Person("Bo", sid="2")
    entries = [
        Entry("team", (ann, bo)),
        Entry("again", (Person("Ann B", email="ANN@x.edu"),)),
        Entry("namesake", (Person("Ann", sid="3"),)),
    ]
    folder = graded(tmp_path, dict.fromkeys(("team", "again", "namesake"), RIGHT), entries)
    assert set(ranked(folder)) == {("team", "namesake"), ("again", "namesake")}


def test_earlier_terms_are_held_against_this_one_and_not_each_other(tmp_path):
    now = graded(tmp_path / "now", {"s0": RIGHT, "ann": adding(DISGUISED)})
    grades = graded(tmp_path / "grades", {"old": adding(OWN)})
    raw = write(tmp_path / "raw/old", adding(OWN)).parent
    rows = ranked(now, "--earlier", grades, raw, "--top", 1)
    assert rows["ann", "old"]["second_term"] == str(grades)
    assert ranked(now, "--earlier", raw, "--top", 1)["ann", "old"]["second_term"] == str(raw)
    assert ("old", "old") not in ranked(now, "--earlier", grades, "--earlier", raw, "--top", 99)
    assert {path.name for path in (now / "similarity/code/earlier").iterdir()} == {"old", "old-2"}


def test_the_code_is_exported_afresh_and_nothing_else_changes(tmp_path):
    ranked(graded(tmp_path, {"gone": RIGHT}))
    graded(tmp_path, {"-b $(x)": {**RIGHT, "../up.py": OWN}}, tasks={"-b $(x)": {}})
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.json")}
    ranked(tmp_path)
    code = tmp_path / "similarity/code"
    assert {path.relative_to(code).as_posix(): path.read_text() for path in code.rglob("*.py")} == {
        **{f"base/{file}": text for file, text in STARTER.items()},
        **{f"current/_b___x_/{file}": text for file, text in RIGHT.items()},
        "current/_b___x_/___up.py": OWN,
    }
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*.json")}


def test_the_page_marks_rare_lines_and_keeps_text_as_text(tmp_path):
    sources = edited({"q = self.queries(query)": "q = self.queries(query + 0)  # </pre><script>"})
    uploads = {**CROWD, "a": sources, "b": sources}
    entries = [Entry(key, (Person(f"=<img src={key}>"),)) for key in uploads]
    pairs = ranked(graded(tmp_path, uploads, entries), "--top", 1)
    page = (tmp_path / "similarity/index.html").read_text()
    assert pairs["a", "b"]["first"] == "'=<img src=a>"
    assert "<script" not in page and "<img" not in page and "def load_relations" not in page
    marked = [line for line in page.split("<span") if 'rare" title="In 2 uploads"' in line]
    assert sum("query + 0)  # &lt;/pre&gt;" in line for line in marked) == 2


def test_refusals_say_what_to_do(tmp_path, capsys):
    now = graded(tmp_path / "now", {"ann": RIGHT})
    old = graded(tmp_path / "old", {}, [Entry("ann", (Person("ann"),))])
    squad = graded(tmp_path / "squad", {"ann": RIGHT}, part="squad")
    for arguments, reason in [
        ([tmp_path], "holds no grades"),
        ([old], "grade it again"),
        ([now, "--earlier", old], "grade it again"),
        ([now, "--earlier", squad], "part squad"),
        ([now, "--earlier", now], "another term"),
        ([now, "--earlier", tmp_path / "nowhere"], "no folder or zip"),
        ([now, "--top", 0], "at least 1"),
    ]:
        assert main(["similarity", *map(str, arguments)]) == 2
        assert reason in capsys.readouterr().err


def test_an_upload_with_no_code_is_named(tmp_path, capsys):
    assert not ranked(graded(tmp_path, {"ann": RIGHT, "bo": {}}))
    assert "No code to compare in 1: bo" in capsys.readouterr().out


def test_one_copied_task_ranks_first_among_other_work_and_is_named(tmp_path):
    def with_helper(code, name, padding):
        """The attention calls a helper of its own, and corpus.py has much else that is unique."""
        sources = adding(
            code, edited({"q = self.queries(query)": f"q = {name}(self, query, keys)"})
        )
        unique = "".join(f"\ndef f{n}(x):\n    return x[{n}].g({n})\n" for n in padding)
        return {**sources, "corpus.py": sources["corpus.py"] + unique}

    uploads = {
        **CROWD,
        "ann": with_helper(OWN, "scores", range(40)),
        "bo": with_helper(DISGUISED, "energy", range(40, 80)),
    }
    pairs = ranked(graded(tmp_path, uploads), "--top", 1)
    row = pairs["ann", "bo"]
    assert row["matching_tasks"] == "attention" and row["score"] == row["task attention"]
    assert float(row["score"]) > 3 * float(row["whole"]) and float(row["task dataset"]) < 5
