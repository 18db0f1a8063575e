"""Staff mend an upload. Right code earns 50, the report 30, and a slip or a late day costs 10."""

import pytest
from support import write
from terms import canvas, gradescope, work

SLIP = work("encoder")
FIX = {"model.py": work()["model.py"]}
EARLY, LATE = "2027-03-01 11:00", "2027-03-04 11:00"


@pytest.fixture
def term(term):
    term.charge_lateness()
    return term


def test_a_repair_needs_no_time_and_keeps_the_marks(term):
    term.read(canvas("ann", 100, SLIP))
    term.give_30()
    assert term.total() == "70"
    said = term.repair("ann_1001", FIX)
    assert "lies over ann_1001 as a repair" in said and "staff repaired the upload" in said
    assert term.total() == "80"
    assert "Staff repaired it with ann_1001-repair" in term.explain()


def test_a_repair_is_as_late_as_its_upload_whoever_says_how_late_that_is(term):
    term.read(canvas("ann", 100, SLIP, is_late=True))
    term.give_30()
    term.repair("ann_1001", FIX)
    assert term.total() == "late by an unknown time"
    write(term.out, {"extensions.csv": f"student,handed in\nann,{LATE}\n"})
    assert term.total() == "50"
    term.rule("ann", "--at", "2027-03-02 11:00")
    assert term.total() == "70"
    term.rule("ann", "--on-time")
    assert term.total() == "80"


def test_a_repair_is_for_the_whole_group(term):
    term.read(gradescope((1, ["ann", "bo"], f"{EARLY}:00 Z", SLIP)))
    term.give_30()
    term.repair("submission_1", FIX)
    assert [term.total("ann"), term.total("bo")] == ["80", "80"]


def test_a_repair_counts_only_while_its_upload_does(term):
    term.read(canvas("ann", 100, SLIP))
    term.read(canvas("ann", 200, work("dataset", "encoder")))
    term.give_30()
    assert "but ann_1001@2 counts" in term.repair("ann_1001@1", FIX)
    assert term.settle("--keep-grade") == "55"
    term.rule("ann", "--count", "ann_1001@1")
    assert term.total() == "80"


def test_an_email_lies_over_a_repair(term):
    term.read(gradescope((1, ["ann"], "2027-03-01 10:00:00 Z", SLIP)))
    term.email("ann", {"corpus.py": SLIP["corpus.py"] + "# fails dataset\n"}, "--at", EARLY)
    term.give_30()
    term.repair("submission_1", FIX)
    assert term.total() == "65"


@pytest.mark.parametrize("more", [(), ("nothing",)])
def test_a_new_upload_that_still_needs_the_repair_is_held(term, more):
    term.read(canvas("ann", 100, SLIP))
    term.repair("ann_1001", FIX)
    term.read(canvas("ann", 200, work("encoder", *more, pdf="second")))
    term.give_30()
    assert "Staff repaired ann_1001@1. That earned more for encoder" in term.explain()
    term.repair("ann_1001@2", FIX)
    assert term.total() == "80"


def test_an_upload_that_cannot_be_read_is_repaired_with_a_copy(term):
    term.read(canvas("ann", 100, {"work.zip": "PK damaged"}))
    term.repair("ann_1001", work())
    term.give_30()
    assert term.total() == "80"


def test_a_repair_can_be_dropped_and_survives_a_new_download(term):
    term.read(canvas("ann", 100, SLIP))
    term.give_30()
    term.repair("ann_1001", FIX)
    term.read(canvas("ann", 100, SLIP) | canvas("bo", 200, SLIP), "--only")
    assert term.total() == "80"
    term.pa4("grade-class", "--out", term.out, "--forget", "ann_1001-repair")
    assert term.total() == "70"


def test_a_repair_holds_an_override(term):
    term.read(canvas("ann", 100, SLIP))
    term.give_30()
    term.mark("ann", override=75, reason="It does not load.")
    assert term.total() == "75"
    term.repair("ann_1001", FIX)
    assert term.total() == "an upload has come since the override"


@pytest.mark.parametrize(
    ("upload", "flags", "said"),
    [("nobody", [], "is not the name of one attempt"), ("ann_1001", ["--at", LATE], "alone")],
)
def test_a_repair_that_is_unclear_is_refused(term, upload, flags, said):
    term.read(canvas("ann", 100, SLIP))
    assert said in term.repair(upload, FIX, *flags, status=2)


@pytest.mark.parametrize("is_repaired", [True, False])
def test_an_edit_by_staff_in_a_plain_folder_does_not_make_it_late_unasked(term, is_repaired):
    write(term.folder / "class/ann", SLIP)
    term.grade("class", "--at", EARLY)
    term.give_30()
    if is_repaired:
        write(term.folder / "class/ann", FIX)
        term.grade("class/ann/model.py", "--repairs", "ann")
    else:
        write(term.folder / "class/ann", {"model.py": SLIP["model.py"] + "# See line 32.\n"})
    term.hand_in("class", "bo")
    term.grade("class", "--at", LATE)
    assert term.total() == "more than one upload"
    assert term.settle("ann@1") == ("80" if is_repaired else "70")


def test_a_late_upload_of_the_repaired_file_is_not_charged_unasked(term):
    term.read(canvas("ann", 100, SLIP))
    term.give_30()
    term.repair("ann_1001", FIX)
    term.read(canvas("ann", 200, work(), is_late=True))
    term.rule("ann", "--at", LATE)
    assert term.total() == "more than one upload"


@pytest.mark.parametrize("system", ["canvas", "gradescope"])
@pytest.mark.parametrize(("repairs", "total"), [(True, "80"), (False, "70")])
def test_a_new_download_does_not_undo_an_edit_of_the_last_unasked(term, system, repairs, total):
    for files in (work(), SLIP):
        upload = (1, ["ann"], f"{EARLY}:00 Z", files)
        term.read(canvas("ann", 100, files) if system == "canvas" else gradescope(upload))
    term.give_30()
    assert "The copy of this upload in export1.zip has other code" in term.explain()
    assert term.total() == "the lost points may not be the student's fault"
    if repairs:
        term.repair("ann_1001@2" if system == "canvas" else "submission_1", FIX)
    else:
        term.rule("ann", "--keep-grade")
    assert term.total() == total


def test_what_another_student_does_with_the_same_file_does_not_lift_a_hold(term):
    term.read(canvas("ann", 100, SLIP) | canvas("bo", 110, work("dataset")))
    term.repair("ann_1001", FIX)
    term.email("bo", FIX, "--at", EARLY)
    broken = {**SLIP, "corpus.py": SLIP["corpus.py"] + "# fails dataset\n"}
    term.read(canvas("ann", 200, SLIP) | canvas("bo", 210, broken, is_late=True))
    term.give_30()
    assert term.total() == "the lost points may not be the student's fault"


def test_a_gain_in_another_task_does_not_hide_the_loss_of_a_repair(term):
    first = {**SLIP, "corpus.py": SLIP["corpus.py"] + "# fails dataset\n"}
    term.read(canvas("ann", 100, first))
    term.repair("ann", FIX)
    term.read(canvas("ann", 200, SLIP))
    term.give_30()
    assert term.total() == "the lost points may not be the student's fault"
    assert "ann_1001@1, ann_1001@2" in term.repair("ann", FIX, status=2)


@pytest.mark.parametrize(("ruling", "total"), [(["--on-time"], "80"), (["--at", LATE], "50")])
def test_a_folder_that_is_mended_in_place_does_not_take_another_student_s_time(term, ruling, total):
    write(term.folder / "class/ann", SLIP)
    term.grade("class", "--at", EARLY)
    term.give_30()
    write(term.folder / "class/ann", FIX)
    term.hand_in("class", "bo")
    term.grade("class", "--at", LATE)
    assert term.total() == "more than one upload"
    term.rule("ann", *ruling)
    assert term.total() == total


def test_what_a_repair_supplied_is_not_called_missing(term):
    write(term.folder / "class/ann", {"corpus.py": SLIP["corpus.py"]})
    term.grade("class", "--at", EARLY)
    assert "It has no MiniTransformerEncoder" in term.explain()
    write(term.folder / "mended", FIX)
    term.grade("mended/model.py", "--repairs", "ann")
    assert "50 points. As handed in, it had no MiniTransformerEncoder" in term.explain()
