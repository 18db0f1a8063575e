"""Orders of commands that once gave a wrong total. Right code earns 50, and the report 30."""

import json
import os
import shutil
import sqlite3

import pytest
from support import ROOT, edited, inside, notebook_of, solved, write, zipped
from terms import (
    CANVAS_IDS,
    RIGHT,
    RUBRIC,
    QuickGrader,
    canvas,
    gradescope,
    moodle,
    work,
    worksheet,
)

from pa4.classroom.ledger import receiving, store
from pa4.commands import grade_class
from pa4.grading.grader import Grader

SLIP = work("encoder")  # It costs 10.
EARLY, LATE = "2027-03-01 11:00:00 Z", "2027-03-04 11:00:00 Z"  # on time, and three days late
WHICH, NO_TIME = "more than one upload", "it is not known when it was handed in"
SOURCES = {
    "canvas": lambda number, files: canvas("ann", 100 * number, files),
    "gradescope": lambda n, files: gradescope((n, ["ann"], f"2027-02-0{n} 11:00:00 Z", files)),
    "moodle": lambda number, files: moodle("ann", files),
    "blackboard": lambda n, files: {
        f"PA4_ann_attempt_2027-02-0{n}-11-00-00_{name}": text for name, text in files.items()
    },
}


@pytest.mark.parametrize("system", SOURCES)
def test_a_return_to_the_first_code_counts(term, system):
    for number, files in enumerate([work(), SLIP, work()], start=1):
        term.read(SOURCES[system](number, files))
        term.give_30()
        assert term.total() == ("70" if files is SLIP else "80")
    assert [(row["before"], row["after"]) for row in term.table("changes.csv")] == [
        ("50", "40"),
        ("40", "50"),
    ]


def test_a_return_to_the_first_code_counts_in_a_folder_too(term):
    for failed in ([], ["encoder"], []):
        term.hand_in("class", "ann", *failed)
        term.grade()
    term.give_30()
    assert term.total() == "80"


@pytest.mark.parametrize("order", [(0, 1), (1, 0), (0, 1, 0), (1, 0, 1)])
@pytest.mark.parametrize("system", SOURCES)
def test_the_order_in_which_exports_are_read_gives_no_other_total(term, system, order):
    exports = [term.download(SOURCES[system](n, files)) for n, files in ((1, SLIP), (2, work()))]
    for place in order:
        term.grade(exports[place], "--roster", term.roster)
    term.give_30()
    is_unknown = system == "moodle" and order[0] == 1  # It gives neither a time nor a number.
    assert term.total() == (WHICH if is_unknown else "80")


def test_an_upload_on_canvas_after_an_email_is_held_until_staff_choose(term):
    term.read(canvas("ann", 100, work("dataset")))
    term.email("ann", SLIP)
    term.read(canvas("ann", 200, work()))
    term.give_30()
    assert term.total() == WHICH
    assert term.settle("ann_1001@2") == "80"
    term.read(canvas("ann", 300, SLIP))  # The ruling did not know of this one.
    assert term.total() == "70"


def test_two_readings_that_agree_bother_nobody(term):
    term.email("ann", work("positions"), "--roster", term.roster)
    term.read(canvas("ann", 200, SLIP))
    term.give_30()
    assert term.total() == "70"


def test_an_earlier_upload_that_staff_activate_is_held_until_they_say_so(term):
    term.charge_lateness()
    term.read(gradescope((2, ["ann"], LATE, work())))
    term.give_30()
    assert term.total() == "50"
    term.read(gradescope((1, ["ann"], EARLY, work())))
    assert term.total() == WHICH
    assert term.settle("submission_1") == "80"
    term.read(gradescope((2, ["ann"], LATE, work())))  # They have activated the late one again.
    assert term.total() == WHICH
    assert term.settle("submission_1") == "80"
    term.read(gradescope((2, ["ann"], LATE, work())))  # This export says nothing new.
    assert term.total() == "80"


@pytest.mark.parametrize("system", SOURCES)
@pytest.mark.parametrize(
    ("first", "sent"), [(work(pdf=None), "report.pdf"), (SLIP, "model.py")], ids=["report", "code"]
)
def test_an_emailed_file_lies_over_the_earlier_attempt(term, system, first, sent):
    term.read(SOURCES[system](1, first))
    assert "lies over an earlier upload" in term.email("ann", {sent: work()[sent]})
    term.give_30()
    assert term.total() == "80"
    assert (term.out / "reports/ann-by-hand.pdf").read_text() == "%PDF first"
    assert [row["review"] for row in term.table("grades.csv") if row["status"] == "graded"] == [""]


def test_emailed_files_lie_over_each_other_and_over_an_export_that_is_read_later(term):
    term.email("ann", {"model.py": work()["model.py"]}, "--at", LATE, "--roster", term.roster)
    term.email("ann", {"report.pdf": "%PDF new"}, "--at", "2027-03-05 11:00 UTC")
    term.read(gradescope((1, ["ann"], EARLY, SLIP)))
    term.give_30()
    assert term.total() == "80"
    assert "ann-by-hand@2 over ann-by-hand@1 over submission_1" in term.explain()


def test_part_of_the_code_on_canvas_is_held_with_both_ways_to_read_it(term):
    term.read(canvas("ann", 100, SLIP))
    term.give_30()
    term.read(canvas("ann", 200, {"model.py": work()["model.py"]}))
    assert term.total() == "the last upload has only part of the work"
    assert term.settle("--over") == "80"


def test_the_same_work_emailed_with_no_time_is_not_on_time(term):
    term.charge_lateness()
    term.read(gradescope((1, ["ann"], LATE, work())))
    term.give_30()
    term.email("ann", work())
    assert term.total() == NO_TIME
    term.rule("ann", "--at", "2027-03-02 11:00", "--reason", "From the mail's header.")
    assert term.total() == WHICH  # The upload is now the later of the two, and only a copy.
    assert term.settle("submission_1") == "50"
    assert "From the mail's header." in term.explain()


def test_a_later_time_for_a_folder_leaves_the_earlier_uploads_theirs(term):
    term.charge_lateness()
    term.hand_in("class", "ann")
    term.grade("class", "--at", EARLY)
    term.hand_in("class", "bo")
    write(term.folder, {"class/ann/notes.txt": "Looked at."})
    assert "did not get this time: 1" in term.grade("class", "--at", LATE)
    term.give_30("ann", "bo")
    assert term.totals() == {"ann": "80", "bo": "50"}
    term.hand_in("class", "ann", "encoder")
    term.grade()
    assert term.total() == NO_TIME


def test_moodle_s_worksheet_gives_the_times_and_the_drafts(term):
    term.charge_lateness()
    times = {"ann": "Thursday, 4 March 2027, 11:00 AM", "bo": "Monday, 1 March 2027, 9:05 AM"}
    write(term.folder, {"roster.csv": worksheet(times, drafts=["bo"])})
    term.read(moodle("ann", work()) | moodle("bo", work()))
    term.give_30("ann", "bo")
    assert term.totals() == {"ann": "50", "bo": "draft, not submitted", "cy": "no submission"}
    assert term.rows("grades.csv")["bo"]["status"] == "draft, not submitted"
    assert term.settle("--count", "bo") == "80"
    term.read(moodle("ann", SLIP))  # The worksheet is the old one.
    assert term.total() == NO_TIME


def test_plain_folders_under_a_late_policy_are_held_and_one_command_settles_them(term):
    term.charge_lateness()
    for who in ("ann", "bo"):
        term.hand_in("class", who)
    term.grade("class", "--roster", term.roster)
    term.read(canvas("cy", 100, work(), is_late=True))
    term.give_30("ann", "bo", "cy")
    assert term.totals() == {"ann": NO_TIME, "bo": NO_TIME, "cy": "late by an unknown time"}
    assert f"pa4 rule {term.out} --all --on-time" in term.said
    term.rule("--all", "--on-time")
    assert term.totals() == {"ann": "80", "bo": "80", "cy": "late by an unknown time"}


def test_a_time_in_the_extensions_says_nothing_of_a_later_upload(term):
    term.charge_lateness()
    term.read(canvas("ann", 100, work(), is_late=True))
    term.give_30()
    write(term.out, {"extensions.csv": "student,handed in\nann,2027-03-02 09:00\n"})
    assert term.total() == "70"
    term.read(canvas("ann", 200, work(), is_late=True))
    assert term.total() == "late by an unknown time"


@pytest.mark.parametrize("name", ["extensions.csv", "Extensions.CSV"])
@pytest.mark.parametrize(("days", "until"), [(1, "04"), (3, "02")])
def test_a_group_has_the_later_of_its_due_times(term, name, days, until):
    term.charge_lateness()
    term.read(gradescope((1, ["ann", "bo"], LATE, work())))
    term.give_30()
    write(term.out, {name: f"student,days,until\nann,{days},\nbo,,2027-03-{until} 12:00\n"})
    assert term.totals() == {"ann": "80", "bo": "80", "cy": "no submission"}


@pytest.mark.parametrize("name", ["extensions.xlsx", "extensions (1).csv", "Extension.csv"])
def test_what_may_be_the_extensions_is_named(term, name):
    term.read(canvas("ann", 100, work()))
    term.give_30()
    write(term.out, {name: "student,days\nann,1\n"})
    assert f"{name} is not read" in term.pa4("merge", term.out, status=2)


def test_extensions_that_were_named_once_still_hold(term):
    term.charge_lateness()
    term.read(gradescope((1, ["ann"], LATE, work())))
    term.give_30()
    write(term.folder, {"late.csv": "student,days\n1,3\n"})
    assert term.totals("--extensions", term.folder / "late.csv")["ann"] == term.total() == "80"


def test_new_code_keeps_its_marks_and_a_new_report_does_not(term):
    term.read(canvas("ann", 100, SLIP))
    term.give_30()
    term.read(canvas("ann", 200, work()))
    assert term.total() == "80"
    term.read(canvas("ann", 300, work(pdf="second")))
    for _ in range(2):
        assert term.total() == "the marks are for another report"
        term.pa4("sheet", term.out)
    term.mark("ann", **{"head-count": 20})
    assert term.total() == "the marks are for another report"
    assert term.settle("--keep-marks") == "90"


def test_a_sheet_that_comes_back_after_a_new_report_is_for_the_old_one(term):
    term.read(canvas("ann", 100, work()))
    term.pa4("sheet", term.out)
    away = (term.out / "marks.csv").read_bytes()
    term.read(canvas("ann", 200, work(pdf="second")))
    term.pa4("sheet", term.out)
    write(term.out, {"marks.csv": away})
    term.mark("ann", **dict.fromkeys(RUBRIC, 10))
    assert term.total() == "the marks are for another report"
    term.pa4("sheet", term.out)
    term.mark("ann", **dict.fromkeys(RUBRIC, 11))
    assert term.total() == "83"


@pytest.mark.parametrize("way", ["typed again", "kept"])
def test_a_mark_is_out_of_what_its_line_was_worth(term, way):
    term.read(canvas("ann", 100, work()))
    term.give_30()
    term.edit("head-count = 20", "head-count = 40")
    for _ in range(2):
        assert term.total() == "head-count was marked out of 20, and is now out of 40"
        term.pa4("sheet", term.out)
    if way == "kept":
        term.rule("--all", "--keep-marks")
    else:
        term.mark("ann", **{"head-count": 20})
    assert term.total() == ("80" if way == "kept" else "90")


@pytest.mark.parametrize(
    "file", ["shared/scratch.py", "discourse/variants.py", "../solution_src/toolbox/files.py"]
)
def test_any_code_that_can_change_a_point_makes_grades_stale(term, term_course, file):
    term.read(canvas("ann", 100, work()))
    term.give_30()
    path = term_course / "autograder" / file
    before = path.read_text("utf-8")
    path.write_text(before + "# A comment.\n", "utf-8")
    assert term.total() == "80"
    path.write_text(before + "NEW = 1\n", "utf-8")
    said = term.pa4("merge", term.out, status=2)
    path.write_text(before, "utf-8")
    assert "the course has changed" in said and term.total() == "80"


def test_the_folder_knows_its_course(term, term_course, monkeypatch, tmp_path):
    term.charge_lateness()
    export = term.download(gradescope((1, ["ann"], LATE, work())))
    term.grade(export)
    monkeypatch.chdir(tmp_path)
    term.grade(export)
    term.give_30()
    assert term.total() == "50"

    other = shutil.copytree(term_course, tmp_path / "other")
    monkeypatch.chdir(other)
    assert "with --course" in term.pa4("merge", term.out, status=2)
    assert term.totals("--course", other)["ann"] == "50"
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(other)
    assert "which is not there" in term.pa4("merge", term.out, status=2)


@pytest.mark.parametrize(
    ("label", "is_flagged"), [("owls", True), ("nunezann", False), ("nezann", False)]
)
def test_a_canvas_upload_under_another_name_may_be_a_group_s(term, label, is_flagged):
    write(term.folder, {"roster.csv": "name,canvas_id\nAnn Núñez,1001\nbo,1002\n"})
    term.read(canvas("ann", 100, work(), label=label))
    assert ("looks like a group" in term.rows("grades.csv")["Ann Núñez"]["review"]) == is_flagged
    term.rule("bo", "--owns", f"{label}_1001")
    term.give_30("bo")
    assert term.totals() == {"Ann Núñez": "80", "bo": "80"}


def test_merging_says_how_many_totals_rest_on_a_flagged_upload(term):
    term.read(canvas("ann", 100, work(), label="owls") | canvas("bo", 200, work()))
    term.give_30("ann", "bo")
    assert term.total() == "80" and "whose upload needs a look: 1." in term.said


def test_an_upload_that_may_be_either_namesake_s_holds_both(term):
    write(term.folder, {"roster.csv": "name,sid,canvas_id\nann,1,1001\nann,2,1002\n"})
    term.read(canvas("ann", 100, SLIP))
    term.email("ann", work())
    term.pa4("sheet", term.out)
    term.pa4("merge", term.out)
    assert all("ann-by-hand may be theirs" in row["pending"] for row in term.table("final.csv"))
    term.rule("1", "--owns", "ann-by-hand")
    term.pa4("merge", term.out)
    assert [row["autograded"] for row in term.table("final.csv")] == ["50", ""]


@pytest.mark.parametrize("saved_again", ["", "," * 9 + "\r\n"])
def test_a_sheet_that_was_cut_short_is_refused_with_the_line(term, saved_again):
    write(term.folder, {"roster.csv": "name,canvas_id\nann,1001\n"})
    term.read(canvas("ann", 100, work()))
    term.give_30()
    text = (term.out / "marks.csv").read_text("utf-8")
    write(term.out, {"marks.csv": text[: text.rindex(",10,") + 2] + saved_again})
    assert "marks.csv, line 2: this row stops before" in term.pa4("merge", term.out, status=2)


def test_a_row_that_is_lost_is_held_and_comes_back(term):
    term.read(canvas("bo", 100, work()))
    term.give_30("bo")
    term.mark("bo", adjustment=-5, reason="No name.", comment="Neat.")
    assert term.total("bo") == "75"
    lines = (term.out / "marks.csv").read_text("utf-8").splitlines(keepends=True)
    write(term.out, {"marks.csv": "".join(lines[:2])})
    assert term.total("bo") == "their row is gone from the sheets"
    term.pa4("sheet", term.out)
    assert term.total("bo") == "75" and term.rows("marks.csv")["bo"]["comment"] == "Neat."


def test_two_sheets_comments_are_both_kept(term):
    term.read(canvas("ann", 100, work()))
    term.give_30()
    shutil.copy(term.out / "marks.csv", term.out / "marks-second.csv")
    for sheet, text in {"marks.csv": "Clear.", "marks-second.csv": "Too long."}.items():
        term.mark("ann", sheet, comment=text, **{"head-count: comment": f"Plots: {text}"})
    term.pa4("feedback", term.out)
    page = (term.out / "feedback/ann-1.html").read_text("utf-8")
    assert "Clear.\nToo long." in page and "Plots: Clear.\nPlots: Too long." in page


def test_the_marker_gets_every_report(term):
    files = {**work(pdf=None), "draft.pdf": "%PDF a long draft", "final.pdf": "%PDF final"}
    term.read(inside("ann", files) | inside("bo", work()))
    term.pa4("sheet", term.out)
    row = term.rows("marks.csv")["ann"]
    links = [row["report"], row["more reports"]]
    kept = [(term.out / "files" / link.rpartition("/")[2]).read_text() for link in links]
    assert kept == [path.read_text() for path in sorted(term.out.glob("reports/ann*"))]
    assert sorted(kept) == ["%PDF a long draft", "%PDF final"]


@pytest.fixture
def late(term):
    term.charge_lateness()
    term.read(gradescope((1, ["ann"], LATE, work())))
    term.give_30()
    assert term.total() == "50"
    return term


def test_damage_to_a_view_loses_nothing(late):
    views = ("class.json", "grades.csv", "results/submission_1.json", "work/submission_1.json")
    before = [(late.out / name).read_bytes() for name in views]
    write(late.out, dict.fromkeys(views, "{"))
    late.pa4("grade-class", "--out", late.out)
    assert [(late.out / name).read_bytes() for name in views] == before
    assert late.total() == "50" and json.loads(before[0])["format"] == 3


@pytest.mark.parametrize(
    "damage", [lambda old: old[:5000], lambda old: b"", lambda old: b"x" * 999, None]
)
def test_a_damaged_ledger_has_a_whole_copy(late, damage):
    path = late.out / "ledger.sqlite"
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    for said in (late.pa4("merge", late.out, status=2), late.email("ann", work(), status=2)):
        assert "ledger-copy.sqlite" in said and "elete" not in said
    shutil.copy(late.out / "ledger-copy.sqlite", path)
    assert late.total() == "50"


def test_a_full_disk_loses_nothing_and_gives_no_total_from_half_an_export(late, monkeypatch):
    connect = sqlite3.connect

    def on_a_full_disk(*arguments, **options):
        database = connect(*arguments, **options)
        database.execute("PRAGMA max_page_count = 1")  # It may stay as large as it is.
        return database

    export = late.download(gradescope(*((n, ["ann"], LATE, SLIP) for n in range(2, 30))))
    with monkeypatch.context() as patch:
        patch.setattr(store.sqlite3, "connect", on_a_full_disk)
        assert "full" in late.grade(export, status=2)
    assert f"the reading of {export} was interrupted" in late.pa4("merge", late.out, status=2)
    late.pa4("grade-class", "--out", late.out, "--forget", export)
    assert late.total() == "50"


def test_a_kill_while_an_export_is_read_gives_no_total_until_it_is_read_again(late, monkeypatch):
    export = late.download(gradescope((2, ["ann"], "2027-03-05 11:00:00 Z", work())))
    with monkeypatch.context() as patch:
        patch.setattr(receiving, "take_in", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        late.grade(export, status=130)
    assert "interrupted" in late.pa4("merge", late.out, status=2)
    QuickGrader.grades_left = 0  # Its code has a grade already.
    late.grade(export)
    assert late.total() == "40"


def test_explain_answers_an_appeal(late):
    late.read(gradescope((2, ["ann"], "2027-03-05 11:00:00 Z", SLIP)))
    write(late.out, {"extensions.csv": "student,days,reason\nann,2,Ill.\n"})
    late.mark("ann", adjustment=3, reason="Our slip.", adjusted_at=40)
    ledger = (late.out / "ledger.sqlite").read_bytes()
    text = " ".join(late.explain("1").split())
    facts = (
        "submission_1: from export1.zip (gradescope) Handed in Thursday 4 March 2027, 11:00 (UTC)",
        "submission_2, since it is the latest",
        "head-count: 10 of 20",
        "For ann: 2 more days. Ill.",
        "from 50 to 40, total from 50 to 30 (a new upload: encoder 10 to 0",
        "head-count 10 adjustment 3 1 day 23 hours late -20 Total 53",
    )
    assert [fact for fact in facts if fact not in text] == []
    assert (late.out / "ledger.sqlite").read_bytes() == ledger


def test_a_copied_export_never_brings_old_work_back(term):
    old = term.download(canvas("ann", 100, SLIP))
    term.grade(old, "--roster", term.roster)
    term.read(canvas("ann", 200, work()))
    term.give_30()
    os.utime(term.folder / old, (3e9, 3e9))
    term.grade(old)
    assert term.total() == "80"
    term.read(canvas("ann", 100, SLIP))  # A new download has the old attachment again.
    assert term.total() == WHICH


@pytest.mark.parametrize("flags", [(), ("--at", "2027-03-06 11:00")])
def test_lifting_the_penalty_of_an_emailed_fix_keeps_the_fix_and_the_upload_s_own(term, flags):
    term.charge_lateness()
    term.read(gradescope((1, ["ann"], LATE, SLIP)))
    term.give_30()
    term.email("ann", {"model.py": work()["model.py"]}, *flags)
    assert "Rulings made: 0." in term.rule("--all", "--on-time")
    term.rule("ann", "--on-time")
    assert term.total() == "50"
    term.rule("ann", "--on-time")
    assert term.total() == "80"


def test_a_piece_that_staff_choose_lies_over_even_a_later_upload(term):
    term.email("ann", {"model.py": work()["model.py"]}, "--at", EARLY, "--roster", term.roster)
    term.read(gradescope((1, ["ann"], LATE, SLIP)))
    term.give_30()
    assert term.total() == "70"
    term.rule("ann", "--count", "ann-by-hand")
    assert term.total() == "80"


def test_a_piece_with_a_time_does_not_time_the_late_upload_below_it(term):
    term.charge_lateness()
    term.read(canvas("ann", 100, SLIP, is_late=True))
    term.give_30()
    term.email("ann", {"model.py": work()["model.py"]}, "--at", "2027-03-02 11:00")
    assert term.total() == "late by an unknown time"
    assert term.settle("--on-time") == "70"


@pytest.mark.parametrize("system", SOURCES)
def test_a_report_is_not_lost_when_only_the_code_is_sent_again(term, system):
    for number, files in enumerate([SLIP, work("dataset", pdf=None), work(pdf=None)], start=1):
        term.read(SOURCES[system](number, files))
    term.give_30()
    assert term.rows("marks.csv")["ann"]["report"]
    if system != "blackboard":  # There, each attempt builds on the one before.
        assert term.total() == "the last upload has only part of the work"
        term.settle("--over")
    assert term.total() == "80"


def test_an_emailed_report_outlasts_code_that_comes_later(term):
    term.email("ann", {"report.pdf": "%PDF first"}, "--at", EARLY, "--roster", term.roster)
    term.read(gradescope((1, ["ann"], LATE, work(pdf=None))))
    term.give_30()
    assert term.rows("marks.csv")["ann"]["report"] and term.total() == "80"


def blackboard(day, files):
    return {f"PA4_ann_attempt_2027-03-0{day}-11-00-00_{name}": text for name, text in files.items()}


def test_each_attempt_in_one_download_can_be_chosen(term):
    term.charge_lateness()
    term.read(blackboard(1, SLIP) | blackboard(4, {"model_fixed.py": work()["model.py"]}))
    term.give_30()
    assert term.total() == "50"
    term.rule("ann", "--count", "ann@1")
    assert term.total() == "70"


@pytest.mark.parametrize("system", ["blackboard", "gradescope"])
def test_a_late_note_does_not_make_the_work_late_by_itself(term, system):
    term.charge_lateness()
    note = {"note.txt": "Sorry about the plots."}
    if system == "blackboard":
        term.read(blackboard(1, work()) | blackboard(4, note))
    else:
        term.read(gradescope((1, ["ann"], EARLY, work())))
        term.read(gradescope((2, ["ann"], LATE, note)))
    term.give_30()
    assert term.total() == WHICH
    assert term.settle("ann@1" if system == "blackboard" else "submission_1") == "80"
    assert "adds nothing for ann" in term.email("ann", note)
    assert term.total() == "80"


def test_zeros_for_no_upload_are_held_as_such_while_any_is_left(term):
    term.read(canvas("bo", 100, work()))
    term.pa4("sheet", term.out)
    term.mark("ann", **dict.fromkeys(RUBRIC, 0))
    assert term.total() == "0"
    term.read(canvas("ann", 200, work()))
    term.pa4("sheet", term.out)
    term.mark("ann", **{"head-count": 10})
    assert term.total() == "the marks were typed when they had no upload"
    assert "another report" not in term.pa4("explain", term.out, "ann")
    assert term.settle("--keep-marks") == "60"
    story = term.pa4("explain", term.out, "ann")
    assert "from 0 to 60 (since the last total that was given: Autograded 0 to 50" in story


def test_an_override_for_no_upload_is_held_when_one_comes(term):
    term.read(canvas("bo", 100, work()))
    term.pa4("sheet", term.out)
    term.mark("ann", override=0, reason="Nothing came.")
    assert term.total() == "0"
    term.read(canvas("ann", 200, work()))
    for _ in range(2):
        assert term.total() == "the override was typed when they had no upload"
        term.pa4("sheet", term.out)
    assert term.settle("--keep-marks") == "0"


def groups(term, *names):
    rows = (f"{who},{n},{1000 + n},{names[n - 1]}\n" for n, who in enumerate(CANVAS_IDS, start=1))
    write(term.folder, {"roster.csv": "name,sid,canvas_id,group\n" + "".join(rows)})


def test_a_change_of_groups_does_not_move_work_or_marks_by_itself(term):
    groups(term, "red", "red", "blue")
    term.read(inside("red", work(pdf="red")) | inside("blue", work("encoder", pdf="blue")))
    term.give_30("bo")
    term.mark("bo", **{"head-count: comment": "For red alone."})
    groups(term, "red", "blue", "blue")
    term.pa4("grade-class", "--out", term.out, "--roster", term.roster)
    totals = term.totals()
    assert totals["ann"] == "80" and totals["cy"].startswith("unmarked")
    assert "red may be theirs" in totals["bo"] and "blue may be theirs" in totals["bo"]
    term.pa4("feedback", term.out)
    assert "For red alone" not in (term.out / "feedback/cy-3.html").read_text("utf-8")
    term.rule("bo", "--owns", "red")
    assert term.settle("--disowns", "bo") == "80"


def test_a_group_keeps_its_upload_when_its_sender_moves(term):
    groups(term, "red", "red", "blue")
    term.read(canvas("ann", 100, SLIP, label="red"))
    term.read(canvas("bo", 200, work(), label="red"))
    term.give_30()
    groups(term, "red", "blue", "blue")
    term.pa4("grade-class", "--out", term.out, "--roster", term.roster)
    assert term.total() == "red_1002 may be theirs, from before their group changed"
    assert term.settle("--owns") == term.total("bo") == "80"


def test_marks_follow_an_upload_to_its_owner(term):
    term.hand_in("class", "hw4_final")
    term.grade()
    term.give_30("hw4_final")
    term.grade("class", "--roster", term.roster)
    term.rule("cy", "--owns", "hw4_final")
    assert term.total("cy") == "80"
    term.pa4("sheet", term.out)
    assert term.total("cy") == "80" and "hw4_final" not in term.said


def test_a_draft_that_is_submitted_later_has_the_later_time(term):
    term.charge_lateness()
    for time, drafts in {"1 March 2027, 9:00 AM": ["ann"], "4 March 2027, 11:00 AM": []}.items():
        write(term.folder, {"roster.csv": worksheet({"ann": time}, drafts)})
        term.read(moodle("ann", work()))
    term.give_30()
    assert term.total() == "50"


def test_an_export_that_was_read_by_mistake_can_be_dropped_whole(term):
    term.read(canvas("ann", 100, work()))
    term.give_30()
    term.read(canvas("ann", 200, SLIP) | canvas("bo", 300, SLIP))
    said = term.pa4("grade-class", "--out", term.out, "--forget", "export2.zip")
    assert "Uploads dropped: ann_1001@2, bo_1002." in said and term.total() == "80"
    term.pa4("grade-class", "--out", term.out, "--forget", "ann_1001")
    assert term.total() == "the marks are for an upload that is gone"


def test_an_upload_stays_with_someone_whose_name_changes(term):
    for login, name in enumerate(("Ann Lee", "Ann Lee", "Ann Park")):
        write(term.folder, {"roster.csv": f"name,sid,login\n{name},1,a{login}\n"})
        term.read(inside("Ann Lee", work()))
        term.give_30(name)
        assert term.totals() == {name: "80"}


@pytest.mark.parametrize("system", ["blackboard", "email"])
def test_a_later_notebook_or_one_mended_class_counts(term, monkeypatch, system):
    monkeypatch.setattr(grade_class, "Grader", Grader)
    wrong = {**work(), **edited({"sqrt(self.head_dim)": "sqrt(self.embed_size)"})}
    if system == "blackboard":
        term.read(blackboard(1, wrong) | blackboard(2, {"pa4.ipynb": notebook_of(*RIGHT.values())}))
    else:
        term.read(canvas("ann", 100, wrong))
        term.email("ann", {"model.py": solved("attention")["model.py"]})
    term.give_30()
    assert term.total() == "80"


@pytest.mark.parametrize("name", ["report.md", "essay.docx"])
def test_a_report_that_is_no_pdf_is_kept_and_its_marks_are_for_it(term, name):
    template = {"report.md": (ROOT / "starter_src/report.md").read_bytes()}
    term.read(canvas("ann", 100, work(pdf=None) | template))
    term.give_30()
    assert not term.rows("marks.csv")["ann"]["report"]
    term.read(canvas("ann", 200, work(pdf=None) | {name: "It works."}))
    assert term.total() == "the marks are for another report"
    assert [path.read_text() for path in term.out.glob("reports/*")] == ["It works."]


def test_a_report_is_found_beside_a_figure_and_under_its_prompts(term):
    template = (ROOT / "starter_src/report.md").read_text("utf-8")
    files = work(pdf=None) | {"curves.pdf": "%PDF-1.4 a figure"}
    term.read(canvas("ann", 100, files | {"report.md": template.replace("Your name", "Ann Lee")}))
    term.give_30()
    assert not term.rows("marks.csv")["ann"]["more reports"]
    answer = " ".join(f"finding{number}" for number in range(20))
    term.read(canvas("ann", 200, files | {"report.md": f"{template}\n{answer}"}))
    assert term.total() == "the marks are for another report"
    term.pa4("sheet", term.out)
    assert term.rows("marks.csv")["ann"]["more reports"].endswith(".md")


def test_forgetting_a_name_that_was_used_twice_drops_only_its_last_reading(term):
    for number, files in enumerate([work(), SLIP], start=1):
        write(term.folder, {"submissions.zip": zipped(canvas("ann", 100 * number, files))})
        term.grade("submissions.zip", "--roster", term.roster)
    term.give_30()
    term.email("bo", work())
    term.pa4("grade-class", "--out", term.out, "--forget", "mail1", status=2)
    said = term.pa4("grade-class", "--out", term.out, "--forget", "submissions.zip")
    assert "an earlier upload counts" in said and term.total() == "80"


def test_a_sheet_that_was_named_once_still_counts(term):
    term.read(canvas("ann", 100, work()))
    term.give_30()
    header = "student,no-positions,with-positions,head-count,bonus,adjustment,reason"
    write(term.folder, {"head.csv": f"{header}\nsid:1,,,,,4,Our slip.\n"})
    sheets = ("--sheet", term.out / "marks.csv", "--sheet", term.folder / "head.csv")
    assert term.totals(*sheets)["ann"] == "84"
    term.pa4("sheet", term.out)
    assert term.total() == "84"
    (term.folder / "head.csv").unlink()
    assert term.total() == "80" and "head.csv is gone" in term.said


@pytest.mark.parametrize("sent", ["model.py", "report.pdf"])
def test_a_file_that_is_left_over_does_not_undo_an_emailed_one(term, sent):
    first, good = work("encoder", pdf="draft"), work(pdf="final")
    term.read(blackboard(1, first))
    term.email("ann", {sent: good[sent]}, "--at", "2027-03-02 11:00 UTC")
    term.edit('due = "To be announced"', 'due = "2027-03-09 12:00 UTC"')
    (other,) = {"model.py", "report.pdf"} - {sent}
    term.read(blackboard(1, first) | blackboard(3, {other: good[other]}))
    term.pa4("sheet", term.out)
    assert term.total().startswith(WHICH)
    term.settle("ann-by-hand")
    term.give_30()
    assert term.total() == "80"
    assert (term.out / "reports/ann-by-hand.pdf").read_text() == "%PDF final"


def test_code_that_staff_passed_over_does_not_come_back_with_a_new_report(term):
    export = blackboard(1, SLIP) | blackboard(2, {"model.py": work()["model.py"]})
    term.read(export)
    term.rule("ann", "--count", "ann@1")
    term.read(export | blackboard(3, {"report.pdf": "%PDF second"}))
    term.give_30()
    assert term.total() == WHICH


def test_a_choice_of_attempt_holds_for_the_whole_group(term):
    for number, files in enumerate([work(), SLIP], start=1):
        term.read(gradescope((number, ["ann", "bo"], f"2027-02-0{number} 11:00:00 Z", files)))
    term.give_30()
    term.rule("ann", "--count", "submission_1")
    assert term.total("ann") == term.total("bo") == "80"


@pytest.mark.parametrize("again", ["email", "upload"])
def test_work_that_was_on_time_is_not_made_late_by_a_copy(term, again):
    term.charge_lateness()
    term.email("ann", work(), "--at", EARLY, "--roster", term.roster)
    term.give_30()
    if again == "email":
        term.email("ann", work(), "--at", LATE)
    else:
        term.read(gradescope((1, ["ann"], LATE, work())))
    assert term.total() in (WHICH, "the sources disagree on when it was handed in")
    assert term.settle("--on-time" if again == "email" else "ann-by-hand") == "80"


def test_a_later_attempt_with_tasks_undone_is_not_filled_in_unasked(term, monkeypatch):
    monkeypatch.setattr(grade_class, "Grader", Grader)
    term.read(blackboard(1, work()) | blackboard(2, solved("dataset", "positions")))
    term.give_30()
    assert term.total() == "the last upload has only part of the work"


@pytest.mark.parametrize(("day", "total"), [(1, "80"), (4, WHICH)])
def test_a_form_that_comes_after_the_work_does_not_make_it_late(term, day, total):
    term.charge_lateness()
    on_time = {f"PA4_ann_attempt_2027-02-27-11-00-00_{name}": text for name, text in work().items()}
    term.read(on_time | blackboard(day, {"pledge.pdf": "%PDF pledge"}))
    term.give_30()
    assert term.total() == total


@pytest.mark.parametrize(("ruling", "total"), [("--owns", "80"), ("--disowns", "70")])
def test_one_member_s_emailed_fix_may_be_for_the_group(term, ruling, total):
    term.read(gradescope((1, ["ann", "bo"], EARLY, SLIP)))
    term.give_30("ann", "bo")
    assert "may be meant for bo too" in term.email("ann", {"model.py": work()["model.py"]})
    assert term.total("bo") == "ann-by-hand may be theirs too, since a teammate sent it"
    assert (term.total("ann"), term.settle(ruling, "bo")) == ("80", total)


def test_one_member_s_email_that_changes_no_total_holds_none(term):
    term.read(gradescope((1, ["ann", "bo"], EARLY, work())))
    term.give_30("ann", "bo")
    term.email("ann", {"model.py": work()["model.py"] + "TIDIED = True\n"})
    assert term.total("bo") == "80"


@pytest.mark.parametrize("system", ["moodle", "blackboard"])
def test_one_left_over_file_does_not_undo_an_emailed_one(term, system):
    term.read(SOURCES[system](1, SLIP))
    term.give_30()
    term.email("ann", {"model.py": work()["model.py"]}, "--at", "2027-02-02 11:00 Z")
    term.read(SOURCES[system](3, SLIP | {"corpus.py": RIGHT["corpus.py"] + "TIDIED = True\n"}))
    assert term.total() == WHICH


def test_a_report_that_is_only_emailed_again_does_not_make_the_work_late(term):
    term.charge_lateness()
    term.read(gradescope((1, ["ann"], EARLY, work())))
    term.give_30()
    term.email("ann", {"report.pdf": work()["report.pdf"]}, "--at", LATE)
    assert term.total() == WHICH


def test_a_waiver_covers_a_mended_copy_of_the_same_time(term):
    term.charge_lateness()
    term.read(gradescope((1, ["ann"], LATE, SLIP)))
    term.give_30()
    term.rule("ann", "--on-time")
    term.email("ann", {"model.py": work()["model.py"]}, "--at", LATE)
    assert term.total() == "80"


def test_a_copy_of_an_old_zip_is_still_old(term):
    first = term.download(moodle("ann", SLIP))
    term.grade(first, "--roster", term.roster)
    term.read(moodle("ann", work()))
    term.give_30()
    os.utime(shutil.copyfile(term.folder / first, term.folder / "copy.zip"), (3e9, 3e9))
    term.grade("copy.zip")
    assert term.total() == "80"


def test_a_time_in_the_extensions_is_the_upload_s_and_not_the_email_s(term):
    term.charge_lateness()
    term.read(canvas("ann", 100, SLIP, is_late=True))
    term.give_30()
    term.email("ann", {"model.py": work()["model.py"]}, "--at", LATE)
    write(term.out, {"extensions.csv": "student,handed in\nann,2027-03-02 10:00\n"})
    assert term.total() == "50"


def test_a_time_in_the_extensions_puts_attempts_in_order(term):
    term.charge_lateness()
    term.read(canvas("ann", 100, work(), is_late=True))
    term.give_30()
    term.email("ann", {"model.py": SLIP["model.py"]}, "--at", "2027-03-02 10:00")
    write(term.out, {"extensions.csv": "student,handed in\nann,2027-03-04 10:00\n"})
    assert term.total() == "50"


@pytest.mark.parametrize(("bo_s", "total"), [(work(), "80"), (work(pdf="own"), "50")])
def test_moodle_s_copies_of_a_group_s_upload_are_one_upload(term, bo_s, total):
    term.charge_lateness()
    rows = worksheet(dict.fromkeys(["ann", "bo"], "Thursday, 4 March 2027, 11:00 AM")).splitlines()
    groups = zip(rows, ["Group", "Owls", "Owls", ""], strict=True)
    write(term.folder, {"roster.csv": "".join(f"{row},{group}\n" for row, group in groups)})
    term.read(moodle("ann", work()) | moodle("bo", bo_s))
    term.give_30("ann", "bo")
    write(term.out, {"extensions.csv": "student,days\nann,3\n"})
    assert (term.total("ann"), term.total("bo")) == ("80", total)


def test_an_emailed_word_file_is_a_report(term):
    term.charge_lateness()
    term.read(gradescope((1, ["ann"], EARLY, work(pdf=""))))
    write(term.folder, {"report.docx": zipped({"word/document.xml": "<w/>"})})
    term.grade("report.docx", "--student", "ann", "--at", LATE)
    term.give_30()
    assert term.total() == "50"


@pytest.mark.parametrize("name", ["ann_resubmit", "ann (1)"])
def test_a_second_folder_that_begins_with_a_name_may_be_theirs(term, name):
    term.read(inside("ann", SLIP) | inside(name, work()) | inside("bo", work()))
    term.give_30("ann", "bo")
    assert (term.total("ann"), term.total("bo")) == (f"the upload {name} may be theirs", "80")


@pytest.mark.parametrize("is_one_file", [True, False])
@pytest.mark.parametrize(
    ("times", "total"),
    [
        (["03-01 08:00", "03-01 09:00", "03-01 10:00"], "80"),
        (["03-01 08:00", "03-01 09:00", "03-02 10:00"], "70"),
        (["03-01 08:00", "03-01 10:00", "03-01 09:00"], "65"),
        (["03-01 08:00", "03-01 09:00", "03-01 08:00"], "65"),
    ],
)
def test_an_emailed_return_to_the_first_code_counts_by_its_time(term, is_one_file, times, total):
    term.charge_lateness()
    term.read(gradescope((1, ["ann"], "2027-02-01 11:00:00 Z", SLIP)))
    write(term.folder, inside("a", work()) | inside("b", work("dataset")) | inside("c", work()))
    for folder, time in zip("aba" if is_one_file else "abc", times, strict=True):
        term.grade(folder, "--student", "ann", "--at", f"2027-{time}")
    term.give_30()
    assert term.total() == total


def test_an_emailed_return_to_the_first_code_counts_with_no_times(term):
    term.read(canvas("ann", 100, SLIP))
    write(term.folder, inside("a", work()) | inside("b", work("dataset")))
    for folder in "aba":
        term.grade(folder, "--student", "ann")
    term.give_30()
    assert term.total() == "80"


def test_work_that_is_emailed_before_and_after_an_upload_is_held(term):
    term.email("ann", work(), "--roster", term.roster, "--at", "2027-03-01 08:00 UTC")
    term.hand_in("class", "ann", "dataset")
    term.grade("class", "--at", "2027-03-01 09:00 UTC")
    term.email("ann", work(), "--at", "2027-03-01 10:00 UTC")
    term.give_30()
    assert term.total() == WHICH


def test_an_override_is_held_when_the_part_is_worth_other_points(term):
    term.read(canvas("ann", 100, work()) | canvas("bo", 200, work()))
    term.give_30()
    term.mark("ann", override=90, reason="Agreed.")
    term.mark("bo", override=0, reason="Copied.")
    assert term.total() == "90"
    term.edit("attention = 15", "attention = 30")
    term.pa4("grade-class", "--out", term.out, "--jobs", 1)
    totals = term.totals()
    assert "typed out of 100" in totals["ann"] and totals["bo"] == "0"
    assert term.settle("--keep-marks") == "90"


def test_an_override_is_held_when_a_new_upload_comes(term):
    term.read(canvas("ann", 100, SLIP))
    term.give_30()
    term.mark("ann", override=75, reason="Agreed.")
    term.read(canvas("ann", 100, SLIP))
    assert term.total() == "75"
    term.read(canvas("ann", 200, work()))
    assert term.total() == "an upload has come since the override"
    assert term.settle("--keep-marks") == "75"


def report_alone():
    return {name: content for name, content in work(pdf="second").items() if name.endswith(".pdf")}


def test_an_emailed_report_does_not_settle_which_code_counts(term):
    term.read(canvas("ann", 100, work("dataset")))
    term.email("ann", SLIP)
    term.read(canvas("ann", 200, work()))
    term.email("ann", report_alone())
    term.give_30()
    assert term.total() == WHICH
    assert term.settle("--count") == "80"


def test_an_emailed_report_does_not_reopen_a_settled_doubt(term):
    term.read(canvas("ann", 100, work("dataset")))
    term.email("ann", SLIP)
    term.read(canvas("ann", 200, work()))
    term.give_30()
    settled = term.settle("--count")
    term.email("ann", report_alone())
    term.give_30()
    term.rule("ann", "--keep-marks")
    assert term.total() == settled
