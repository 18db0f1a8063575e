"""pa4 as others get it: a wheel, a git URL, and the Gradescope zips' own scripts.

pip may reach its configured index, for setuptools and for the zips' small requirements.
"""

import gzip
import importlib.metadata
import importlib.util
import io
import json
import lzma
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from support import ROOT, edited, inside, is_recorded_as, released_course, replace_in, scores, write

from pa4 import __version__
from pa4.copies.contents import read_course, shipped_files
from pa4.release.gradescope_zip import gradescope_zip, known_mistake_tables
from pa4.sandbox.confine import GAPS
from pa4.sandbox.confine.filesystem import SYSTEM
from pa4.spec.settings import load_course
from pa4.spec.starter import strip_solutions

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these lay out a Linux machine")
PIP = ("-m", "pip", "--quiet")


def run(*command, cwd, **variables):
    """Nothing of this checkout is on the path of what runs here."""
    environment = os.environ | {"PYTHONPATH": "", **variables}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def new_environment(folder):
    """Make a virtual environment, and give its Python and its folder of packages."""
    venv.create(folder, symlinks=True)
    return folder / "bin/python", next(folder.glob("lib/*/site-packages"))


@pytest.fixture
def repository(tmp_path):
    """The files of this checkout that a clone would have, with its edits."""
    names = run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT).split("\0")
    files = {name: (ROOT / name).read_bytes() for name in names if (ROOT / name).is_file()}
    return write(tmp_path / "repository", files)


def as_wheel(repository):
    run(sys.executable, *PIP, "wheel", "--no-deps", "-w", "..", ".", cwd=repository)
    return repository.parent / f"pa4-{__version__}-py3-none-any.whl"


def as_git_url(repository):
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.org")
    for command in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "All"]):
        run("git", *command, cwd=repository)
    return f"git+{repository.as_uri()}"


def installed(source, folder):
    """Give a new environment that has pa4, and borrows this one's other packages."""
    python, packages = new_environment(folder / "venv")
    write(packages, {"dependencies.pth": sysconfig.get_path("purelib")})
    run(python, *PIP, "install", "--no-deps", "--ignore-installed", source, cwd=folder)
    return python, packages


@pytest.mark.slow
@pytest.mark.parametrize("published", [as_wheel, as_git_url])
def test_an_install_is_whole_and_makes_grades_and_upgrades_courses(repository, tmp_path, published):
    python, packages = installed(published(repository), tmp_path)
    engine = (path for path in (repository / "pa4").rglob("*") if path.is_file())
    assert not [path for path in engine if not (packages / path.relative_to(repository)).exists()]
    shipped = read_course(repository) | {".gitignore": shipped_files()[".gitignore"]}
    shutil.rmtree(repository)

    def pa4(*arguments, cwd=tmp_path):
        return run(python.with_name("pa4"), *arguments, cwd=cwd)

    def score(**where):
        return json.loads(pa4("grade", ROOT / "examples/all-right", "--json", **where))["score"]

    assert score() == 50
    pa4("init", "new")
    assert is_recorded_as(tmp_path / "new", shipped)
    pa4("new-task", "my-task", cwd=tmp_path / "new")
    assert "up to date" in pa4("upgrade", cwd=tmp_path / "new")

    old = released_course(tmp_path / "old", "0.1.0")
    replace_in(old / "course.toml", "attention = 15", "attention = 20")
    assert "Upgraded" in pa4("upgrade", cwd=old)
    assert score(cwd=old) == 55


OPENING_PROBE = """
def opens(program, paths):
    return [path for path in paths if _opens(path)]

def _opens(path):
    try:
        open(path, "rb").close()
    except OSError:
        return False
    return True
"""
ASK_A_WORKER = """
import json, sys
from pathlib import Path
from pa4.grading.grader import Grader
from pa4.kit.runtime.replies import Case
from pa4.sandbox.session import Session
from pa4.spec.part import Part
from pa4.spec.settings import load_course

paths = json.loads(Path(sys.argv[1]).read_text())
grader = Grader(Part(load_course(Path.cwd())))
worker = Session(grader.sandbox, {"model.py": ""})
cases = (Case("walk.opens", "", paths=paths[n : n + 2000]) for n in range(0, len(paths), 2000))
print(json.dumps([path for case in cases for path in worker("model.py", case).value]))
print(json.dumps(list(grader.sandbox.host.unconfined)))
grader.close()
"""
SECRETS = (
    *(f"# BEGIN SOLUTION {task}".encode() for task in ("attention", "bidaf", "block")),
    b"def test_padding_changes_nothing(",
    b'"in_reference"',  # Every pool of expected values has this field.
)


def holds_a_secret(content):
    with suppress(Exception):  # Python's own tests have archives that are broken on purpose.
        if content.startswith(b"\x1f\x8b"):
            return holds_a_secret(gzip.decompress(content))
        if content.startswith(b"\xfd7zXZ"):
            return holds_a_secret(lzma.decompress(content))
        if content.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                return any(holds_a_secret(archive.read(name)) for name in archive.namelist())
    return any(secret in content for secret in SECRETS)


def files_below(*folders):
    walked = (
        Path(root, name) for top in folders for root, _, names in os.walk(top) for name in names
    )
    return {path for path in walked if path.is_file() and not path.is_symlink()}


def test_no_file_that_a_worker_can_open_holds_a_secret(repository, tmp_path):
    python, packages = installed(as_wheel(repository), tmp_path)
    course, cache = tmp_path / "course", tmp_path / "cache"
    pa4 = partial(run, python.with_name("pa4"), PA4_CACHE=str(cache))
    pa4("init", course, cwd=tmp_path)
    write(course, {"autograder/discourse/probes/walk.py": OPENING_PROBE})
    write(tmp_path / "upload", edited({"(10000.0)": "(5000.0)"}))
    pa4("grade", tmp_path / "upload", cwd=course)  # This leaves expected values in the cache.
    write(packages, {"pa4/added-later.txt": SECRETS[0]})

    # A worker cannot list most folders, so it is handed the name of every file.
    ours = files_below(tmp_path)
    others = files_below(ROOT, sys.prefix, sys.base_prefix, *SYSTEM)
    write(tmp_path, {"paths.json": json.dumps(list(map(str, ours | others)))})
    said = run(python, "-c", ASK_A_WORKER, "../paths.json", cwd=course, PA4_CACHE=str(cache))
    names, gaps = map(json.loads, said.splitlines())
    if GAPS["read"] in gaps:
        pytest.skip(GAPS["read"])

    # What the kernel says of the processor is no stored file, and some of it cannot be read.
    opened = {Path(name) for name in names if not name.startswith("/sys/")}
    assert len(opened) > 1000
    assert opened & ours <= {packages / "dependencies.pth"}
    assert [path for path in opened if holds_a_secret(path.read_bytes())] == []
    # The search would have found them, where they are.
    for folder in (packages / "pa4/copies", cache):
        assert any(holds_a_secret(path.read_bytes()) for path in files_below(folder))


def with_its_dependencies(name, found):
    distribution = found[name] = importlib.metadata.distribution(name)
    for needed in map(Requirement, distribution.requires or ()):
        is_wanted = not needed.marker or needed.marker.evaluate({"extra": ""})
        if is_wanted and needed.name not in found:
            with_its_dependencies(needed.name, found)
    return found


@pytest.fixture(scope="module")
def python_with_torch_alone(tmp_path_factory):
    """setup.sh then downloads no torch, and its requirements must bring all else that is needed."""
    if not importlib.util.find_spec("ensurepip"):
        pytest.skip("setup.sh would call apt-get")
    python, packages = new_environment(tmp_path_factory.mktemp("torch"))
    for distribution in with_its_dependencies("torch", {}).values():
        for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(Path(distribution.locate_file(top)))
    return python


@pytest.mark.slow
@pytest.mark.parametrize("part_id", load_course(ROOT).points)
def test_a_gradescope_zip_sets_itself_up_and_grades(
    graders, python_with_torch_alone, tmp_path, part_id
):
    part = graders(part_id).part
    grader = graders(part_id)
    (tmp_path / "grader.zip").write_bytes(gradescope_zip(grader.part, known_mistake_tables(grader)))
    shutil.unpack_archive(tmp_path / "grader.zip", tmp_path / "source")
    shutil.copy(tmp_path / "source/run_autograder", tmp_path)
    run("bash", "source/setup.sh", cwd=tmp_path, PYTHON=str(python_with_torch_alone))

    *done, last = part.suites
    work = {file: strip_solutions(part.reference[file], file, done) for file in part.files}
    write(tmp_path, {**inside("submission", work), "submission_metadata.json": "{}"})
    said = run("bash", "run_autograder", cwd=tmp_path)
    results = json.loads((tmp_path / "results/results.json").read_bytes())
    assert not results["extra_data"].get("grader_error"), said
    assert scores(results) == {**part.course.points[part_id], last: 0}
