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


@pytest.mark.parametrize(("right", "wrong"), ["ab", "ba"])
def test_equal_claims_are_held_whichever_comes_first(assess, right, wrong):
    result = assess(inside(right, RIGHT) | inside(wrong, SLIP))
    assert {score for _, score in result.choices} == {40, 50}


def test_a_notebook_is_one_version_of_all_the_files(assess):
    books = {
        "draft.ipynb": notebook_of(
            CORPUS.replace("max_len", "most"), MODEL.replace("torch.sin", "torch.tan")
        ),
        "final.ipynb": notebook_of(CORPUS, MODEL),
    }
    assert [files for files, _ in assess(books).choices] == [["draft.ipynb"], ["final.ipynb"]]


def test_mended_copies_of_two_files_are_tried_together(assess):
    files = SLIP | {"corpus.py": NO_DATASET, "corpus_v2.py": CORPUS, "model_v2.py": MODEL}
    assert (["corpus_v2.py", "model_v2.py"], 50) in assess(files).choices


def test_a_class_s_loose_files_are_uploads_whatever_a_browser_called_them(term):
    book = notebook_of(CORPUS, MODEL)
    names = {"ann.ipynb.json": book, "bo": book, "cy.py.txt": CORPUS + MODEL, "notes.txt": "Hi"}
    assert "left out: notes.txt\n" in term.read(names)
    assert [row["status"] for row in term.table("grades.csv")] == ["graded"] * 3


def test_a_mended_helper_beside_the_same_file_is_a_copy_too(assess):
    files = RIGHT | {"model.py": MODEL + "from patches import *\n"}
    broken = "class PositionalEmbedding:\n    pass\n"
    result = assess(files | {"patches.py": broken} | inside("new", files | {"patches.py": "A = 1"}))
    assert result.score < 50
    assert max(score for _, score in result.choices) == 50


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
