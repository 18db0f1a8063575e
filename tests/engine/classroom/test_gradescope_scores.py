"""From Gradescope's export and its CSV of scores to final grades."""

import os

import pytest
from support import write
from terms import gradescope, work

TIME = "2027-03-01 10:00:00 +0000"
HEADER = (
    "First Name,Last Name,SID,Email,Sections,Total Score,Max Points,Status,Submission ID,"
    "Submission Time,Lateness (H:M:S),View Count,Submission Count,1: Autograder (50.0 pts),"
    "2: No positions (15.0 pts),3: With Positions (15.0 pts),4: Head count (20.0 pts),"
    "5: Bonus (0.0 pts)\n"
)
ANN = f"Ann,Lee,1,,A,92.5,100.0,Graded,11,{TIME},00:00:00,1,1,50.0,12.0,10.5,17.0,3.0\n"
BO = f"Bo,Ng,2,,A,,100.0,Ungraded,12,{TIME},00:00:00,0,1,40.0,15.0,15.0,20.0,\n"
CY = "Cy,Oh,3,,A,,100.0,Missing\n"
SCORES = HEADER + ANN + BO + CY
UNMARKED = "unmarked: no-positions, with-positions, head-count"


@pytest.fixture
def merge(term):
    term.read(gradescope((11, ["ann"], TIME, work()), (12, ["bo"], TIME, work("encoder"))))

    def merge(text, *flags, status=0):
        path = write(term.folder, {"scores.csv": text}) / "scores.csv"
        if status:
            return term.pa4("merge", term.out, "--sheet", path, *flags, status=status)
        return term.totals("--sheet", path, *flags)

    return merge


@pytest.mark.parametrize(
    "text",
    [SCORES, "\ufeffScores\r\n\r\n" + SCORES.upper().replace(",", ";").replace(".5", ",5")],
)
def test_scores_become_marks_and_a_half_marked_report_gets_no_total(term, merge, text):
    assert merge(text) == {"ann": "92.5", "bo": UNMARKED, "cy": "no submission"}
    assert "ungraded: bo ng" in term.said.lower()
    assert term.total() == "92.5"
    assert "with-positions: 10.5 of 15" in term.explain()


def test_a_regrade_there_changes_the_total_and_an_adjustment_here_stays(term, merge):
    merge(SCORES)
    term.mark("ann", adjustment=-2, reason="agreed")
    regraded = SCORES.replace("92.5", "95.5").replace("17.0", "20.0")
    assert merge(regraded)["ann"] == "93.5"
    assert "head-count 17 to 20" in term.table("changes.csv")[-1]["why"]
    assert "may be an older copy" in merge(SCORES, status=2)
    assert merge(SCORES.replace("Graded,11", "Ungraded,11"))["ann"] == UNMARKED
    assert merge(regraded)["ann"] == "93.5"


def test_marks_for_someone_with_no_upload_here_are_held(term, merge):
    totals = merge(HEADER + ANN.replace("Ann,Lee,1", "Cy,Oh,3"))
    assert totals["cy"] == "they have marks from elsewhere, and no upload here"
    assert term.settle("--keep-marks", "cy") == "42.5"


def test_a_question_that_fits_no_line_is_named_and_can_be_given_one(merge):
    header = HEADER.replace(
        "4: Head count (20.0 pts),5: Bonus (0.0", "4.1 (17.0 pts),4.2: Plots (3.0"
    )
    said = merge(header + ANN, status=2)
    assert "`4.1 (17 pts)` fits no line" in said and "--question 4.2=LINE" in said
    assert "out of 17 there" in merge(
        header + ANN, "--question", "4.1=head-count", "--question=4.2=none", status=2
    )
    assert merge(header + ANN, "--question", "4=head-count")["ann"] == "92.5"


def test_marks_for_another_submission_are_held(term, merge):
    term.read(gradescope((13, ["ann"], TIME.replace("10:", "11:"), work(pdf="new"))))
    assert merge(SCORES)["ann"] == "the marks are for another report"


def test_marks_for_a_submission_that_was_never_exported_are_held(term, merge):
    assert (
        merge(SCORES.replace("Graded,11", "Graded,14"))["ann"] == "the marks are for another report"
    )
    assert "Grade a new export" in term.said


def test_reports_in_an_assignment_of_their_own_are_added_to_the_code(term, merge):
    header = HEADER.replace("1: Autograder (50.0 pts),", "")
    row = ANN.replace("92.5", "42.5").replace("50.0,", "").replace(",11,", ",987,")
    stranger = row.replace("Ann,Lee,1", "Test,Student,99")
    assert merge(header + row.replace("00:00:00", "26:00:00") + stranger)["ann"] == "92.5"
    assert "line 3: left out 'Test Student'" in term.said and "as late" in term.said


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (HEADER + ANN.replace("3.0\n", ""), "line 2: it is Graded, and '5: Bonus (0.0 pts)' is ''"),
        (HEADER + ANN.replace("17.0", "1"), "line 2: its questions add up to 76.5"),
        (HEADER + ANN.replace("17.0", "22").replace("92", "97"), "head-count is 22, which is not"),
        (HEADER + ANN + ANN, "line 3: 'Ann Lee' again"),
        (HEADER + ANN.replace("Graded", "Bewertet"), "line 2: Status is 'Bewertet'"),
        (HEADER.replace("20.0 pts", "10.0 pts") + ANN, "head-count is out of 10 there"),
    ],
)
def test_a_file_that_could_give_a_wrong_total_is_refused(term, merge, text, said):
    assert said in merge(text, status=2)
    assert not (term.out / "final.csv").exists()


@pytest.mark.parametrize(
    ("graded_at", "total"),
    [
        ("2027-03-01 10:00 UTC", "92.5"),
        ("2027-02-28 10:00 UTC", "the marks are for another report"),
    ],
)
def test_marks_for_a_later_submission_than_a_folder_s_are_held(term, graded_at, total):
    term.hand_in("class", "ann")
    term.grade("class", "--roster", term.roster, "--at", graded_at)
    path = write(term.folder, {"scores.csv": HEADER + ANN}) / "scores.csv"
    assert term.totals("--sheet", path)["ann"] == total


@pytest.mark.parametrize(("count", "total"), [(1, "92.5"), (2, "the marks are for another report")])
def test_an_upload_with_no_time_has_the_marks_of_an_only_submission(term, count, total):
    term.hand_in("class", "ann")
    term.grade("class", "--roster", term.roster)
    text = HEADER + ANN.replace("00:00:00,1,1,", f"00:00:00,1,{count},")
    path = write(term.folder, {"scores.csv": text}) / "scores.csv"
    assert term.totals("--sheet", path)["ann"] == total


def test_a_bonus_that_goes_back_to_ungraded_is_not_dropped(term, merge):
    term.give_30()
    header = HEADER.partition("1: Autograder")[0] + "1: Bonus (0.0 pts)\n"
    graded = f"Ann,Lee,1,,A,3.0,0.0,Graded,71,{TIME},00:00:00,1,1,3.0\n"
    assert merge(header + graded)["ann"] == "83"
    assert "may be an older copy" in merge(header + graded.replace("Gra", "Ungra"), status=2)
    assert term.total() == "83"


def test_a_download_that_was_saved_before_the_last_one_changes_no_mark(term, merge):
    monday = write(term.folder, {"monday.csv": SCORES}) / "monday.csv"
    os.utime(monday, (0, monday.stat().st_mtime - 86400))
    assert merge(SCORES.replace("92.5", "95.5").replace("17.0", "20.0"))["ann"] == "95.5"
    assert "may be an older copy" in term.pa4("merge", term.out, "--sheet", monday, status=2)


def test_a_download_that_lacks_marks_which_have_come_in_changes_no_other_mark(merge):
    bo = BO.replace(",,100.0,Ungraded", ",90.0,100.0,Graded").replace("20.0,\n", "20.0,0\n")
    merge(HEADER + ANN.replace("92.5", "95.5").replace("17.0", "20.0") + bo)
    assert "may be an older copy" in merge(SCORES, status=2)
