"""Two parts, which share their extensions and their slip days. The second has no report."""

import re

import pytest
from support import write
from terms import canvas, gradescope, work

EARLY, LATE = "2027-03-01 11:00:00 Z", "2027-03-04 11:00:00 Z"
UNKNOWN = "late by an unknown time"


@pytest.fixture
def parts(term, graders):
    """The second part is due two weeks after the first, and a late day costs 5 there."""
    term.charge_lateness()
    text = re.sub(r"\[points.squad\]\n(.+\n)+", "", term.course_file.read_text("utf-8"))
    text = re.sub(r"\[report.squad\]\n(.+\n)+", "", text)
    term.course_file.write_text(f'{text}\n[dues]\npretrained = "2027-03-15 12:00 UTC"\n', "utf-8")
    part = graders("pretrained").part
    term.files = {name: part.reference[name] for name in part.files}
    term.second = term.folder / "second"
    return term


def read_second(term, export):
    arguments = ("--out", term.second, "--part", "pretrained", "--roster", term.roster)
    term.pa4("grade-class", term.folder / term.download(export), *arguments)


def totals(term, who="ann"):
    term.pa4("merge", term.out, term.second)
    return [row["total"] or row["pending"] for row in term.table("final.csv") if row["name"] == who]


def test_an_extension_never_brings_a_due_time_forward(parts):
    parts.read(gradescope((1, ["ann"], LATE, work())))
    parts.give_30()
    read_second(parts, gradescope((2, ["ann"], "2027-03-15 11:00:00 Z", parts.files)))
    write(parts.out, {"extensions.csv": "student,until\nann,2027-03-05 12:00\n"})
    assert totals(parts) == ["80", "50"]
    assert [bool(row["extension"]) for row in parts.table("final.csv")[::3]] == [True, False]


def test_a_time_of_handing_in_is_of_one_part(parts):
    parts.read(canvas("ann", 100, work(), is_late=True))
    parts.give_30()
    write(parts.out, {"extensions.csv": "student,handed in\nann,2027-03-02 10:00\n"})
    assert parts.total() == "70"
    files = {name.rpartition("/")[2]: text for name, text in parts.files.items()}
    read_second(parts, canvas("ann", 200, files, is_late=True))
    said = parts.pa4("merge", parts.out, parts.second, status=2)
    assert "line 2: it is not clear which part" in said
    write(parts.out, {"extensions.csv": "student,part,handed in\nann,discourse,2027-03-02 10:00\n"})
    assert totals(parts) == ["70", UNKNOWN]

    parts.rule("ann", "--at", "2027-03-02 10:00")
    write(parts.out, {"extensions.csv": "student,handed in\nann,2027-03-17 10:00\n"})
    assert totals(parts) == ["70", "40"]


def test_a_file_of_the_whole_term_does_not_time_a_part_that_is_merged_alone(parts):
    files = {name.rpartition("/")[2]: text for name, text in parts.files.items()}
    read_second(parts, canvas("ann", 200, files, is_late=True))
    write(parts.folder, {"all.csv": "student,handed in\nann,2027-03-02 10:00\n"})
    said = parts.pa4("merge", parts.second, "--extensions", parts.folder / "all.csv", status=2)
    assert "it is not clear which part" in said


def test_no_folder_keeps_the_files_of_an_earlier_merge(parts):
    parts.read(gradescope((1, ["ann"], EARLY, work())))
    parts.give_30()
    read_second(parts, gradescope((2, ["ann"], "2027-03-16 11:00:00 Z", parts.files)))
    parts.pa4("merge", parts.second)
    parts.pa4("feedback", parts.second)
    write(parts.out, {"extensions.csv": "student,days\nann,1\n"})
    assert totals(parts) == ["80", "50"]
    assert "What `pa4 feedback` wrote is now out of date." in parts.said_last
    assert not (parts.second / "canvas.csv").exists()

    parts.pa4("merge", parts.second)
    parts.pa4("merge", parts.out)
    assert (parts.second / "canvas.csv").exists()
    (parts.out / "extensions.csv").unlink()
    assert "Removed what an earlier merge wrote" in parts.pa4("merge", parts.out)
    assert not (parts.second / "canvas.csv").exists()


def test_slip_days_are_never_spent_twice(term, graders):
    term.charge_lateness()
    term.edit("slip_days = 0", "slip_days = 3")
    term.read(gradescope((1, ["ann"], LATE, work()), (2, ["bo"], EARLY, work())))
    term.give_30("ann", "bo")
    first, term.out = term.out, term.folder / "second"
    part = graders("pretrained").part
    files = {name: part.reference[name] for name in part.files}
    uploads = [(3, ["ann"], LATE, files), (4, ["bo"], LATE, files), (5, ["cy"], EARLY, files)]
    term.read(gradescope(*uploads), "--part", "pretrained")
    unknown = "it is not known how many slip days an earlier part used"
    text = term.course_file.read_text("utf-8")
    start = text.index("[points.squad]")
    term.course_file.write_text(text[:start] + text[text.index("\n\n", start) :], "utf-8")
    assert term.totals() == {"ann": unknown, "bo": unknown, "cy": "50"}
    term.pa4("merge", first, term.out)
    assert term.totals() == {"ann": "35", "bo": "50", "cy": "50"}

    totals = {
        name: (first / f"{name}.csv").read_text("utf-8-sig")
        for name in ("canvas", "canvas-pretrained")
    }
    assert "cy," not in totals["canvas"] and "cy,1003,3,cy,,50" in totals["canvas-pretrained"]


def test_a_part_with_extensions_of_its_own_takes_none_from_another_s(parts):
    parts.read(gradescope((1, ["ann"], LATE, work())))
    parts.give_30()
    read_second(parts, gradescope((2, ["ann"], "2027-03-16 11:00:00 Z", parts.files)))
    write(parts.out, {"extensions.csv": "student,days\nbo,1\n"})
    write(parts.second, {"extensions.csv": "student,days\nann,3\n"})
    assert totals(parts) == ["50", "50"]


def test_slip_days_go_to_the_part_that_is_due_first(parts):
    parts.edit("2027-03-15 12:00 UTC", "2027-02-15 12:00 UTC")
    parts.edit("slip_days = 0", "slip_days = 1")
    parts.read(gradescope((1, ["ann"], "2027-03-02 11:00:00 Z", work())))
    parts.give_30()
    read_second(parts, gradescope((2, ["ann"], "2027-02-16 11:00:00 Z", parts.files)))
    assert totals(parts) == ["70", "50"]


@pytest.mark.parametrize("row", ["until\nann,2027-03-17 12:00", "days\nann,2"])
def test_an_extension_in_a_later_part_s_folder_lifts_no_earlier_penalty_unasked(parts, row):
    parts.read(gradescope((1, ["ann"], LATE, work())))
    parts.give_30()
    read_second(parts, gradescope((2, ["ann"], "2027-03-16 11:00:00 Z", parts.files)))
    write(parts.second, {"extensions.csv": f"student,{row}\n"})
    assert "Name each part" in parts.pa4("merge", parts.out, parts.second, status=2)
    write(parts.second, {"extensions.csv": "part,student," + row.replace("ann", "pretrained,ann")})
    assert totals(parts) == ["50", "50"]


def test_a_part_that_is_merged_alone_does_not_pass_over_its_row_in_another_s_file(parts):
    parts.read(gradescope((1, ["ann"], EARLY, work())))
    parts.give_30()
    read_second(parts, gradescope((2, ["ann"], "2027-03-16 11:00:00 Z", parts.files)))
    write(parts.out, {"extensions.csv": "student,part,days\nann,discourse,2\nbo,pretrained,2\n"})
    parts.pa4("merge", parts.second)
    write(parts.out, {"extensions.csv": "student,part,days\nann,pretrained,2\n"})
    assert "in one command" in parts.pa4("merge", parts.second, status=2)
    assert totals(parts) == ["80", "50"]
    parts.pa4("merge", parts.second)


@pytest.mark.parametrize("where", ["beside the folder", "in the course"])
def test_an_extension_that_is_saved_in_the_wrong_folder_is_named(parts, where):
    parts.read(gradescope((1, ["ann"], LATE, work()), (2, ["bo"], EARLY, work())))
    parts.give_30()
    stray = (parts.course_file.parent if "course" in where else parts.folder) / "Extensions.csv"
    try:
        stray.write_text("student,days\nbo,3\n", "utf-8")
        assert parts.total() == "50"
        stray.write_text("student,days\nann,3\n", "utf-8")
        assert "has not been applied there. Move it" in parts.pa4("merge", parts.out, status=2)
        assert parts.totals("--extensions", stray)["ann"] == "80"
    finally:
        stray.unlink()


def test_a_standing_extension_is_not_lost_when_a_later_part_gets_a_file_of_its_own(parts):
    parts.read(gradescope((1, ["ann"], EARLY, work())))
    parts.give_30()
    read_second(parts, gradescope((2, ["ann"], "2027-03-16 11:00:00 Z", parts.files)))
    write(parts.out, {"extensions.csv": "student,days\nann,3\n"})
    assert totals(parts) == ["80", "50"]
    write(parts.second, {"extensions.csv": "student,days\nbo,1\n"})
    assert "Name each part" in parts.pa4("merge", parts.out, parts.second, status=2)
    write(parts.out, {"extensions.csv": "student,part,days\nann,discourse,3\n"})
    assert totals(parts) == ["80", "45"]


def test_an_upload_that_cannot_be_read_spends_no_slip_day_for_certain(parts):
    parts.edit("slip_days = 0", "slip_days = 1")
    parts.read(gradescope((1, ["ann"], EARLY, work())))
    parts.give_30()
    read_second(parts, gradescope((2, ["ann"], "2027-03-16 11:00:00 Z", parts.files)))
    write(parts.folder, {"fix.rar": b"Rar!\x1a\x07\x00abcdefgh"})
    parts.grade("fix.rar", "--student", "ann", "--at", "2027-03-04 11:00")
    assert totals(parts)[1] == "it is not known how many slip days an earlier part used"
