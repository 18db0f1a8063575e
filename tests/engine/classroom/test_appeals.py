"""Totals that a student would appeal. Right code earns 50, and the report 30."""

import os
import shutil

import pytest
from support import inside, write
from terms import RUBRIC, canvas, gradescope, moodle, work, worksheet

SLIP = work("encoder")  # It costs 10, as does a late day.
FIX = {"model.py": work()["model.py"]}
EARLY, LATE = "2027-03-01 11:00", "2027-03-04 11:00"
WHICH, UNTIMED = "more than one upload", "late by an unknown time"


@pytest.fixture
def term(term):
    term.charge_lateness()
    return term


def handed_in(term, time):
    write(term.out, {"extensions.csv": f"student,handed in\nann,{time}\n"})
    return term.total()


def count(term, *flags):
    term.rule("ann", "--count", *flags)
    return term.total()


def test_a_typed_time_leaves_an_earlier_upload_on_time(term):
    term.read(canvas("ann", 100, SLIP))
    term.read(canvas("ann", 200, work(), is_late=True))
    term.give_30()
    assert handed_in(term, LATE) == "50"
    assert count(term, "ann_1001@1") == "70"


def test_a_typed_time_says_nothing_of_an_earlier_late_upload(term):
    term.read(canvas("ann", 100, SLIP, is_late=True))
    term.read(canvas("ann", 200, work(), is_late=True))
    term.give_30()
    assert handed_in(term, LATE) == "50"
    assert count(term, "ann_1001@1") == UNTIMED


def test_the_time_of_an_upload_that_was_on_time_does_not_excuse_a_late_one(term):
    term.read(canvas("ann", 100, SLIP))
    term.read(canvas("ann", 200, work(), is_late=True))
    term.give_30()
    assert handed_in(term, EARLY) == UNTIMED
    assert not term.rows("final.csv")["ann"]["late penalty"]


@pytest.mark.parametrize("second", [{"note.txt": "Did it arrive?"}, work()])
def test_a_typed_time_does_not_choose_between_uploads(term, second):
    term.read(canvas("ann", 100, work()))
    term.read(canvas("ann", 200, second, is_late=True))
    term.give_30()
    assert handed_in(term, LATE) == WHICH


@pytest.mark.parametrize("time", [EARLY, LATE])
def test_staff_hear_at_once_if_an_email_makes_the_work_late(term, time):
    term.read(canvas("ann", 100, SLIP))
    said = term.email("ann", FIX, "--at", time)
    told = [line for line in said.splitlines() if line.startswith("With this")]
    assert told == (["With this, the work of ann is 2 days 23 hours late."] if time == LATE else [])


def test_a_counted_email_does_not_lie_over_a_later_upload(term):
    term.read(canvas("ann", 100, SLIP))
    term.email("ann", FIX, "--at", EARLY)
    term.read(canvas("ann", 200, work(), is_late=True))
    term.give_30()
    assert count(term, "ann-by-hand") == "80"
    assert "ann-by-hand over ann_1001@1, since staff ruled so" in term.explain()


def test_a_counted_email_does_not_lie_over_a_later_email(term):
    term.read(canvas("ann", 100, SLIP))
    term.email("ann", FIX, "--at", EARLY)
    term.email("ann", {"corpus.py": work()["corpus.py"] + "# fails dataset\n"}, "--at", LATE)
    term.give_30()
    assert count(term, "ann-by-hand@1") == "80"


def test_an_email_lies_over_an_upload_that_was_read_since_only_if_staff_say_so(term):
    term.edit("percent_per_day = 10", "percent_per_day = 0")
    term.read(canvas("ann", 100, SLIP))
    term.email("ann", FIX)
    term.read(canvas("ann", 200, {**SLIP, "corpus.py": SLIP["corpus.py"] + "# fails dataset\n"}))
    term.give_30()
    assert term.total() == WHICH
    assert term.settle("--over") == "65"
    assert count(term, "ann-by-hand") == "80"


def test_a_fix_on_top_of_a_ruling_is_explained_by_the_ruling(term):
    term.read(canvas("ann", 100, SLIP))
    term.read(canvas("ann", 200, work(), is_late=True))
    term.give_30()
    assert count(term, "ann_1001@1") == "70"
    term.email("ann", FIX, "--at", EARLY)
    assert term.total() == "80" and "since staff ruled so" in term.explain()
    assert "The ruling does not name ann-by-hand, which was added after it." in term.explain()


@pytest.mark.parametrize(
    ("due", "time", "total"),
    [
        ("2026-10-31 23:59", "2026-11-01 23:30", "70"),  # The day has 25 hours.
        ("2026-10-31 23:59", "2026-11-02 00:10", "60"),
        ("2027-03-13 23:59", "2027-03-15 00:30", "70"),  # It has 23.
    ],
)
def test_a_change_of_the_clocks_costs_no_late_day(term, due, time, total):
    term.edit("2027-03-01 12:00 UTC", f"{due} America/New_York")
    term.read(canvas("ann", 100, work(), is_late=True))
    term.give_30()
    assert handed_in(term, time) == total


def test_a_code_that_takes_a_share_of_its_line_follows_the_rubric(term):
    term.read(canvas("ann", 100, work()))
    term.pa4("sheet", term.out)
    term.edit("head-count = 20", "head-count = 30")
    term.give_30()
    term.mark("ann", **{"head-count": "H0"})
    assert term.total() == "70"


@pytest.mark.parametrize(("listed", "typed"), [("Ann Lee", "Lee, Ann"), ("Lee, Ann", "Ann Lee")])
def test_staff_may_write_a_name_either_way_round(term, listed, typed):
    term.roster.write_text(f'name,canvas_id\n"{listed}",1001\n')
    term.read(canvas("ann", 100, work()))
    assert term.explain(typed).count("ann_1001, the only attempt") == 1


@pytest.mark.parametrize("flag", ["--count", "--at", "--owns"])
def test_an_empty_ruling_waives_no_penalty(term, flag):
    term.read(canvas("ann", 100, work(), is_late=True))
    term.give_30()
    assert "nothing was ruled" in term.rule("ann", flag, "", status=2)
    assert term.total() == UNTIMED


def test_an_email_s_date_does_not_date_the_upload_below_it(term):
    term.read(inside("ann", work(pdf="")))
    term.email("ann", {"report.pdf": "%PDF"}, "--at", EARLY)
    term.give_30()
    assert term.total() == "it is not known when it was handed in"
    term.rule("--all", "--at", LATE)
    assert term.total() == "50"


@pytest.mark.parametrize(("counted", "total"), [("ann_1001", "80"), ("ann-by-hand", "70")])
def test_an_old_email_does_not_spoil_an_upload_that_may_be_newer(term, counted, total):
    term.read(canvas("ann", 100, work()))
    term.email("ann", {"model.py": SLIP["model.py"]}, "--at", "2027-02-20 10:00")
    term.give_30()
    assert term.total() == WHICH
    assert term.settle(counted) == total


def test_a_teammate_s_extension_does_not_change_groups_by_itself(term):
    def groups(*names):
        rows = zip(("ann,1", "bo,2", "cy,3"), names, strict=True)
        term.roster.write_text("name,sid,group\n" + "".join(f"{a},{b}\n" for a, b in rows))

    groups("red", "red", "blue")
    term.read(inside("red", work()) | inside("blue", work(pdf="blue")), "--at", LATE)
    term.give_30("ann", "cy")
    write(term.out, {"extensions.csv": "student,days\nbo,3\n"})
    assert term.totals() == {"ann": "80", "bo": "80", "cy": "50"}
    groups("red", "blue", "blue")
    term.pa4("grade-class", "--out", term.out, "--roster", term.roster)
    totals = term.totals()
    assert (
        totals["ann"] == totals["cy"] == "bo has an extension, and changed groups since the upload"
    )
    term.rule("bo", "--owns", "red")
    term.rule("bo", "--disowns", "blue")
    assert term.totals() == {"ann": "80", "bo": "80", "cy": "50"}


@pytest.mark.parametrize("name", ["marks (1).csv", "Copy of marks.csv", "Ann's.csv", "marks.xlsx"])
def test_a_sheet_that_was_saved_under_another_name_is_not_passed_over(term, name):
    term.read(canvas("ann", 100, work()))
    term.give_30()
    saved = shutil.copy(term.out / "marks.csv", term.out / name)
    os.utime(saved, (saved.stat().st_mtime + 60,) * 2)
    assert f"{name} may hold marks" in term.pa4("merge", term.out, status=2)
    saved.unlink()
    assert term.total() == "80"


def test_a_straggler_s_time_is_not_given_to_an_upload_that_was_there(term):
    term.hand_in("class", "ann")
    term.grade()
    term.hand_in("class", "bo")
    for _ in range(2):
        term.grade("class", "--at", LATE)
    term.give_30("ann", "bo")
    assert term.totals() == {"ann": "it is not known when it was handed in", "bo": "50"}
    term.rule("--all", "--on-time")
    assert term.totals() == {"ann": "80", "bo": "50"}


def test_a_forgotten_time_can_be_given_by_reading_the_same_folder_again(term):
    term.hand_in("class", "ann")
    term.grade()
    term.grade("class", "--at", LATE)
    term.give_30()
    assert term.total() == "50"


def test_a_time_that_is_typed_before_its_download_does_not_make_an_earlier_upload_late(term):
    term.read(canvas("ann", 100, SLIP))
    term.give_30()
    assert handed_in(term, LATE) == "the sources disagree on when it was handed in"
    term.read(canvas("ann", 200, work(), is_late=True))
    assert term.total() == UNTIMED
    assert count(term, "ann_1001@1") == "the sources disagree on when it was handed in"
    assert term.settle("--on-time") == "70"


def test_an_old_download_that_is_read_last_does_not_undo_a_ruling(term):
    monday, tuesday, wednesday = (
        term.download(canvas("ann", number, files))
        for number, files in ((100, work()), (200, SLIP), (300, work("dataset")))
    )
    for export in (monday, wednesday):
        term.grade(export, "--roster", term.roster)
    term.give_30()
    assert count(term, "ann_1001@1") == "80"
    term.grade(tuesday)
    assert term.total() == "80"


def test_a_typed_time_does_not_silently_undo_a_waiver(term):
    term.read(canvas("ann", 100, work(), is_late=True))
    term.give_30()
    term.rule("ann", "--on-time")
    assert handed_in(term, LATE) == "the sources disagree on when it was handed in"
    assert term.settle("--on-time") == "80"


@pytest.mark.parametrize("source", ["folder", "email", "worksheet"])
def test_a_late_time_that_comes_after_a_ruling_of_on_time_is_not_passed_over(term, source):
    write(term.folder / "class/ann", work())
    term.download(moodle("ann", work()))
    sheet = write(
        term.folder, {"sheet.csv": worksheet({"ann": "Thursday, 4 March 2027, 11:00 AM"})}
    )
    arguments, later = {
        "folder": (["class"], ["--at", LATE]),
        "email": (["class/ann", "--student", "ann"], ["--at", LATE]),
        "worksheet": (["export1.zip"], ["--roster", sheet / "sheet.csv"]),
    }[source]
    term.grade(*arguments)
    term.rule("--all", "--on-time")
    term.grade(*arguments, *later)
    term.give_30()
    assert term.total() == "the sources disagree on when it was handed in"
    assert term.settle("--on-time") == "80"


def test_an_upload_under_a_new_name_and_the_same_id_is_not_a_stranger_s(term):
    term.roster.write_text("name,email\nann,ann@example.edu\n")
    term.read(canvas("ann", 100, SLIP))
    term.give_30()
    term.read(canvas("ann", 200, work(), label="smith"))
    assert term.total() == "the upload smith_1001 may be theirs"
    assert term.settle("--owns") == "80"


def test_a_misfiled_email_does_not_take_later_ones_with_it(term):
    term.read(canvas("ann", 100, SLIP) | canvas("bo", 200, SLIP))
    term.give_30("ann", "bo")
    term.email("bo", FIX, "--at", EARLY)
    term.rule("bo", "--disowns", "bo-by-hand")
    term.rule("ann", "--owns", "bo-by-hand")
    term.email("bo", {"model.py": FIX["model.py"] + "# bo\n"}, "--at", LATE)
    totals = term.totals()
    assert (totals["ann"], totals["bo"]) == ("80", "50")


def test_a_typed_time_goes_with_the_upload_that_is_dropped(term):
    term.read(canvas("ann", 100, work(), is_late=True))
    term.read(canvas("ann", 200, SLIP, is_late=True))
    term.give_30()
    assert handed_in(term, LATE) == "40"
    term.pa4("grade-class", "--out", term.out, "--forget", "ann_1001@2")
    assert term.total() == UNTIMED
    assert handed_in(term, "2027-03-02 09:00") == "70"


@pytest.mark.parametrize(("counted", "total"), [("ann_1001@1", "80"), ("ann_1001@2", "70")])
def test_an_attempt_that_was_dropped_does_not_count_again_by_itself(term, counted, total):
    term.read(canvas("ann", 100, work()))
    term.read(canvas("ann", 200, SLIP))
    term.give_30()
    term.pa4("grade-class", "--out", term.out, "--forget", "ann_1001@2")
    assert term.total() == "80"
    term.read(canvas("ann", 200, SLIP) | canvas("bo", 300, work()))
    assert term.total() == WHICH
    assert term.settle(counted) == total


@pytest.mark.parametrize("folder", ["PA4_ann", "PA4-ann-final", "ann2", "hw 4 (ann)"])
def test_a_folder_with_a_student_s_name_anywhere_in_it_may_be_theirs(term, folder):
    term.read(inside("ann", SLIP), "--at", EARLY)
    term.give_30()
    term.read(inside(folder, work()) | inside("bo", work()), "--at", "2027-03-01 11:30")
    assert term.total().endswith("may be theirs")
    assert term.settle("--owns") == "80"


def test_a_file_that_is_emailed_again_after_a_ruling_is_weighed_again(term):
    term.read(canvas("ann", 100, SLIP))
    term.email("ann", FIX, "--at", "2027-03-03 11:00")
    term.give_30()
    assert count(term, "ann_1001") == "70"
    write(term.out, {"extensions.csv": "student,days\nann,5\n"})
    term.email("ann", FIX, "--at", LATE)
    assert term.total() == WHICH
    assert term.settle("ann-by-hand") == "80"


def test_a_repair_need_not_have_the_seconds_of_its_upload(term):
    term.read(gradescope((1, ["ann"], f"{EARLY}:37 Z", SLIP)))
    term.email("ann", FIX, "--at", EARLY)
    term.give_30()
    assert term.total() == "80"


@pytest.mark.parametrize(
    ("ruling", "total"), [(["--at", "2027-03-02 11:00"], "70"), (["--on-time"], "80")]
)
def test_a_ruling_on_a_time_covers_an_upload_and_its_repair(term, ruling, total):
    term.read(canvas("ann", 100, SLIP, is_late=True))
    term.rule("ann", "--at", LATE)
    term.email("ann", FIX, "--at", LATE)
    term.give_30()
    assert term.total() == "50"
    term.rule("ann", *ruling)
    assert term.total() == total


@pytest.mark.parametrize(
    "folder", ["AnnLee_v2", "leeann_resubmit", "PA4-Lee-Ann", "alee_v2", "7 b"]
)
def test_a_second_folder_may_spell_the_student_in_any_way_that_a_first_may(term, folder):
    term.roster.write_text("name,sid,username\nAnn Lee,7,alee\n")
    term.read(inside("alee", SLIP), "--at", EARLY)
    term.give_30("Ann Lee")
    term.read(inside(folder, work()), "--at", "2027-03-01 11:30")
    assert term.total("Ann Lee").endswith("may be theirs")


@pytest.mark.parametrize("copied", [SLIP, {"corpus.py": SLIP["corpus.py"]}])
def test_to_count_an_upload_leaves_out_a_late_email_though_a_copy_was_emailed_too(term, copied):
    term.read(canvas("ann", 100, SLIP))
    term.give_30()
    term.email("ann", copied, "--at", EARLY)
    term.email("ann", FIX, "--at", LATE)
    assert term.total() == "50"
    assert count(term, "ann_1001") == "70"
    assert count(term, "ann_1001") == "70"


def test_to_settle_what_lies_below_an_email_asks_whether_the_email_stays(term):
    term.read(gradescope((2, ["ann"], "2027-03-01 11:30:00 Z", work("dataset", "encoder"))))
    term.read(gradescope((1, ["ann"], "2027-03-01 11:00:00 Z", SLIP)))
    term.email("ann", {"report.pdf": work(pdf="new")["report.pdf"]}, "--at", "2027-03-01 11:45")
    term.give_30()
    assert term.total() == WHICH
    assert "--with-emails or" in term.rule("ann", "--count", "submission_1", status=2)
    assert term.settle("submission_1") == "70"
    assert "submission_1 counts under ann-by-hand" in term.explain()
    assert "--with-emails or" in term.rule("ann", "--count", "submission_2", status=2)
    assert count(term, "submission_1", "--with-emails") == "70"
    assert count(term, "submission_1", "--without-emails") == "the marks are for another report"


def test_zeros_are_not_the_total_of_someone_whose_upload_moodle_has(term):
    write(term.folder, {"roster.csv": worksheet({"ann": "Monday, 1 March 2027, 11:00 AM"})})
    term.read(moodle("ann", work()))
    term.give_30("ann", "bo")
    assert term.total("bo") == "30"
    times = dict.fromkeys(["ann", "bo"], "Monday, 1 March 2027, 11:00 AM")
    write(term.folder, {"roster.csv": worksheet(times)})
    term.read(moodle("ann", work()))
    assert term.total("bo") == "Moodle has an upload that is not here"
    term.read(moodle("ann", work()) | moodle("bo", work()))
    assert term.settle("--keep-marks", "bo") != "30"


@pytest.mark.parametrize(
    "times, total",
    [
        ([None, LATE], "50"),
        ([LATE, LATE], "50"),
        ([LATE, None, LATE], "50"),
        (["2027-03-05 11:00", LATE], "the sources disagree on when it was handed in"),
    ],
)
def test_a_folder_s_time_is_only_for_the_uploads_that_came_into_it_last(term, times, total):
    term.hand_in("class", "ann")
    term.grade()
    term.hand_in("class", "bo")
    for time in times:
        said = term.grade("class", *(("--at", time) if time else ()))
    assert "Given this time: bo." in said
    term.rule("--all", "--on-time")
    term.give_30("ann", "bo")
    assert term.totals() == {"ann": "80", "bo": total}


def test_an_old_email_does_not_take_the_place_of_a_report_that_may_be_newer(term):
    term.read(canvas("ann", 100, work()))
    term.give_30()
    term.email("ann", {"draft.pdf": work(pdf="draft")["report.pdf"]}, "--at", "2027-02-25 10:00")
    assert term.total().startswith(WHICH)
    assert "So the files of" not in term.explain() and "--over" not in term.explain()
    assert term.settle("ann_1001") == "80"


def test_the_ruling_that_is_offered_for_an_email_over_a_later_upload_gives_that(term):
    files = work("dataset", "encoder")
    for number, time in enumerate(
        ("Monday, 1 March 2027, 9:00 AM", "Thursday, 4 March 2027, 11:00 AM")
    ):
        write(term.folder, {"roster.csv": worksheet({"ann": time})})
        term.read(moodle("ann", files | {"corpus.py": f"{files['corpus.py']}\n# {number}"}))
    term.email("ann", FIX, "--at", EARLY)
    term.give_30()
    assert term.total() == WHICH
    assert "With --over, another upload supplies" in term.explain()
    term.settle("ann-by-hand")
    assert "ann-by-hand over moodle_31@2, since staff ruled so" in term.explain()


def test_a_folder_s_time_does_not_pass_to_an_old_upload_when_the_new_one_is_dropped(term):
    term.hand_in("class", "ann")
    term.grade()
    term.hand_in("class", "bo")
    term.grade("class", "--at", LATE)
    write(term.folder, {"class/ann/notes.txt": "Looked at."})
    term.grade("class", "--at", LATE)
    term.pa4("grade-class", "--out", term.out, "--forget", "bo")
    term.give_30("ann")
    assert term.total() == "it is not known when it was handed in"


@pytest.mark.parametrize("time, total", [("2027-02-25 10:00", "80"), (LATE, "50")])
def test_a_second_email_does_not_lift_the_doubt_about_the_first(term, time, total):
    term.read(canvas("ann", 100, work()))
    term.give_30()
    term.email("ann", {"model.py": SLIP["model.py"]}, "--at", "2027-02-25 10:00")
    term.email("ann", {"corpus.py": work()["corpus.py"] + "\n# Mine."}, "--at", time)
    assert term.total() == WHICH
    assert term.settle("ann_1001") == total


def test_an_excused_email_may_be_older_than_an_upload_that_canvas_calls_on_time(term):
    term.email("ann", SLIP, "--at", LATE)
    term.read(canvas("ann", 100, work()))
    term.give_30()
    term.rule("ann", "--on-time")
    assert term.total() == WHICH


def test_the_emails_that_stay_are_all_that_came_after_the_attempt(term):
    term.read(canvas("ann", 100, SLIP))
    term.give_30()
    term.email("ann", FIX, "--at", "2027-03-01 12:00")
    term.read(canvas("ann", 200, work("dataset", "encoder"), is_late=True))
    assert count(term, "ann_1001@1") == "70"
    assert count(term, "ann_1001@1", "--with-emails") == "80"


def test_to_excuse_one_late_email_does_not_excuse_the_one_before(term):
    term.read(canvas("ann", 100, SLIP))
    term.give_30()
    term.email("ann", FIX, "--at", LATE)
    term.email("ann", {"corpus.py": work()["corpus.py"] + "\n# Mine."}, "--at", "2027-03-05 11:00")
    term.rule("ann", "--on-time")
    assert term.total() == "50"


def test_a_newer_time_in_moodle_s_worksheet_waits_for_its_download(term):
    write(term.folder, {"roster.csv": worksheet({"ann": "Monday, 1 March 2027, 9:00 AM"})})
    term.read(moodle("ann", SLIP))
    term.give_30()
    write(term.folder, {"roster.csv": worksheet({"ann": "Monday, 1 March 2027, 11:00 AM"})})
    term.pa4("grade-class", "--out", term.out, "--roster", term.roster)
    assert term.total() == "Moodle has an upload that is not here"
    term.read(moodle("ann", work()))
    assert term.total() == "80"


def test_a_repair_does_not_undo_a_resubmission_that_was_on_time(term):
    term.read(canvas("ann", 100, work("dataset", "encoder")))
    term.give_30()
    term.email("ann", {"model.py": SLIP["model.py"] + "\n# Mended."}, "--at", "2027-03-01 12:00")
    term.read(canvas("ann", 200, work()))
    assert term.total() == WHICH
    assert term.settle("ann_1001@2") == "80"


@pytest.mark.parametrize("again", ["canvas", "gradescope", "email"])
def test_a_late_copy_of_an_upload_and_its_emailed_fix_is_not_charged_unasked(term, again):
    term.read(gradescope((1, ["ann"], "2027-03-01 10:00:00 Z", SLIP)))
    term.email("ann", FIX, "--at", EARLY)
    term.give_30()
    whole = SLIP | FIX
    if again == "canvas":
        term.read(canvas("ann", 200, whole, is_late=True))
        term.rule("ann", "--at", LATE)
    elif again == "gradescope":
        term.read(gradescope((2, ["ann"], f"{LATE}:00 Z", whole)))
    else:
        term.email("ann", whole, "--at", LATE)
    assert term.total() == WHICH
    assert term.settle("ann-by-hand@1" if again == "email" else "ann-by-hand") == "80"


def test_an_emailed_note_neither_hides_the_report_nor_makes_it_late_unasked(term):
    term.read(canvas("ann", 100, work()))
    term.email("ann", {"doctor.pdf": work(pdf="a note")["report.pdf"]}, "--at", LATE)
    term.give_30()
    assert term.rows("marks.csv")["ann"]["more reports"]
    assert term.total().startswith(WHICH)


@pytest.mark.parametrize("time, total", [("2027-03-02 11:00", "70"), ("2027-03-05 11:00", "40")])
def test_a_repair_follows_a_correction_of_the_time_that_was_typed(term, time, total):
    term.read(canvas("ann", 100, SLIP, is_late=True))
    term.give_30()
    assert handed_in(term, LATE) == "40"
    term.email("ann", FIX, "--at", LATE)
    assert handed_in(term, time) == total


def test_an_emailed_appendix_does_not_hide_the_report_whatever_its_name(term):
    term.read(canvas("ann", 100, work()))
    term.email("ann", {"report_appendix.pdf": "%PDF more"}, "--at", "2027-03-01 12:00")
    term.pa4("sheet", term.out)
    assert term.rows("marks.csv")["ann"]["more reports"]


def test_a_figure_does_not_hide_a_word_file_whatever_its_name(term):
    files = {**work(pdf=""), "report_figure.pdf": "%PDF", "answers.docx": "PK answers"}
    term.read(canvas("ann", 100, files))
    term.pa4("sheet", term.out)
    assert term.rows("marks.csv")["ann"]["more reports"].endswith(".docx")


@pytest.mark.parametrize("name", ["extensions.csv", "Extensions.xlsx"])
def test_extensions_nearby_that_cannot_be_read_stop_a_late_penalty(term, name):
    term.read(gradescope((1, ["ann"], f"{LATE}:00 Z", work())))
    term.give_30()
    write(term.folder, {name: b"\xff student"})
    assert f"{name} may give them more time" in term.pa4("merge", term.out, status=2)


def test_a_mark_with_a_plus_and_no_code_is_refused(term):
    term.read(canvas("ann", 100, work()))
    term.give_30()
    term.mark("ann", **{"head-count": "+3"})
    assert "Type the points that are earned" in term.pa4("merge", term.out, status=2)


def test_an_email_with_a_time_may_be_older_than_one_without(term):
    term.email("ann", work("encoder", pdf="first"))
    term.email("ann", work(), "--at", LATE)
    term.give_30()
    assert term.total() == WHICH


@pytest.mark.parametrize("typed", [{}, {"override": 0, "reason": "Nothing came."}])
@pytest.mark.parametrize(("word", "is_theirs"), [("--owns", True), ("--disowns", False)])
def test_a_folder_that_nobody_owns_may_be_of_someone_who_sent_nothing(term, typed, word, is_theirs):
    term.read(inside("ann", work()), "--at", EARLY)
    term.give_30()
    term.mark("bo", **dict.fromkeys(RUBRIC, 0), **typed)
    assert term.total("bo") == "0"
    term.read(inside("final", work()) | inside("ann", work()), "--at", EARLY)
    totals = term.totals()
    assert totals == {"ann": "80", "bo": "the upload final may be theirs", "cy": "no submission"}
    assert "--owns final" in term.said
    assert (term.settle(word, "bo") == "0") is not is_theirs


def test_a_change_is_told_against_the_last_total_that_was_given(term):
    term.read(canvas("ann", 100, SLIP))
    term.give_30()
    assert term.total() == "70"
    term.read(canvas("ann", 200, work(), is_late=True))
    said = term.rule("ann", "--at", LATE)
    why = "since the last total that was given: Autograded 40 to 50, late penalty none to -30"
    assert f"from 70 to 50 ({why})" in said


def test_an_old_email_that_is_found_after_a_ruling_lies_below_the_one_that_counts(term):
    broken = {**SLIP, "corpus.py": SLIP["corpus.py"] + "# fails dataset\n"}
    term.read(gradescope((1, ["ann"], "2027-03-01 08:00:00 Z", broken)))
    term.email("ann", FIX, "--at", EARLY)
    term.email("ann", {"model.py": SLIP["model.py"]}, "--at", LATE)
    term.give_30()
    assert count(term, "ann-by-hand@1") == "65"
    term.email("ann", {"corpus.py": SLIP["corpus.py"]}, "--at", "2027-03-01 10:00")
    assert term.total() == "80"


@pytest.mark.parametrize(
    ("ruling", "total"), [(["--on-time", "--upload", "ann@2"], "80"), (["--at", LATE], "50")]
)
def test_to_excuse_an_upload_does_not_excuse_a_late_file_that_it_kept(term, ruling, total):
    mended = {"corpus.py": SLIP["corpus.py"] + "# Mine.\n"}
    sent = {"03-01-10": SLIP, "03-04-11": FIX, "03-05-11": mended}
    term.read(
        {
            f"PA4_ann_attempt_2027-{time}-00-00_{name}": text
            for time, files in sent.items()
            for name, text in files.items()
        }
        | {"PA4_bo_attempt_2027-03-01-10-00-00_model.py": FIX["model.py"]}
    )
    term.give_30()
    term.rule("ann", "--on-time")
    assert term.total() == "ann@3 was ruled on time, and has a file that came late in ann@2"
    term.rule("ann", *ruling)
    assert term.total() == total


def test_a_time_that_is_typed_over_before_the_next_download_may_not_be_the_old_upload_s(term):
    term.read(canvas("ann", 100, SLIP, is_late=True))
    term.give_30()
    assert handed_in(term, "2027-03-02 11:00") == "60"
    handed_in(term, LATE)
    term.read(canvas("ann", 200, work(), is_late=True))
    assert count(term, "ann_1001@1") == UNTIMED


def test_a_ruling_on_a_time_covers_every_attachment_of_one_email(term):
    for name, text in work().items():
        term.email("ann", {name: text}, "--at", LATE)
    term.give_30()
    term.rule("ann", "--on-time")
    assert term.total() == "80"


def test_an_upload_that_is_excused_keeps_the_time_that_was_typed_for_it(term):
    term.read(canvas("ann", 100, SLIP, is_late=True))
    term.give_30()
    assert handed_in(term, LATE) == "40"
    term.email("ann", FIX, "--at", "2027-03-02 11:00")
    term.rule("ann", "--on-time")
    assert term.total() == "70"
    assert "4 March 2027, 11:00 (UTC): on time" in term.explain()


def test_marks_for_someone_with_no_upload_are_pointed_out(term):
    term.read(canvas("ann", 100, work()))
    term.give_30("bo")
    assert term.total("bo") == "30" and "bo has marks and no upload" in term.said


def test_a_late_email_that_an_excused_one_replaces_costs_nothing(term):
    term.read(canvas("ann", 100, SLIP))
    term.give_30()
    term.email("ann", {"model.py": SLIP["model.py"] + "# Again.\n"}, "--at", LATE)
    term.email("ann", FIX, "--at", "2027-03-05 11:00")
    term.rule("ann", "--on-time")
    assert term.total() == "80"


def test_a_new_upload_with_another_student_s_very_code_is_counted_as_graded(term):
    term.read(canvas("ann", 100, work()))
    said = term.read(canvas("ann", 100, work()) | canvas("bo", 200, work()))
    assert "1 graded, 1 unchanged" in said


@pytest.mark.parametrize("times", [(LATE, LATE), (None, LATE), (None, None), (LATE, None)])
def test_an_email_that_is_added_again_does_not_undo_a_ruling(term, times):
    first, again = (["--at", time] if time else [] for time in times)
    term.read(canvas("ann", 100, SLIP))
    term.give_30()
    term.email("ann", FIX, *first)
    assert count(term, "ann_1001") == "70"
    assert "was ruled to count" in term.email("ann", FIX, *again)
    assert term.total() == "70"


def test_a_time_in_gradescope_s_export_that_cannot_be_read_is_named(term):
    said = term.read(gradescope((1, ["ann"], "soon", work())), status=2)
    assert "the :created_at of 'submission_1' is 'soon'" in said
