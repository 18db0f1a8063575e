"""An empty course, from the manual's tutorial to releases of one part at a time."""

import json
import os
import re
import shlex
import shutil
import zipfile

import pytest
from support import COURSE_WORDS, ROOT, python, replace_in, write

from pa4.commands.cli import main
from pa4.copies.contents import read_course

pytestmark = pytest.mark.xdist_group("homework")
AS_A_STUDENT = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
OWN_COSINE = """\
def cosine(queries, words):
    dots = queries @ words.t()
    lengths = queries.norm(dim=1)[:, None] * words.norm(dim=1)[None, :]
    return dots / lengths
"""


def pa4(*arguments, cwd, status=0):
    done = python("-m", "pa4", *arguments, cwd=cwd)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def at_home(home, *flags):
    return python("-m", "pytest", *flags, cwd=home, env=AS_A_STUDENT)


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory):
    """Run each command of the page, and put each block where the words before it say."""
    folder = tmp_path_factory.mktemp("tutorial")
    page = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    for words, language, block in re.findall(r"(.*?)```(\w+)\n(.*?)```", page, re.S):
        if language == "sh":
            for command, *arguments in map(shlex.split, block.splitlines()):
                if command == "cd":
                    folder = folder / arguments[0]
                else:
                    assert "Warning" not in pa4(*arguments, cwd=folder)
            continue
        verb, name = re.search(r"(Write|add to) `(\S+)`:\s+$", words).groups()
        if verb == "Write":
            write(folder, {name: block})
        else:
            replace_in(folder / name, "Write `cosine`", f"{block}\nWrite `cosine`")
    return folder


@pytest.fixture
def course(tutorial, tmp_path):
    return shutil.copytree(tutorial, tmp_path / "course")


@pytest.fixture
def home(tutorial, tmp_path):
    shutil.unpack_archive(tutorial / "build/student-vectors.zip", tmp_path / "home")
    assert python("start.py", cwd=tmp_path / "home").returncode == 0
    return tmp_path / "home"


def test_the_tutorial_s_homework_is_checked_at_home_and_on_gradescope(tutorial, home, tmp_path):
    assert "not started" in at_home(home).stdout
    write(home, {"cosine.py": OWN_COSINE.replace("] * words", "] + words")})
    assert "cosine.py, line 3" in at_home(home).stdout
    write(home, {"cosine.py": OWN_COSINE})
    assert at_home(home).returncode == 0
    assert "Nothing is missing" in python("pack.py", cwd=home).stdout

    site = tmp_path / "gradescope"
    shutil.unpack_archive(home / "submission-vectors.zip", site / "submission")
    shutil.unpack_archive(tutorial / "build/gradescope-vectors.zip", site / "source")
    python("-m", "pa4.commands.gradescope", site, "vectors", cwd=site / "source")
    assert json.loads((site / "results/results.json").read_bytes())["score"] == 10


def test_its_release_has_no_word_of_our_course_and_no_hidden_case(home):
    with zipfile.ZipFile(home / "checks/engine.pyz") as engine:
        engine.extractall(home / "engine")
    paths = [path for path in home.rglob("*") if path.suffix in (".py", ".md", ".ipynb", ".txt")]
    texts = {path.relative_to(home).as_posix(): path.read_text("utf-8") for path in paths}
    assert {"cosine.py", "engine/kit/standard/task.py"} <= texts.keys()
    assert [name for name, text in texts.items() if COURSE_WORDS.search(name + text)] == []
    assert [name for name, text in texts.items() if re.search("other_sizes|unit_words", text)] == []
    assert not [name for name in texts if "corpora" in name or name == "get_data.py"]


def test_a_later_part_overwrites_no_work_and_leaves_the_earlier_checks(course, home):
    write(home, {"cosine.py": OWN_COSINE})
    first = (course / "build/student-vectors.zip").read_bytes()
    pa4("new-part", "counting", cwd=course)
    pa4("new-task", "tally", "--kind=text", cwd=course)
    pa4("build", "--part=counting", cwd=course)
    assert (course / "build/student-vectors.zip").read_bytes() == first
    with zipfile.ZipFile(course / "build/student-counting.zip") as release:
        assert not [name for name in release.namelist() if re.search("cosine|vectors", name)]
        release.extractall(home)
    assert "tally.py" in python("start.py", cwd=home).stdout

    write(home, {"tally.py": (begun := "def tally(text):\n    return {}\n")})
    for part in ("vectors", "counting"):
        shutil.unpack_archive(course / f"build/student-{part}.zip", home)
        python("start.py", cwd=home)
    assert [(home / name).read_text() for name in ("cosine.py", "tally.py")] == [OWN_COSINE, begun]
    assert at_home(home, "-m", "vectors").returncode == 0
    assert "Expected: {'one': 1, 'two': 2}" in at_home(home, "-m", "counting").stdout


def test_a_rebuild_runs_no_code_for_a_new_date_but_checks_a_new_solution(course, monkeypatch):
    monkeypatch.chdir(course)
    replace_in(course / "course.toml", "To be announced", "The first of May")
    with monkeypatch.context() as patch:
        patch.setattr("pa4.release.build.Grader", None)
        assert main(["build", "--part=vectors"]) == 0
    with zipfile.ZipFile(course / "build/student-vectors.zip") as release:
        assert b"The first of May" in release.read("README-vectors.md")

    replace_in(course / "solution_src/cosine.py", "unit_words.T", "unit_words.T.detach() * 0")
    for _ in range(2):
        assert "reference fails" in pa4("build", "--part=vectors", cwd=course, status=2)


def test_an_upgrade_brings_none_of_our_parts(course):
    before = read_course(course)
    assert "up to date" in pa4("upgrade", cwd=course)
    assert read_course(course) == before


@pytest.mark.parametrize(
    ("commands", "advice"),
    [([], "pa4 new-part"), ([["new-part", "one"]], "pa4 new-task")],
)
def test_a_course_with_nothing_to_grade_says_what_to_do(
    tmp_path, monkeypatch, capsys, commands, advice
):
    monkeypatch.chdir(tmp_path)
    for command in (["init", ".", "--empty"], *commands):
        assert main(command) == 0
    capsys.readouterr()
    for command in ("verify", "build"):
        assert main([command]) == 2
        assert advice in capsys.readouterr().err
