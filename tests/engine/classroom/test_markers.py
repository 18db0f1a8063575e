"""Markers' own folders, the shared list of comments, and each marker's mean."""

import csv
import io
import shutil
from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import replace_in, write
from terms import RUBRIC, Term, work

from pa4.classroom.ledger.facts import Comment
from pa4.classroom.sheets.comments import CommentList

TENS = dict.fromkeys(RUBRIC, 10)


def send_out(term):
    """Kim marks ann and cy, and Lee marks bo."""
    for who in ("ann", "bo", "cy"):
        term.hand_in("class", who)
    term.grade("class", "--roster", term.roster)
    term.pa4("sheet", term.out, "--markers", "kim", "lee")
    return term


@pytest.fixture
def sent(term):
    return send_out(term)


def laptop(term, marker="kim", name="laptop"):
    return shutil.copytree(term.out / "markers" / marker, term.folder / name / marker)


def type_in(term, folder, who, **cells):
    term.mark(who, next(folder.glob("marks-*.csv")), **cells)


def page_of(term, who):
    term.pa4("feedback", term.out)
    return next(term.out.glob(f"feedback/{who}-*.html")).read_text("utf-8")


def test_a_folder_works_anywhere_and_holds_only_its_marker_s_students(sent):
    folder = laptop(sent)
    rows = sent.rows(folder / "marks-kim.csv")
    assert {who: (folder / row["report"]).read_text() for who, row in rows.items()} == {
        "ann": "%PDF ann",
        "cy": "%PDF cy",
    }
    texts = "".join(path.read_text("utf-8") for path in folder.rglob("*.*"))
    assert str(sent.out) not in texts and "file:" not in texts and "sid:2" not in texts
    assert f'href="{rows["ann"]["report"]}"' in texts

    sent.pa4("sheet", sent.out, "--markers", "kim", "lee", "max")
    assert [path.read_text() for path in sent.out.glob("markers/kim/reports/*")] == ["%PDF ann"]


@pytest.mark.parametrize("what", ["folder", "its parent", "sheet", "renamed", "in place"])
def test_marks_come_back_and_stay_once_the_folder_is_gone(sent, what):
    folder = sent.out / "markers/kim" if what == "in place" else laptop(sent)
    type_in(sent, folder, "ann", **TENS, comment="Clear.")
    sent.mark("cy", "marks-kim.csv", **TENS, adjustment=-1, reason="typed at home")
    if what == "renamed":
        (folder / "marks-kim.csv").rename(folder / "Done (1).CSV")
    path = {"its parent": folder.parent, "sheet": folder / "marks-kim.csv"}.get(what, folder)
    flags = () if what == "in place" else ("--sheet", path)
    assert list(sent.totals(*flags).values())[::2] == ["80", "79"]
    shutil.rmtree(folder)
    assert sent.total() == "80" and "Clear." in page_of(sent, "ann")


def test_marks_typed_in_place_outlive_a_new_sheet(sent):
    type_in(sent, sent.out / "markers/kim", "ann", **TENS)
    sent.pa4("sheet", sent.out, "--markers", "lee", "max")
    assert sent.total() == "80"


def test_marks_typed_in_place_and_saved_as_utf_16_outlive_a_new_sheet(sent):
    path = sent.out / "markers/kim/marks-kim.csv"
    type_in(sent, path.parent, "ann", **TENS)
    path.write_text(path.read_text("utf-8-sig"), "utf-16")
    sent.pa4("sheet", sent.out)
    assert sent.total() == "80"


@pytest.mark.parametrize("column", ["copy id", "student"])
def test_a_sheet_in_place_that_has_lost_a_column_is_refused_and_kept(sent, column):
    path = sent.out / "markers/kim/marks-kim.csv"
    type_in(sent, path.parent, "ann", **TENS)
    replace_in(path, f"{column},", "x,")
    typed = path.read_bytes()
    assert column in sent.pa4("sheet", sent.out, status=2)
    assert path.read_bytes() == typed


def test_a_sheet_that_stayed_open_and_is_saved_later_undoes_nothing(sent):
    folder, own = laptop(sent), sent.out / "marks-kim.csv"
    type_in(sent, folder, "ann", **TENS)
    sent.totals("--sheet", folder)
    still_open = own.read_bytes()
    type_in(sent, folder, "ann", **{"head-count": 14})
    type_in(sent, folder, "cy", **TENS)
    sent.totals("--sheet", folder)

    own.write_bytes(still_open)
    sent.mark("ann", own, adjustment=-1, reason="agreed")
    assert list(sent.totals().values())[::2] == ["83", "80"]
    assert "was saved from before some marks came in" in sent.said
    sent.mark("ann", own, **{"head-count": 12})
    assert "before it came in as '14'" in sent.pa4("merge", sent.out, status=2)
    sent.mark("ann", own, **{"head-count": 14})
    sent.pa4("sheet", sent.out)
    sent.mark("ann", own, **{"head-count": 10})
    assert sent.total() == "79"


def test_a_late_student_moves_nobody_else(sent):
    write(sent.folder, {"roster.csv": sent.roster.read_text() + "al,4,1004,al\n"})
    sent.grade("class", "--roster", sent.roster)
    sent.pa4("sheet", sent.out, "--markers", "kim", "lee")
    assert list(sent.rows("marks-kim.csv")) == ["ann", "cy"]


def test_each_side_s_change_stands_and_a_clash_or_an_older_copy_is_refused(sent):
    first = laptop(sent)
    type_in(sent, first, "ann", **TENS)
    sent.totals("--sheet", first)
    second = shutil.copytree(first, sent.folder / "second")
    sent.mark("ann", "marks-kim.csv", **{"head-count": 15})
    type_in(sent, second, "ann", **{"no-positions": 12})
    assert sent.totals("--sheet", second)["ann"] == "87"

    assert "may be an older copy" in sent.pa4("merge", sent.out, "--sheet", first, status=2)
    type_in(sent, second, "ann", **{"head-count": 11})
    said = sent.pa4("merge", sent.out, "--sheet", second, status=2)
    assert "line 2: head count is '11', and" in said and "has '15'" in said
    assert sent.total() == "87"


@pytest.mark.parametrize("name", ["marks-kim.csv", "marks-kim (1).csv"])
def test_a_returned_sheet_that_is_saved_among_the_folder_s_own_erases_nothing(sent, name):
    folder = laptop(sent)
    sent.mark("ann", "marks-kim.csv", adjustment=-10, reason="agreed")
    sent.totals()
    type_in(sent, folder, "ann", **TENS)
    shutil.copy(folder / "marks-kim.csv", sent.out / name)
    sent.grade()
    assert sent.total() == sent.total() == "70"
    assert list(sent.rows("marks-kim.csv")) == ["ann", "cy"]


def test_marks_are_their_marker_s_wherever_the_row_has_moved(sent):
    folder = laptop(sent)
    sent.pa4("sheet", sent.out, "--markers", "kim", "lee", "max")
    type_in(sent, folder, "cy", **TENS)
    sent.mark("bo", "marks-lee.csv", **TENS)
    sent.totals("--sheet", folder)
    assert "  kim " in sent.said and "  max " not in sent.said


def test_a_comment_that_its_marker_replaces_goes_and_the_other_stays(sent):
    folder = laptop(sent)
    sent.mark("ann", "marks-kim.csv", comment="From home.")
    for text in ("First.", "Second."):
        type_in(sent, folder, "ann", comment=text)
        sent.totals("--sheet", folder)
    assert sent.rows("marks-kim.csv")["ann"]["comment"] == "From home. Second."


def test_a_copy_that_lacks_what_has_come_in_changes_no_mark(sent):
    monday = laptop(sent)
    type_in(sent, monday, "ann", **TENS)
    tuesday = shutil.copytree(monday, sent.folder / "tuesday")
    type_in(sent, tuesday, "ann", **{"head-count": 18})
    type_in(sent, tuesday, "cy", **TENS)
    sent.totals("--sheet", tuesday)
    assert "may be an older copy" in sent.pa4("merge", sent.out, "--sheet", monday, status=2)


def test_a_code_that_changed_while_its_marker_was_away_is_pointed_out(sent):
    folder = laptop(sent)
    replace_in(sent.out / "comments.csv", "H5,head-count,-15%,", "H5,head-count,-5,")
    type_in(sent, folder, "ann", **{**TENS, "head-count": "H5"})
    assert sent.totals("--sheet", folder)["ann"] == "85"
    assert "line 2: when its marker got the code H5" in sent.said


def test_an_override_from_before_the_latest_upload_is_refused_until_it_is_confirmed(sent):
    folder = laptop(sent)
    type_in(sent, folder, "ann", override=60, reason="wrong PDF")
    sent.email("ann", work(pdf="new"))
    assert "an upload has come since" in sent.pa4("merge", sent.out, "--sheet", folder, status=2)
    sent.mark("ann", "marks-kim.csv", override=60, reason="wrong PDF")
    shutil.copy(sent.out / "comments.csv", folder)
    assert sent.totals("--sheet", folder)["ann"] == "60"
    assert "comments.csv was not read" in sent.said


def test_two_versions_of_a_sheet_in_one_folder_are_refused(sent):
    folder = laptop(sent)
    type_in(sent, folder, "ann", **TENS)
    shutil.copy(folder / "marks-kim.csv", folder / "old draft.csv")
    type_in(sent, folder, "ann", bonus=3)
    assert "Keep only the later file" in sent.pa4("merge", sent.out, "--sheet", folder, status=2)
    (folder / "old draft.csv").unlink()
    assert sent.totals("--sheet", folder)["ann"] == "83"


def test_marks_for_a_report_that_has_since_been_replaced_are_held(sent):
    folder = laptop(sent)
    sent.email("ann", work(pdf="new"))
    sent.pa4("sheet", sent.out)
    type_in(sent, folder, "ann", **TENS)
    assert sent.totals("--sheet", folder)["ann"] == "the marks are for another report"


def test_a_copy_from_another_class_or_under_another_rubric_is_refused(sent):
    folder = laptop(sent)
    type_in(sent, folder, "ann", **TENS)
    sent.edit("head-count = 20", "head-count = 40")
    assert "head-count out of 20" in sent.pa4("merge", sent.out, "--sheet", folder, status=2)
    type_in(sent, folder, "ann", copy_id="c-00000000")
    assert "never sent out" in sent.pa4("merge", sent.out, "--sheet", folder, status=2)


CASES = count()


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(st.sampled_from(["home", "away", "return", "sheet"]), st.integers(8, 11)),
        max_size=7,
    )
)
def test_a_mark_is_always_the_last_that_was_typed_or_is_refused(term, term_course, steps):
    sent = send_out(Term(term.folder / str(next(CASES)), term_course))
    sent.mark("ann", "marks-kim.csv", **TENS)
    sent.pa4("sheet", sent.out)
    folder = laptop(sent)
    home, away, came_back = 10, 10, [10]
    for action, points in (*steps, ("return", 0)):
        if action == "home":
            sent.mark("ann", "marks-kim.csv", **{"head-count": (home := points)})
        elif action == "away":
            type_in(sent, folder, "ann", **{"head-count": (away := points)})
        elif action == "sheet":
            sent.pa4("sheet", sent.out)
        else:
            is_news = away not in (came_back[-1], home)
            is_unclear = is_news and (home != came_back[-1] or away in came_back)
            sent.pa4("merge", sent.out, "--sheet", folder, status=2 if is_unclear else 0)
            if not is_unclear:
                home = away if is_news else home
                came_back.append(away)
            assert sent.total() == str(70 + home)


def test_codes_give_points_and_words_and_a_changed_code_changes_every_total(sent):
    folder = laptop(sent)
    codes = {"no-positions": "n1, N3", "with-positions": "OK", "head-count": "H5 -1,5"}
    type_in(sent, folder, "ann", **codes, bonus="B2")
    type_in(sent, folder, "cy", **codes)
    sent.mark("bo", "marks-lee.csv", **TENS)
    assert sent.totals("--sheet", folder) == {"ann": "96.5", "bo": "80", "cy": "91.5"}
    assert "the heads divide the width. (-3)" in page_of(sent, "ann")

    replace_in(sent.out / "comments.csv", "H5,head-count,-15%,", "H5,head-count,-1,")
    assert sent.totals() == {"ann": "98.5", "bo": "80", "cy": "93.5"}
    changes = sent.table("changes.csv")
    assert [row["name"] for row in changes] == ["ann", "cy"]
    assert "the code H5 went from -3 to -1 points" in changes[0]["why"]

    (sent.out / "comments.csv").unlink()
    sent.pa4("sheet", sent.out)
    assert sent.total() == "98.5" and "H5,head-count,-1," in (sent.out / "comments.csv").read_text()


def test_a_changed_code_does_not_pass_old_marks_for_a_new_report(sent):
    sent.mark("ann", "marks-kim.csv", **dict.fromkeys(RUBRIC, "W1"))
    sent.email("ann", work(pdf="new"))
    sent.pa4("sheet", sent.out)
    replace_in(sent.out / "comments.csv", "W1,,-1,", "W1,,-2,")
    assert sent.total() == "the marks are for another report"


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ({"head-count": "H1 H99"}, "head-count is 'H99', not a number or a code"),
        ({"head-count": "N1"}, "head-count has the code N1, which is for no-positions"),
        ({"head-count": "12 H1"}, "head-count has codes and the number 12"),
        ({"head-count": "H1 h1"}, "head-count has the code H1 twice"),
        ({"comment": "H3 and H5."}, "the comment on the whole is 'H3 and H5.'. Codes go in"),
        ({"head-count: comment": "H1"}, "the comment on head-count is 'H1'. Codes go in"),
    ],
)
def test_a_doubtful_code_is_refused_with_its_row(sent, cells, said):
    folder = laptop(sent)
    type_in(sent, folder, "cy", **cells)
    refusal = sent.pa4("merge", sent.out, "--sheet", folder, status=2)
    assert f"{folder / 'marks-kim.csv'}, line 3: {said}" in refusal


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ("Z1,head-count,2,Text", "To take them away, type -2"),
        ("Z1,head-count,,Text", "has no points"),
        ("h1,Head count,-1,Text", "the code h1 again"),
        ("Z 1,,-1,Text", "is no code"),
        ("Z1,,-1,Too long, and vague", "it has 5 cells"),
    ],
)
def test_a_bad_row_of_the_list_is_refused_with_its_line(sent, row, said):
    path = sent.out / "comments.csv"
    text = path.read_text("utf-8")
    path.write_text(f"{text}{row}\n", "utf-8")
    refusal = sent.pa4("merge", sent.out, status=2)
    assert f"comments.csv, line {len(text.splitlines()) + 1}: " in refusal and said in refusal


def test_the_starting_list_follows_the_rubric(term):
    term.edit("head-count = 20", "head-count = 40")
    term.edit("bonus = 10\n", "")
    rows = csv.DictReader(io.StringIO((send_out(term).out / "comments.csv").read_text("utf-8-sig")))
    points = {row["code"]: row["points"] for row in rows}
    assert points["H0"] == "-100%" and "B1" not in points


@given(
    st.lists(st.integers(0, 800), max_size=5),
    st.integers(-300, 300),
    st.sampled_from([" ", ", ", ";", " + "]),
)
def test_codes_add_up_within_the_line(costs, own, separator):
    comments = [Comment(f"c{n}", "line", -cost / 100, "Text") for n, cost in enumerate(costs)]
    cell = separator.join(each.code for each in comments) + f" {own / 100:+.2f}"
    points, used = CommentList(comments).mark_for(cell, "line", 15)
    assert round(100 * points) == min(max(1500 - sum(costs) + own, 0), 1500)
    assert list(used[:-1]) == comments and used[-1].points == own / 100


def test_each_marker_s_mean_is_shown(sent):
    sent.mark("ann", "marks-kim.csv", **TENS, bonus=4)
    sent.mark("cy", "marks-kim.csv", **dict.fromkeys(RUBRIC, "OK"))
    sent.mark("bo", "marks-lee.csv", **dict.fromkeys(RUBRIC, 7))
    sent.totals()
    rows = [line.split() for line in sent.said.splitlines() if line.startswith(("  kim", "  lee"))]
    assert rows == [
        ["kim", "2", "12.5", "12.5", "15.0", "2.0"],
        ["lee", "1", "7.0", "7.0", "7.0", "0.0"],
    ]
    assert '<td class="number">12.5</td>' in (sent.out / "index.html").read_text("utf-8")
