import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT
from terms import result_of, store

from pa4.classroom.person import Entry, Person
from pa4.classroom.tables import read_table, write_table
from pa4.commands.cli import main
from pa4.spec.part import Part
from pa4.spec.settings import load_course

A = Person("Student A", "007", "a@example.edu")
B, C = Person("=Student B", canvas_id="12"), Person("Student C", "9")
PART = Part(load_course(ROOT))
HEADER = "student,name,no-positions,with-positions,head-count,bonus,adjustment,reason\n"
ROW = "email:a@example.edu,Student A,15,12.5,20,3,-2,two days late\n"


def graded(folder, score=46.0, people=(A, B)):
    entries = [Entry(f"s{number}", (person,)) for number, person in enumerate(people)]
    result = result_of(score, report={"head-count": "No run with positions."})
    results = {entry.key: result for entry in entries}
    return str(store(folder, PART, entries, results=results, roster=[*people, C]))


def table(path):
    return list(csv.DictReader(io.StringIO(path.read_text(encoding="utf-8-sig"))))


def merge(folder, text):
    (folder / "marks.csv").write_text(text, encoding="utf-8", newline="")
    return main(["merge", graded(folder)])


@pytest.mark.parametrize(
    "text",
    [
        HEADER + ROW,
        "\ufeffMarks\r\n\r\n" + (HEADER.upper() + ROW).replace(",", ";").replace("2.5", "2,5"),
    ],
)
def test_marks_are_added_up_and_an_unmarked_report_is_never_a_zero(tmp_path, capsys, text):
    assert merge(tmp_path, text) == 0
    final = {row["name"]: (row["total"], row["pending"]) for row in table(tmp_path / "final.csv")}
    assert final == {
        "Student A": ("94.5", ""),
        "'=Student B": ("", "unmarked: no-positions, with-positions, head-count"),
        "Student C": ("", "no submission"),
    }
    assert "Left blank: 2." in capsys.readouterr().out
    canvas = [list(row.values()) for row in table(tmp_path / "canvas.csv")]
    assert canvas[0] == ["Points Possible", "", "", "", "", "100"]
    assert ["Student A", "", "007", "a@example.edu", "", "94.5"] in canvas


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        (ROW.replace("12.5", "16"), "line 2: with-positions is 16, which is not from 0 to 15"),
        (ROW.replace("12.5", "nan"), "line 2: with-positions is 'nan', not a number"),
        (ROW.replace("two days late", ""), "line 2: an adjustment needs a reason"),
        (ROW.replace("email:a", "email:z"), "line 2: 'email:z@example.edu' is not a student"),
        (ROW.replace("Student A", "Student C"), "is 'Student A', not 'Student C'"),
        (ROW + "\n" + ROW.replace("email:a@example.edu", "sid:007"), "line 4: 'sid:007' again"),
    ],
)
def test_a_bad_row_is_named_by_its_line_and_nothing_is_written(tmp_path, capsys, rows, said):
    assert merge(tmp_path, HEADER + rows) == 2
    assert said in capsys.readouterr().err
    assert not (tmp_path / "final.csv").exists()


def test_regrading_keeps_all_that_a_person_typed(tmp_path):
    typed = HEADER.replace("\n", ",My notes\n") + ROW.replace("\n", ",good plots\n")
    (tmp_path / "marks.csv").write_text(typed + "sid:gone,Left,1,2,3\n")
    for _ in range(2):
        assert main(["sheet", graded(tmp_path, 50.0, (A, B, Person("Student D")))]) == 0
    rows = {row["student"]: row for row in table(tmp_path / "marks.csv")}
    assert list(rows) == ["canvas:12", "email:a@example.edu", "sid:9", "upload:s2", "sid:gone"]
    first = rows["email:a@example.edu"]
    kept = ("autograded", "with-positions (of 15)", "adjustment", "My notes")
    assert [first[name] for name in kept] == ["50", "12.5", "-2", "good plots"]
    assert first["head-count: records show"] == "No run with positions."
    assert rows["sid:gone"]["head-count (of 20)"] == "3"


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1).map(str.strip))
def test_text_comes_back_from_a_table_as_it_went_in(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("table") / "t.csv"
    write_table(path, ["key", "text"], [["k", text]])
    assert read_table(path, lambda names: "key" in names, "")[0].cells["text"] == text
