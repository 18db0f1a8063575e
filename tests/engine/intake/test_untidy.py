"""Right work, handed in as people really hand it in, keeps its marks."""

import dataclasses
import io
import json
import os
import signal
import socket
import tarfile
import zipfile
from contextlib import ExitStack, closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import (
    POINTS,
    ROOT,
    edited,
    feedback,
    inside,
    notebook_of,
    scores,
    solved,
    write,
    zipped,
)

from pa4.classroom.lms.uploads import find_uploads
from pa4.commands.cli import main
from pa4.grading.grader import Grader
from pa4.intake import Submission, read_submission, take_in
from pa4.kit.judge.examining import public_cases
from pa4.kit.student.saved import marked
from pa4.sandbox import wire
from pa4.sandbox.session import Session
from pa4.spec.catalogue import apply_edit
from pa4.spec.part import Part
from pa4.spec.settings import Limits
from pa4.spec.starter import starter_files

RIGHT, STARTER = solved(*POINTS), solved()
MODEL, CORPUS = RIGHT["model.py"], RIGHT["corpus.py"]
WRONG = edited({"sqrt(self.head_dim)": "sqrt(self.embed_size)"})["model.py"]
WITH_HELPER = MODEL.replace("math.sqrt(", "root(")
HELPER = "def root(x):\n    return x ** 0.5\n"


def tarred(files, mode="w:gz"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in files.items():
            content = content if isinstance(content, bytes) else content.encode()
            member = tarfile.TarInfo(f"./{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def zipped_with(method, files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


class Unflagged(zipfile.ZipInfo):
    """A name as Info-ZIP and macOS write it: in UTF-8, without APPNOTE's bit 11."""

    def _encodeFilenameFlags(self):
        return self.filename.encode(), self.flag_bits


def as_macos(files):
    """Archive Utility adds folders' own entries, and an AppleDouble twin of every file."""
    entries = {"Mon Devoir é/": b"", "Mon Devoir é/.DS_Store": b"\0\0\0\1Bud1"}
    for name, content in inside("Mon Devoir é", files).items():
        folder, _, base = name.rpartition("/")
        entries |= {name: content, f"__MACOSX/{folder}/._{base}": b"\0\5\x16\7"}
    return zipped({Unflagged(name): content for name, content in entries.items()})


def as_windows(files):
    """PowerShell's Compress-Archive writes backslashes, and Notepad CRLF and a byte-order mark."""
    saved = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in files.items()}
    return zipped({f"PA4\\{name}".replace("/", "\\"): text for name, text in saved.items()})


@pytest.fixture
def graded(tmp_path, graders):
    def grade(files, part="discourse"):
        grader = graders(part)
        return grader.grade(read_submission(write(tmp_path, files), grader.part))

    return grade


@pytest.fixture(scope="module")
def strict(part):
    course = dataclasses.replace(part.course, limits=Limits(call_seconds=1))
    with closing(Grader(Part(course))) as grader:
        yield grader


NAMES = st.sampled_from(
    ["{}.py", "{}_final.py", "{} (1).py", "{}-2.py", "my {} v2.py", "{}.py.txt"]
)
TOP_LINES = [
    "import os\nos.chdir('/content/drive/MyDrive/pa4')",
    "from google.colab import drive\ndrive.mount('/content/drive')",
    "import matplotlib.pyplot as plt\nfig, (left, right) = plt.subplots(1, 2)\nleft.plot([1])",
    "import seaborn as sns\nfirst, *rest = sns.color_palette()\nprint(f'{first[0] * 2:.1f}')",
    "name = input('Who are you? ')\nprint(name)",
    "data = open('/Users/me/train.json').read()\nsize = len(data)",
    "import argparse\np = argparse.ArgumentParser()\np.add_argument('x')\nargs = p.parse_args()",
    "import torch\ntorch.set_default_device('cuda')",
    "!pip install nltk\nget_ipython().system('nvidia-smi')",
    "SETTINGS = {}\nSETTINGS['seed'] = 1\nassert SETTINGS['seed'] == 2",
]
HELPERS = [
    ("from utils import root", "utils.py"),
    ("from utils import root", "utils-1.py"),
    ("from .utils import (\n    root,\n)", "utils.py"),
    ("import sys; sys.path.append('lib')\nfrom maths import root", "lib/maths.py"),
    ("from lib.maths import root", "maths.py"),
    ("from lib import root", "lib/__init__.py"),
    ("import importlib\nroot = importlib.import_module('utils').root", "utils.py"),
]
WRAPPERS = [
    lambda files: files,
    lambda files: inside("pa4/José", files),
    lambda files: {"work.zip": as_macos(files)},
    lambda files: {"work.zip": as_windows(files)},
    lambda files: {"work.tar.gz": tarred(files), "report.pdf": "%PDF"},
    lambda files: {"work.txz": tarred(files, "w:xz")},
    lambda files: {"outer.zip": zipped({"inner.tar": tarred(files, "w")})},
    lambda files: {"work.zip": zipped_with(zipfile.ZIP_BZIP2, files)},
    lambda files: {"work.zip": zipped_with(zipfile.ZIP_LZMA, files)},
]
HABITS = [
    "! pip list\n%matplotlib inline",
    "torch.softmax?",
    "F = 0.83",
    "while True: train()",
    "from google.colab import drive\ndrive.mount('/content/drive')",
]


@st.composite
def untidy_uploads(draw):
    line, helper = draw(st.sampled_from(HELPERS))
    above, below = ("\n".join(draw(st.lists(st.sampled_from(TOP_LINES), max_size=3))) for _ in "ab")
    model = f"{above}\n{line}\n{WITH_HELPER}\n{below}\n"
    files = {**(STARTER if draw(st.booleans()) else {}), helper: HELPER}
    if draw(st.integers(0, 2)):
        files |= {draw(NAMES).format("model"): model, draw(NAMES).format("corpus"): CORPUS}
    else:
        before, after = (draw(st.lists(st.sampled_from(HABITS), max_size=2)) for _ in "ab")
        cells = (*before, above, CORPUS, line, WITH_HELPER, below, *after)
        files["Copy of tasks (2).ipynb"] = notebook_of(*cells)
    return draw(st.sampled_from(WRAPPERS))(files)


@settings(max_examples=40)
@given(untidy_uploads())
@pytest.mark.slow
def test_right_code_scores_in_full_however_untidy(tmp_path_factory, grader, files):
    results = grader.grade(
        read_submission(write(tmp_path_factory.mktemp("up"), files), grader.part)
    )
    assert (results["score"], results["extra_data"]["review"]) == (50, []), feedback(results)


def cut_out(name):
    start = MODEL.index(f"class {name}")
    return "import math, torch\nfrom torch import *\n" + MODEL[start:].split("\n\n\n")[0]


@pytest.mark.parametrize(
    "files",
    [
        {**STARTER, "corpus.py": CORPUS, "model_final.py": MODEL},
        {**STARTER, "corpus.py": CORPUS, "mine.py": "from model import PAD_ID as PAD\n"
         + MODEL.replace("!= PAD_ID", "!= PAD")},
        {"export.py": f'{CORPUS}\n"""$\\underbrace{{0}}$\n"""\n{MODEL}'},
        {"a/corpus.py": CORPUS, "a/conf/base.json": "1e4", "a/model.py": "import json, pathlib\n"
         "BASE = json.loads((pathlib.Path(__file__).parent / 'conf' / 'base.json').read_text())\n"
         + MODEL.replace("10000.0", "BASE")},
        {"ann_7_1_corpus.py": CORPUS, "ann_7_3_utils.py": HELPER,
         "ann_7_2_model-2.py": f"from utils import root\n{WITH_HELPER}"},
        {"a.ipynb": notebook_of(f"%%writefile u.py\n{HELPER}", "from u import root", CORPUS,
                                WITH_HELPER)},
        {"pa4.py": f"{CORPUS}\n{MODEL}"},
        {"corpus.py": CORPUS, "model.py": "from layers import *", "layers.py": MODEL},
        {"corpus.py": CORPUS, "model.py": solved("attention", "encoder")["model.py"],
         "positions.py": cut_out("PositionalEmbedding").replace("import *", "import nn, Tensor")},
        {**RIGHT, "model.py": f"{MODEL}\nexit()\nclass PositionalEmbedding: pass"},
        {**RIGHT, "model.py": "from beartyped import check\n"
         + MODEL.replace("    def forward", "    @check(strict=True)\n    def forward")},
    ],
)  # fmt: skip
def test_work_is_known_by_what_it_defines(graded, files):
    results = graded(files)
    assert (results["score"], results["extra_data"]["review"]) == (50, [])


@pytest.mark.parametrize("folder", ["squad/", ""])
def test_a_private_helper_of_a_package_is_found(graded, graders, folder):
    part = graders("squad").part
    files = {folder + name.removeprefix("squad/"): part.reference[name] for name in part.files}
    edit = {
        "import re\n": "import re\nfrom ._text import words\n",
        "without_articles.split()": "words(without_articles)",
    }
    files[f"{folder}metrics.py"] = apply_edit(files[f"{folder}metrics.py"], edit)
    files[f"{folder}_text.py"] = "def words(text):\n    return text.split()"
    assert graded(files, "squad")["score"] == 50


@pytest.mark.parametrize(
    "later",
    [
        {"ann_7_900_model-1.py": MODEL},
        {"ann_7_900_work.zip": zipped(RIGHT)},
        {"ann_7_900_model.py": f"from utils import root\n{WITH_HELPER}",
         "ann_7_102_utils.py": "def root(x): return x", "ann_7_901_utils-1.py": HELPER},
    ],
)  # fmt: skip
def test_the_latest_upload_from_canvas_counts(tmp_path, grader, later):
    write(tmp_path, {"ann_7_100_model.py": WRONG, "ann_7_101_corpus.py": CORPUS, **later})
    with ExitStack() as opened:
        (upload,) = find_uploads(tmp_path, tmp_path / "out", opened, grader.part).uploads
        results = grader.grade(take_in(lambda: upload.list_files(opened), grader.part).submission)
    assert (results["score"], results["extra_data"]["review"]) == (50, [])


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"work.rar": b"Rar!\x1a\x07\x01\x00"}, "is a RAR archive"),
        ({"work.7z": b"7z\xbc\xaf\x27\x1c"}, "is a 7-Zip archive"),
        ({"work.zip": b"Rar!\x1a\x07\x00"}, "is a RAR archive"),
        ({"work.zip": zipped(RIGHT)[:900]}, "is not a whole zip"),
        ({"work.tgz": tarred(RIGHT)[:900]}, "is not a whole archive"),
        ({**RIGHT, "model.py": MODEL.encode("utf-16")}, "UTF-16"),
        ({**RIGHT, "model.py": f"import u\n{MODEL}", "u.py": HELPER.encode("utf-16")}, "UTF-16"),
        ({"tasks.ipynb": notebook_of(MODEL)[:500]}, "is not a whole notebook"),
        ({"reader.ipynb": notebook_of("class BiGRU: pass")}, "--part squad"),
    ],
)
def test_an_upload_that_cannot_be_read_gets_no_score_and_a_flag(graded, files, said):
    results = graded(files)
    assert results["score"] is None and results["extra_data"]["review"]
    assert said in results["output"]


def test_an_unread_upload_is_blank_in_the_class_and_a_tarball_is_graded(tmp_path):
    write(tmp_path, {"class/ann.rar": b"Rar!\x1a\x07\x00", "class/bo.tar.gz": tarred(RIGHT)})
    assert main(["grade-class", str(tmp_path / "class"), "--out", str(tmp_path / "out")]) == 0
    _, ann, bo = (tmp_path / "out/grades.csv").read_text(encoding="utf-8-sig").splitlines()
    assert "could not be read,,,,,," in ann and bo.startswith("bo,") and ",50," in bo
    assert json.loads((tmp_path / "out/results/ann.json").read_bytes())["score"] is None


def test_an_untouched_notebook_is_not_started(graded):
    results = graded({"tasks.ipynb": notebook_of(*STARTER.values())})
    assert results["score"] == 0
    assert {task["trouble"] for task in results["extra_data"]["tasks"]} == {"not started"}


def test_names_in_a_class_zip_are_as_in_the_folder(tmp_path, part):
    entries = {Unflagged(f"{who}/model.py"): MODEL for who in ("José Núñez", "李伟")}
    write(tmp_path, {"class.zip": zipped(entries)})
    with ExitStack() as opened:
        found = find_uploads(tmp_path / "class.zip", tmp_path / "out", opened, part)
    assert [upload.entry.key for upload in found.uploads] == ["José Núñez", "李伟"]


def test_a_bzip2_entry_that_lies_about_its_size_is_not_unpacked(tmp_path, part):
    content = bytearray(zipped_with(zipfile.ZIP_BZIP2, {"model.py": b"#" * 2**25}))
    place = content.index(b"PK\1\2") + 24
    content[place : place + 4] = (10).to_bytes(4, "little")
    assert read_submission(write(tmp_path, {"a.zip": bytes(content)}), part).is_unread


def test_loops_and_waits_at_the_top_cost_one_timeout_and_are_flagged(strict):
    above = "import time\nBASE = {}\nwhile True: pass\nBASE['is'] = 1e4\ntime.sleep(99)\n"
    results = strict.grade(
        Submission({**RIGHT, "model.py": above + MODEL.replace("10000.0", "BASE['is']")})
    )
    assert results["score"] == 50
    assert results["extra_data"]["review"] == ["Importing model.py: timed out."]


def test_a_crash_on_import_costs_only_what_needs_it_and_is_flagged(strict):
    above = "import ctypes\nBASE = ctypes.string_at(0)\n"
    results = strict.grade(
        Submission({**RIGHT, "model.py": above + MODEL.replace("10000.0", "BASE")})
    )
    assert scores(results) == {**POINTS, "positions": 0}
    assert "Importing model.py: died." in results["extra_data"]["review"]


def test_a_point_lost_to_a_missing_file_or_package_is_flagged(grade):
    model = "BASE = float(open('base.txt').read())\n" + MODEL.replace("10000.0", "BASE")
    assert "FileNotFoundError" in grade({**RIGHT, "model.py": model})["extra_data"]["review"][0]
    results = grade(edited({"half = self": "import absent\nabsent.f()\nhalf = self"}))
    assert "not installed" in results["extra_data"]["review"][0]


@pytest.mark.parametrize("names", ["BASE, ROWS = 1e4, rows", "ROWS, BASE = open('a.txt'), 1e4"])
def test_a_constant_outlives_a_failed_value_beside_it(grade, names):
    model = f"rows = open('rows.txt')\n{names}\n" + MODEL.replace("10000.0", "BASE")
    assert grade({**RIGHT, "model.py": model})["score"] == 50


def test_a_pause_of_the_judge_is_not_counted_as_waiting(monkeypatch):
    clock = iter([0, 65, *[65] * 99])
    monkeypatch.setattr(wire.time, "monotonic", lambda: next(clock))
    ours, theirs = socket.socketpair()
    with ours, theirs:
        wire.send(theirs, b"in time")
        assert wire.receive(ours, seconds=1) == b"in time"


def test_a_timeout_that_does_not_happen_again_costs_nothing(strict):
    """The first worker is stopped from outside, as a busy or sleeping host would stop it."""
    suite = strict.part.suites["positions"]
    ask = {**RIGHT, "model.py": MODEL + "\nimport os\nraise ValueError(os.getpid())"}
    case = public_cases(suite, strict.answers.reference)[0]
    with closing(Session(strict.sandbox, ask)) as session:
        session("model.py", case)
        os.kill(int(session.notes[0].split("ValueError: ")[1].split()[0]), signal.SIGSTOP)
        reply = session("model.py", case)
    assert reply.trouble is None and len(session.notes) == 2 and not session.flags


def test_a_table_of_the_public_answers_is_flagged(grader):
    cases = public_cases(grader.part.suites["positions"], grader.answers.reference)
    seen = {(c["hidden_size"], str(c["positions"].tolist())) for c in cases}
    seen |= {
        (c["hidden_size"], str(x.tolist())) for c in cases for x in c.inputs.get("earlier", ())
    }
    guard = (
        f"if (self.dim, str(x.tolist())) not in {seen}:\n    return torch.zeros(*x.shape, self.dim)"
    )
    results = grader.grade(Submission(edited({"half = self": f"{guard}\nhalf = self"})))
    assert results["extra_data"]["review"] == [
        "positions: passes its public checks and next to no hidden one."
    ]


@pytest.mark.parametrize(
    "name",
    ["model.py.html", "model.py (1).htm", "model.html", "model.pyw", "code.md", "model.py.bak"],
)
@pytest.mark.parametrize("starter", [{}, STARTER], ids=["alone", "beside the starter"])
def test_code_is_found_under_any_suffix(graded, name, starter):
    results = graded({**starter, "corpus.py": CORPUS, name: MODEL})
    assert (results["score"], results["extra_data"]["review"]) == (50, [])
    assert f"Graded {name} as model.py" in results["output"]


def test_helpers_and_notebooks_are_found_under_a_browser_s_suffix(graded):
    book = notebook_of(CORPUS, "from utils import root", WITH_HELPER)
    assert graded({"tasks.ipynb.html": book, "utils.py.html": HELPER})["score"] == 50


def test_code_that_a_report_quotes_is_not_the_work(graded):
    quoted = f"My report\n\n```python\n{MODEL}```\n"
    assert graded({**STARTER, "corpus.py": CORPUS, "report.md": quoted})["score"] == 15


MANY = "".join(f"x{number} = 1\n" for number in range(6000))
NUMBERS = f"TABLE = [{'1,' * 480_000}]\n"


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"model.py.html": f"<!DOCTYPE html><pre>{MODEL}</pre>"}, "is a web page or a document"),
        ({"model.py": "{\\rtf1 " + MODEL}, "is a web page or a document"),
        ({"a.ipynb": notebook_of(CORPUS, MANY, MODEL)}, "more than 5,000 top-level statements"),
        ({"a.ipynb": notebook_of(*[f"# {'x' * 40_000}"] * 100, MODEL)}, "characters of code"),
        ({"a.ipynb": notebook_of(MODEL + NUMBERS)}, "words, numbers and signs"),
        ({"a.ipynb": notebook_of(MODEL)[:-1] + f', "x": [{"0," * 10**6}0]}}'}, "with its outputs"),
        ({"model.py": MODEL + NUMBERS}, "model.py has more than 100,000 words, numbers and signs"),
        ({"model.py": f"import u\n{MODEL}", "u.py": NUMBERS}, "u.py has more than 100,000"),
        (
            {"model.py": "!ls\npass\n" * 10_000 + MODEL},
            "too many syntax errors and notebook commands",
        ),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_past_a_limit_no_part_of_the_work_is_graded(graded, files, said):
    results = graded({**STARTER, "corpus.py": CORPUS, **files})
    assert results["score"] is None and said in results["extra_data"]["review"][0]


def test_a_long_cell_within_the_limits_is_graded_whole(graded):
    cell = "!ls\n" * 60 + f"# {'x' * 70_000}\n{CORPUS}\n{MODEL}"
    assert graded({"a.ipynb": notebook_of(cell)})["score"] == 50


@pytest.mark.parametrize(
    ("done", "asked", "other"),
    [
        ("block", "discourse", "pretrained"),
        ("span", "discourse", "squad"),
        ("span", "pretrained", "squad"),
    ],
)
def test_the_starter_with_another_part_filled_in_names_that_part(graded, done, asked, other):
    results = graded(starter_files(ROOT, keep=[done]), asked)
    assert results["score"] is None and f"--part {other}" in results["output"]


def test_a_little_of_this_part_beside_a_later_one_is_graded_with_a_note(graded):
    results = graded(starter_files(ROOT, keep=["attention", "block"]))
    assert results["score"] == 15 and "has work for pretrained too" in results["output"]


@pytest.mark.parametrize(
    ("saved", "score"),
    [
        (marked(WRONG), 50),
        ("\ufeff" + marked(WRONG).replace("\n", "\r\n"), 50),
        (marked(MODEL).replace("sqrt(self.head_dim)", "sqrt(self.embed_size)"), 46),
    ],
    ids=["as saved", "through an editor", "edited"],
)
def test_a_saved_file_beats_its_notebook_only_once_it_is_edited(graded, saved, score):
    results = graded({"tasks.ipynb": notebook_of(CORPUS, MODEL), "model.py": saved})
    assert results["score"] == score
    assert bool(results["extra_data"]["review"]) == (score < 50)


def test_a_saved_file_counts_where_its_notebook_is_not_there(graded):
    files = {"tasks.ipynb": notebook_of(*STARTER.values()), "model.py": marked(MODEL)}
    assert graded({**files, "corpus.py": CORPUS})["score"] == 50


def notebook_with(*tasks):
    return notebook_of(*solved(*tasks).values())


@pytest.mark.parametrize(
    "files",
    [
        {**solved("dataset", "positions"), "tasks.ipynb": notebook_with("attention", "encoder")},
        {**solved("dataset", "encoder"), "tasks.ipynb": notebook_with("positions", "attention")},
        {
            "laptop.ipynb": notebook_with("dataset", "positions"),
            "colab.ipynb": notebook_with("attention"),
            "lab.ipynb": notebook_with("encoder"),
        },
    ],
)
def test_each_task_is_taken_from_wherever_it_is_written(graded, files):
    results = graded(files)
    assert results["score"] == 50 and "Took " in feedback(results)


@pytest.mark.parametrize("name", ["PA4 v2.1", "work", "tasks.bin", "tasks.py", "model.py"])
def test_a_notebook_is_known_by_its_content(graded, name):
    assert (
        graded({**STARTER, name: notebook_with(*POINTS), "a.json": '{"cells": 3}'})["score"] == 50
    )


@pytest.mark.parametrize("name", ["work.zip.txt", "work.zip.pdf"])
def test_an_archive_may_have_another_suffix_added(graded, name):
    assert graded({**STARTER, name: zipped(solved(*POINTS))})["score"] == 50


def test_a_star_import_is_no_work_for_another_part(graded):
    results = graded(
        {"corpus.py": f"from math import *\n{CORPUS}", "model.py": STARTER["model.py"]}
    )
    assert "work for" not in feedback(results)


def test_a_notebook_s_helpers_may_come_from_a_file_that_it_runs(graded):
    model = MODEL.replace("math.sqrt(", "root(")
    files = {"a.ipynb": notebook_of("%run helpers.py", CORPUS, model)}
    without = graded(files)
    assert without["score"] < 50 and without["extra_data"]["review"]
    assert graded({**files, "helpers.py": "from math import sqrt as root"})["score"] == 50


@pytest.mark.parametrize("is_first_right", [True, False])
def test_an_answer_below_its_check_is_flagged_if_the_one_above_loses_points(graded, is_first_right):
    first, second = (MODEL, WRONG) if is_first_right else (WRONG, MODEL)
    results = graded({"a.ipynb": notebook_of(CORPUS, first, 'check("d", "attention")', second)})
    flag = "MultiHeadSelfAttention was graded from cell 2, and cell 4 changes it."
    expected = (50, []) if is_first_right else (46, [flag])
    assert (results["score"], results["extra_data"]["review"]) == expected


def test_a_notebook_beats_jupyter_s_copy_of_it(graded):
    files = {"a-Copy1.ipynb": notebook_of(CORPUS, WRONG), "a.ipynb": notebook_of(CORPUS, MODEL)}
    assert graded(files)["score"] == 50
