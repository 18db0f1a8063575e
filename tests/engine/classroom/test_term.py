"""A term's gradebook, through its commands. A stand-in for the grader keeps these quick."""

import json
import shutil
import zipfile
from datetime import timezone
from pathlib import Path

import pytest
from support import ROOT, inside, solved, write
from terms import DUE, RIGHT, RUBRIC, QuickGrader, work

from pa4.classroom.ledger.statuses import status_of
from pa4.classroom.person import Person
from pa4.classroom.totals.identity import keys_of, number_people
from pa4.errors import UserError
from pa4.intake import Submission
from pa4.spec.times import read_time, require_time


@pytest.fixture
def marked(term):
    """ann has 50 and bo 40, and each has 45 for the report."""
    term.hand_in("class", "ann")
    term.hand_in("class", "bo", "encoder")
    write(term.folder, {"roster.csv": "name,sid\nann,1\nbo,2\ncy,3\n"})
    term.grade("class", "--roster", term.folder / "roster.csv")
    term.pa4("sheet", term.out)
    for who in ("ann", "bo"):
        term.mark(who, **RUBRIC)
    return term


def export(term, times, groups=()):
    """Write a Gradescope export, in which each student hands in right work at a time."""
    records = ""
    for number, (who, time) in enumerate(times.items()):
        term.hand_in("export", f"submission_{number}")
        people = "".join(
            f"  - :name: {n}\n    :sid: id-{n}\n" for n in (who, *dict(groups).get(who, ()))
        )
        records += f"submission_{number}:\n  :submitters:\n{people}  :created_at: {time}\n"
    write(term.folder, {"export/submission_metadata.yml": records})
    return term.grade("export", status=None)


def test_an_emailed_upload_is_added_and_nothing_stored_is_lost(marked):
    marked.hand_in("mail", "cy", "dataset")
    marked.grade("mail")
    assert marked.totals() == {"ann": "95", "bo": "85", "cy": "unmarked: " + ", ".join(RUBRIC)}
    marked.grade("mail", "--forget", "bo")
    assert marked.rows("grades.csv")["bo"]["status"] == "no submission"
    assert json.loads((marked.out / "history/bo/0001.json").read_bytes())["score"] == 40
    assert not (marked.out / "results/bo.json").exists()


@pytest.mark.parametrize("flags", [(), ("--student", "2")])
def test_a_later_upload_counts_even_when_the_old_export_is_graded_again(marked, flags):
    marked.hand_in("mail", "bo")
    marked.grade("mail/bo" if flags else "mail", *flags)
    marked.grade("class")
    assert marked.totals()["bo"] == "95"


def test_a_change_of_the_course_makes_grades_stale_and_a_regrade_says_what_changed(marked):
    marked.edit('name = "Natural', 'name = "Applied Natural')
    assert marked.totals()["ann"] == "95"
    marked.edit("encoder = 10", "encoder = 5")
    assert "ann: the course has changed" in marked.pa4("merge", marked.out, status=2)
    marked.hand_in("mail", "cy")
    said = marked.grade("mail")  # The stored uploads are graded again too.
    assert "ann, from 50 to 45, total from 95 to 90 (the course changed: encoder 10 to 5)" in said
    assert "bo," not in said
    assert marked.rows("changes.csv")["ann"]["change"] == "-5"
    assert marked.totals()["ann"] == "90"


def test_an_interrupted_regrade_is_refused_by_name(marked):
    marked.hand_in("class", "ann", "dataset")
    marked.hand_in("class", "bo", "attention")
    QuickGrader.grades_left = 1
    marked.grade(status=130)
    said = marked.pa4("merge", marked.out, status=2)
    assert "bo: its grading was interrupted" in said and "ann:" not in said


def test_an_unread_upload_has_a_blank_total(marked):
    write(marked.folder, {"mail/cy.rar": b"Rar!\x1a\x07"})
    marked.grade("mail")
    marked.mark("cy", **RUBRIC)
    assert marked.totals()["cy"] == "could not be read"
    assert [row["Student"] for row in marked.table("canvas.csv")][1:] == ["ann", "bo"]


def test_sheets_split_among_markers_combine_and_a_conflict_is_named(marked):
    marked.mark("bo", **dict.fromkeys(RUBRIC, ""))
    marked.pa4("sheet", marked.out, "--markers", "a", "b")
    shares = [list(marked.rows(name)) for name in ("marks.csv", "marks-a.csv", "marks-b.csv")]
    assert shares == [["ann"], ["bo"], ["cy"]]
    marked.mark("bo", "marks-a.csv", **RUBRIC, **{"head-count: comment": "Good plots."})
    assert marked.totals() == {"ann": "95", "bo": "85", "cy": "no submission"}
    link = marked.rows("marks-a.csv")["bo"]["report"]
    assert Path(link.removeprefix("file://")).read_text() == "%PDF bo"

    shutil.copy(marked.out / "marks.csv", marked.out / "second.csv")
    marked.mark("ann", "second.csv", **{"head-count": 3})
    flags = ("--sheet", marked.out / "marks.csv", "--sheet", marked.out / "second.csv")
    assert "'ann' has a head-count of 15 in" in marked.pa4("merge", marked.out, *flags, status=2)


def test_an_adjustment_is_held_when_the_autograded_points_change(marked):
    marked.mark("bo", adjustment=10, reason="our fault")
    assert marked.totals()["bo"] == "95"
    marked.hand_in("class", "bo")
    marked.grade()
    for _ in range(2):
        assert marked.totals()["bo"].startswith("review the adjustment: it was made at 40")
        marked.pa4("sheet", marked.out)
    marked.mark("bo", adjustment=1, adjusted_at=50)
    assert marked.totals()["bo"] == "96"


def test_an_override_and_an_excuse_need_reasons_and_no_total_is_below_zero(marked):
    marked.mark("ann", override=70)
    assert "an override needs a reason" in marked.pa4("merge", marked.out, status=2)
    marked.mark("ann", reason="appeal")
    marked.mark("bo", adjustment=-90, reason="copied")
    marked.mark("cy", excused="Yes", reason="ill")
    assert marked.totals() == {"ann": "70", "bo": "0", "cy": "excused"}


def test_someone_who_dropped_the_course_is_left_out_with_a_note(marked):
    write(marked.folder, {"roster.csv": "name,sid\nann,1\n"})
    marked.grade("class", "--roster", marked.folder / "roster.csv")
    assert marked.totals() == {"ann": "95"}
    assert "Left out bo" in marked.said and "left out 'sid:3'" in marked.said
    assert marked.rows("grades.csv")["bo"]["sid"] == "2"


def test_a_group_has_one_mark(term):
    export(term, {"ann": "2027-03-01 12:00:00 Z"}, {"ann": ["bo"]})
    term.pa4("sheet", term.out)
    term.mark("ann", **RUBRIC)
    assert term.totals() == {"ann": "95", "bo": "95"}
    term.mark("bo", **{"head-count": 0})
    assert set(term.totals().values()) == {"the group's marks differ: head-count"}


@pytest.mark.parametrize(
    "due",
    [
        "2027-03-01 23:59 America/New_York",
        "2027-03-01T23:59-0500",
        "2027-03-01 11:59 PM UTC-5",
        "2027/03/01 23:59 -05:00",
        "Monday, 1 March 2027, 11:59 PM UTC-5",
        "Mar 1, 2027 23:59 America/New_York",
    ],
)
def test_a_due_time_is_read_in_its_usual_forms(due):
    assert read_time(due) == read_time("2027-03-02T04:59:00Z") is not None


@pytest.mark.parametrize("due", ["2027-03-01 23:59", "2027-03-01 23:59 CST", "1/3/2027"])
def test_a_due_time_without_a_sure_zone_is_refused(term, due):
    term.edit(DUE, f'due = "{due}"')
    assert "not a time with its zone" in export(term, {"ann": "2027-03-05 12:00:00 Z"})


def test_a_date_that_a_spreadsheet_turned_round_is_refused_with_the_cause():
    with pytest.raises(UserError, match="either the day or the month"):
        require_time("3/2/2027 09:00", "until", timezone.utc)


def test_late_work_costs_what_the_policy_says(term):
    term.edit(DUE, 'due = "2027-03-01 23:59 America/New_York"')
    hours = {"early": "02 04:00", "grace": "02 05:10", "day": "02 06:00", "three": "04 06:00"}
    hours |= {"capped": "20 06:00", "extended": "04 06:00"}
    export(term, {who: f"2027-03-{time}:00 Z" for who, time in hours.items()})
    term.pa4("sheet", term.out)
    for who in hours:
        term.mark(who, **RUBRIC)
    assert set(term.totals().values()) == {"95"}
    assert term.rows("final.csv")["three"]["how late"] == "2 days 1 hour 1 minute late"

    for old, new in (
        ("minutes = 0", "minutes = 15"),
        ("day = 0", "day = 10"),
        ("t = 100", "t = 30"),
    ):
        term.edit(old, new)
    write(term.out, {"extensions.csv": "Student;Days;Reason\r\nid-extended;2;ill\r\n"})
    assert term.totals() == {
        **dict.fromkeys(hours, "85"),
        "early": "95",
        "grace": "95",
        "three": "65",
        "capped": "65",
    }
    term.edit("slip_days = 0", "slip_days = 2")
    assert [term.totals()[who] for who in ("day", "three", "capped")] == ["95", "85", "65"]
    write(term.out, {"extensions.csv": "student,days\nnobody,2\n"})
    assert "line 2: 'nobody'" in term.pa4("merge", term.out, status=2)


def test_an_upload_without_work_has_a_status_that_says_so(grader):
    work = {
        "not started": solved(),
        "half done": solved("dataset"),
        "does not load": {**RIGHT, "model.py": "def ("},
        "no code": {},
    }
    assert [status_of(grader.assess(Submission(each))) for each in work.values()] == list(work)


def test_a_status_does_not_depend_on_the_words_of_a_message(grader):
    def status(corpus, model):
        return status_of(grader.assess(Submission({"corpus.py": corpus, "model.py": model})))

    raising = "class PDTBDataset:\n    def __init__(*args, **kwargs): raise KeyError('import')"
    assert status(raising, model="") == "half done"
    assert status("", model="raise ValueError") == "does not load"


def test_grades_and_a_sheet_of_the_first_release_merge_to_the_same_totals(term):
    with zipfile.ZipFile(ROOT / "tests/releases/grades-0.1.0.zip") as archive:
        archive.extractall(term.out)
    shutil.copy(term.out / "course.toml", term.course_file)
    before = {who: row["total"] or row["pending"] for who, row in term.rows("final.csv").items()}
    assert term.totals() == before and before["two-slips"] == "73"
    term.pa4("sheet", term.out)
    term.hand_in("mail", "Absent")
    term.grade("mail")
    assert term.totals() == {**before, "Absent": "unmarked: " + ", ".join(RUBRIC)}
    term.edit("encoder = 10", "encoder = 5")
    assert "two-slips: the course has changed" in term.pa4("merge", term.out, status=2)


def test_a_person_s_parts_join_in_one_row(term, graders):
    write(term.folder, {"roster.csv": "name,sid\nann,007\n"})
    term.read(inside("ann", work()))
    term.give_30()
    first, term.out = term.out, term.folder / "second"
    write(term.folder, {"roster.csv": "name,sid,email\nann,7,a@x.edu\n"})
    term.read(inside("ann", graders("pretrained").part.starter), "--part", "pretrained")
    term.pa4("sheet", term.out)
    term.mark("ann", excused="yes", reason="Ill.")
    term.pa4("merge", term.out, first)
    _, row = term.table("canvas.csv")
    assert list(row.values()) == ["ann", "", "007", "a@x.edu", "", "80", "EX"]


def test_records_are_one_person_s_if_a_third_joins_them():
    people = [Person("a", email="a@x"), Person("b", "2"), Person("a", "1"), Person("a", "1", "a@x")]
    assert number_people([keys_of(each) for each in people]) == [0, 1, 0, 0]
