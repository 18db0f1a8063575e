import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import POINTS, edited, feedback, inside, notebook_of, scores, solved, write, zipped

from pa4.intake import listing, read_submission

RIGHT, STARTER = solved(*POINTS), solved()
WRONG = edited({"sqrt(self.head_dim)": "sqrt(self.embed_size)"})
MODEL, CORPUS = RIGHT["model.py"], RIGHT["corpus.py"]
MESSES = {
    "nested": inside("pa4/ann", RIGHT),
    "a deeper second copy": {**RIGHT, **inside("scratch", WRONG)},
    "an untouched starter above": {**STARTER, **inside("mine/work", RIGHT)},
    "clutter": {
        **inside("a/b", RIGHT),
        **inside("__MACOSX", WRONG),
        **inside(".ipynb_checkpoints", WRONG),
        **inside("myenv", {**WRONG, "pyvenv.cfg": ""}),
        ".DS_Store": b"\0",
        "best.pt": bytes(5 * 2**20),
    },
    "other names": {"Model.py": MODEL, "corpus (1).py": CORPUS},
    "uploaded again": {"model-1.py": MODEL, "corpus-2.py": CORPUS, **STARTER},
    "from Windows": {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in RIGHT.items()},
    "a zip inside": {"report.pdf": "", "code.zip": zipped(inside("code", RIGHT))},
    "a broken zip of data beside": {**RIGHT, "glove.zip": "not a zip"},
    "an edited file beside a notebook": {**RIGHT, "pa4.ipynb": notebook_of(*WRONG.values())},
}


@pytest.fixture
def upload(tmp_path, part):
    def read(files, as_zip=True):
        if as_zip:
            return read_submission(write(tmp_path, {"up.zip": zipped(files)}) / "up.zip", part)
        return read_submission(write(tmp_path / "up", files), part)

    return read


@pytest.mark.parametrize("as_zip", [False, True])
@pytest.mark.parametrize("mess", MESSES)
def test_a_mess_gives_the_clean_files(upload, mess, as_zip):
    submission = upload(MESSES[mess], as_zip)
    assert submission.sources == RIGHT
    assert submission.review == []


def test_the_student_is_told_which_copy_was_graded(upload):
    notes = upload(MESSES["a deeper second copy"]).notes
    assert "Graded model.py as model.py, and not the upload's scratch/model.py." in notes
    assert upload(RIGHT).notes == []


def test_a_true_tie_keeps_both_copies(upload):
    first = upload({**inside("a", RIGHT), **inside("b", WRONG)})
    (rival,) = first.rivals
    assert (first.choice, first.sources) == (["a/model.py"], RIGHT)
    assert (rival.choice, rival.sources, rival.is_tie) == (["b/model.py"], WRONG, True)


def test_an_archive_of_too_many_files_does_not_stop_the_work_beside_it(upload):
    data = zipped({f"{number}.csv": "" for number in range(9999)})
    submission = upload({**RIGHT, "data.zip": data})
    assert submission.sources == RIGHT
    assert submission.doubts == ["Not read: with data.zip, it has more than 10,000 files."]


def test_backslashes_are_folders(upload):
    assert upload({f"pa4\\{name}": text for name, text in RIGHT.items()}).sources == RIGHT


def test_links_and_paths_that_leave_are_not_followed(upload, tmp_path, part):
    outside = write(tmp_path / "outside", RIGHT)
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked/model.py").symlink_to(outside / "model.py")
    (tmp_path / "linked/folder").symlink_to(outside)
    assert read_submission(tmp_path / "linked", part).sources == {}

    link = zipfile.ZipInfo("model.py")
    link.external_attr = 0o120777 << 16
    escapes = {"../model.py": MODEL, "/model.py": MODEL, "C:\\model.py": MODEL, link: "/x"}
    assert upload(escapes).sources == {}


def test_archives_past_the_limits_are_refused_with_the_reason(upload, monkeypatch):
    nested = zipped(RIGHT)
    for _ in range(3):
        nested = zipped({"inner.zip": nested})
    assert "over 3 deep" in upload({"inner.zip": nested}).review[0]
    assert "larger than 1 MB" in upload({"model.py": "#" * 2**21}).review[0]
    assert "is not a whole zip" in upload({"code.zip": "junk"}).review[0]
    monkeypatch.setattr(listing, "MOST_FILES", 50)
    many = {f"{number}.txt": "" for number in range(60)}
    assert "more than 50 files" in upload({**RIGHT, **many}).notes[0]
    assert upload({**RIGHT, **inside("env", {**many, "pyvenv.cfg": ""})}).sources == RIGHT
    with pytest.raises(listing.Refused, match="too many entries"):
        next(listing.list_zip(listing.open_zip(zipped(many), most_index_mb=0), "up.zip"))


@given(place=st.integers(0, 10**6), byte=st.integers(0, 255))
def test_a_damaged_zip_never_raises(tmp_path_factory, part, place, byte):
    content = io.BytesIO(zipped({"model.py": "x = 1", "corpus.py": "y = 2"})).getbuffer()
    content[place % len(content)] = byte
    folder = write(tmp_path_factory.mktemp("zip"), {"up.zip": bytes(content)})
    submission = read_submission(folder / "up.zip", part)
    assert submission.sources or submission.review


@pytest.mark.parametrize(
    "line", ["from .tools import root", "from starter_src.tools import root", "from tools import *"]
)
def test_helpers_missing_packages_and_a_broken_run_py_are_free(upload, grader, line):
    model = MODEL.replace("math.sqrt(", "root(")
    files = {
        "corpus.py": f"!pip install nltk\nimport absent_package\nabsent_package.fetch()\n{CORPUS}",
        "model.py": f"{line}\n{model}",
        "tools.py": "def root(x): return x ** 0.5",
        "run.py": "def (",
    }
    assert grader.grade(upload(inside("src", files)))["score"] == 50


def test_using_a_missing_package_lists_what_is_installed(grade):
    results = grade(edited({"half = self": "import absent\nabsent.f()\nhalf = self"}))
    assert scores(results) == {**POINTS, "positions": 0}
    assert "The grader has Python's standard library and torch, numpy" in feedback(results)


@pytest.mark.parametrize(
    ("text", "said"),
    [("x = (\n", "corpus.py, line 1, has a syntax error"), ("<<<<<<< HEAD\n", "a git merge")],
)
def test_a_broken_file_costs_only_its_tasks(upload, grader, text, said):
    results = grader.grade(upload({"model.py": MODEL, "corpus.py": text}))
    assert scores(results) == {**POINTS, "dataset": 0}
    assert said in feedback(results, "dataset")


def test_a_notebook_wins_over_the_starter_and_its_training_is_not_run(upload, grader):
    training = "vocab = exit()\nmask = exit()\nwhile True: pass"
    cells = ("%matplotlib inline\nBASE = 1e4", CORPUS, MODEL.replace("10000.0", "BASE"), training)
    results = grader.grade(upload({**STARTER, "mine.ipynb": notebook_of(*cells)}))
    assert results["score"] == 50
    assert results["extra_data"]["notes"] == [
        "Graded mine.ipynb as corpus.py, and not the upload's corpus.py.",
        "Graded mine.ipynb as model.py, and not the upload's model.py.",
    ]


def test_a_broken_cell_costs_only_its_task(upload, grader):
    broken = "class MiniTransformerEncoder(nn.Module):\n    def forward(:"
    results = grader.grade(upload({"mine.ipynb": notebook_of(CORPUS, MODEL, broken)}))
    assert scores(results) == {**POINTS, "encoder": 0}
    assert "in cell 3, line 2 of the notebook" in feedback(results)
