"""Grades that rest on a guess about an upload are held. Right code earns 50, the report 30."""

import pytest
from support import inside, notebook_of, write, zipped
from terms import RIGHT, canvas, moodle

from pa4.commands import grade_class, rule
from pa4.grading.grader import Grader
from pa4.intake import MOST_RIVALS, read_submission

MODEL, CORPUS = RIGHT["model.py"], RIGHT["corpus.py"]
PATCH = "PositionalEmbedding.forward = lambda self, x: "
NO_POSITIONS = f"{MODEL}{PATCH}None\n"  # It costs 10.
NO_DATASET = CORPUS + "\nPDTBDataset = None\n"  # It costs 15.
SLIP = {**RIGHT, "model.py": NO_POSITIONS, "report.pdf": "%PDF"}
USES_HELPER = SLIP | {
    "model.py": f"{MODEL}import helpers\nif helpers.IS_RIGHT is not True:\n    {PATCH}None\n"
}
BAD_HELPER, GOOD_HELPER = "IS_RIGHT = False\n", "IS_RIGHT = True\n"
DIFFER = "copies in the upload earn different points"
IN_DOUBT = "the lost points may not be the student's fault"
MENDED_COPIES = {
    "fixed.zip/model.py": {"fixed.zip": zipped(RIGHT)},
    "a.zip/b.zip/model.py": {"a.zip": zipped({"b.zip": zipped({"model.py": MODEL})})},
    "model_v2.py": {"model_v2.py": MODEL},
    "final/model.py": inside("final", RIGHT),
    "tasks.ipynb": {"tasks.ipynb": notebook_of(MODEL)},
}


@pytest.fixture
def term(term, monkeypatch):
    for command in (grade_class, rule):
        monkeypatch.setattr(command, "Grader", Grader)
    return term


@pytest.fixture
def assess(grader, tmp_path):
    return lambda files: grader.assess(read_submission(write(tmp_path, files), grader.part))


@pytest.mark.parametrize("name", MENDED_COPIES)
def test_a_copy_that_earns_more_is_named_with_its_points(assess, name):
    result = assess(SLIP | MENDED_COPIES[name])
    assert result.choices == [(["model.py"], 40), ([name], 50)]
    assert result.review == [
        f"Its copies differ, and the first was graded: model.py earns 40; {name} earns 50."
    ]


@pytest.mark.parametrize(
    "files",
    [
        RIGHT | {"old.zip": zipped(SLIP)},
        SLIP | {"model_old.py": NO_POSITIONS + "UNUSED = 1\n"},
        SLIP | {"backup.zip": zipped(SLIP | {"corpus.py": NO_DATASET})},
    ],
)
def test_a_copy_that_earns_no_more_bothers_nobody(assess, files):
    result = assess(files)
    assert (result.review, result.choices, result.doubts) == ([], [], [])


@pytest.mark.parametrize("name", ["final.zip", "model_v2.py"])
def test_a_whole_copy_that_earns_less_may_be_the_one_that_was_meant(assess, name):
    worse = zipped(SLIP) if name.endswith(".zip") else NO_POSITIONS
    assert [score for _, score in assess(RIGHT | {name: worse}).choices] == [50, 40]


@pytest.mark.parametrize(("right", "wrong"), ["ab", "ba"])
def test_equal_claims_are_held_whichever_comes_first(assess, right, wrong):
    result = assess(inside(right, RIGHT) | inside(wrong, SLIP))
    assert {score for _, score in result.choices} == {40, 50}


def test_a_notebook_is_one_version_of_all_the_files(assess):
    books = {
        "a.ipynb": notebook_of(
            CORPUS.replace("max_len", "most"), MODEL.replace("torch.sin", "torch.tan")
        ),
        "b.ipynb": notebook_of(CORPUS, MODEL),
    }
    assert [files for files, _ in assess(books).choices] == [["a.ipynb"], ["b.ipynb"]]


def test_mended_copies_of_two_files_are_tried_together(assess):
    files = SLIP | {"corpus.py": NO_DATASET, "corpus_v2.py": CORPUS, "model_v2.py": MODEL}
    assert (["corpus_v2.py", "model_v2.py"], 50) in assess(files).choices


def test_a_class_s_loose_files_are_uploads_whatever_a_browser_called_them(term):
    book = notebook_of(CORPUS, MODEL)
    names = {"ann.ipynb.json": book, "bo": book, "cy.py.txt": CORPUS + MODEL, "notes.txt": "Hi"}
    assert "left out: notes.txt\n" in term.read(names)
    assert [row["status"] for row in term.table("grades.csv")] == ["graded"] * 3


@pytest.mark.parametrize("name", ["new/helpers.py", "helpers (1).py"])
def test_a_second_copy_of_a_helper_is_tried_too(assess, name):
    result = assess(USES_HELPER | {"helpers.py": BAD_HELPER, name: GOOD_HELPER})
    assert result.choices == [(["helpers.py"], 40), ([name], 50)]


@pytest.mark.parametrize("first", [{"helpers.py": BAD_HELPER}, {}])
@pytest.mark.parametrize("more", [{}, {"report.pdf": "%PDF"}, {"corpus.py": CORPUS}])
def test_a_helper_that_is_emailed_later_mends_the_work(term, first, more):
    term.read(canvas("ann", 100, USES_HELPER | first))
    assert "lies over" in term.email("ann", {"helpers.py": GOOD_HELPER} | more)
    term.give_30()
    assert term.total() == "80"


def test_a_helper_in_a_later_upload_may_mend_the_work(term):
    term.read(canvas("ann", 100, USES_HELPER | {"helpers.py": BAD_HELPER}))
    term.give_30()
    term.read(canvas("ann", 200, {"helpers-1.py": GOOD_HELPER}))
    assert term.total() == "the last upload has only part of the work"
    assert term.settle("--over") == "80"


def test_a_later_attempt_s_helper_beats_one_in_an_earlier_zip(term):
    first = zipped(USES_HELPER | {"helpers.py": BAD_HELPER})
    start = "PA4_ann_attempt_2027-02-0{}-11-00-00_"
    term.read({f"{start.format(1)}all.zip": first, f"{start.format(2)}helpers.py": GOOD_HELPER})
    term.give_30()
    assert term.total() == "80"


@pytest.mark.parametrize("name", ["helpers.py", "helpers_fixed.py", "new_helpers.py"])
def test_a_later_attempt_s_helper_is_tried_under_any_folder_or_name(term, name):
    model = USES_HELPER["model.py"].replace("import helpers", "from lib import helpers")
    first = zipped(USES_HELPER | {"model.py": model, "lib/helpers.py": BAD_HELPER})
    start = "PA4_ann_attempt_2027-02-0{}-11-00-00_"
    term.read({f"{start.format(1)}all.zip": first, f"{start.format(2)}{name}": GOOD_HELPER})
    term.give_30()
    assert term.total() == DIFFER
    assert term.settle(name) == "80"


@pytest.mark.parametrize("more", [{}, {"corpus.py": CORPUS}])
@pytest.mark.parametrize(("first", "total"), [(BAD_HELPER, IN_DOUBT), (GOOD_HELPER, "80")])
def test_an_emailed_helper_under_a_new_name_is_not_passed_over(term, first, total, more):
    term.read(canvas("ann", 100, USES_HELPER | {"helpers.py": first}))
    term.email("ann", {"helpers_v2.py": GOOD_HELPER} | more)
    term.give_30()
    assert term.total() == total


def test_emailed_settings_take_the_place_of_the_earlier_ones(term):
    helper = "import json\nIS_RIGHT = json.load(open('Config.json'))\n"
    term.read(canvas("ann", 100, USES_HELPER | {"helpers.py": helper, "Config.json": "false"}))
    term.email("ann", {"Config.json": "true"})
    term.give_30()
    assert term.total() == "80"


def test_a_readable_file_lies_over_an_upload_that_could_not_be_read(term):
    term.read(canvas("ann", 100, SLIP))
    term.email("ann", {"model.py": MODEL.encode("utf-16")})
    term.give_30()
    assert term.total() == "could not be read"
    term.email("ann", {"model.py": MODEL})
    assert term.total() == "80"


def test_work_that_only_an_unread_upload_may_have_is_not_given_up(term):
    term.read(canvas("ann", 100, SLIP | {"model.py": MODEL.encode("utf-16")}))
    term.email("ann", {"model.py": MODEL, "report.pdf": "%PDF"})
    term.give_30()
    assert term.total() == IN_DOUBT


def test_more_copies_than_are_tried_leave_a_doubt(assess):
    copies = {f"model_{n}.py": f"{NO_POSITIONS}N = {n}\n" for n in range(MOST_RIVALS + 1)}
    assert assess(SLIP | copies).doubts == ["It has too many copies of the work to try them all."]


def test_a_corrected_zip_holds_the_total_until_staff_choose(term):
    term.read(moodle("ann", SLIP | {"corpus.py": NO_DATASET}))
    term.give_30()
    assert term.total() == "55"
    export = moodle("ann", SLIP | {"corpus.py": NO_DATASET, "fixed.zip": zipped(RIGHT)})
    term.read(export)
    assert term.total() == DIFFER
    assert "fixed.zip/corpus.py with fixed.zip/model.py earns 50" in term.explain()
    assert "There are: corpus.py with model.py;" in term.rule("ann", "--use", "x.py", status=2)

    term.rule("ann", "--use", "fixed.zip/model.py", "--use", "fixed.zip/corpus.py")
    assert term.total() == "80"
    assert "staff chose among the copies" in term.explain()
    term.read(export)
    assert term.total() == "80"
    term.rule("ann", "--use", "model.py", "--use", "corpus.py")
    assert term.total() == "55"


def test_an_earlier_attachment_of_one_canvas_submission_is_tried_too(term):
    files = {"pa4.zip": zipped(RIGHT), "experiments.zip": zipped(SLIP), "report.pdf": "%PDF"}
    term.read(canvas("ann", 100, files))
    term.give_30()
    assert term.total() == DIFFER
    assert term.settle("pa4.zip/model.py") == "80"


def test_copies_are_still_weighed_under_an_emailed_piece(term):
    term.read(canvas("ann", 100, SLIP | {"corpus.py": NO_DATASET, "model_v2.py": MODEL}))
    term.email("ann", {"corpus.py": CORPUS})
    term.give_30()
    assert term.total() == DIFFER
    assert term.settle("model_v2.py") == "80"


@pytest.mark.parametrize(
    "files",
    [
        SLIP | {"fixed.rar": b"Rar!\x1a\x07"},
        SLIP | {"model.py": f"{MODEL}import einx\n{PATCH}einx.id(x)\n"},
        SLIP | {"model.py": f"{MODEL}import socket\n{PATCH}socket.socket()\n"},
    ],
)
def test_points_that_the_grader_may_have_cost_are_held(term, files):
    term.read(moodle("ann", files))
    term.give_30()
    assert term.total() == IN_DOUBT
    assert term.settle("--keep-grade") == "70"
    term.read(moodle("ann", files | {"corpus.py": CORPUS + "NEW = 1\n"}))
    assert term.total() == IN_DOUBT
    term.rule("--all", "--keep-grade")
    assert term.total() == "70"
