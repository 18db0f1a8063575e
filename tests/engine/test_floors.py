"""The oldest versions that we promise to work with. `make test-floors` really installs them."""

import configparser
import json
import os
import shutil
import subprocess

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from support import POINTS, ROOT, edited, feedback, scores, write

from pa4.spec.starter import starter_files

STUDENTS = ROOT / "handouts/requirements.txt"
GRADESCOPE = ROOT / "pa4/release/templates/requirements.txt"
SETUP = configparser.ConfigParser()
SETUP.read(ROOT / "setup.cfg", encoding="utf-8")
EXTRAS = ("pdf", "squad")  # The notebooks need a later Python.
INTEL_MAC = {"sys_platform": "darwin", "platform_machine": "x86_64"}
APPLE_SILICON = {"sys_platform": "darwin", "platform_machine": "arm64"}


def requirements(text):
    lines = (line.partition("#")[0].strip() for line in text.splitlines())
    return [Requirement(line) for line in lines if line]


def stated():
    """Each list of requirements, by whom it is for."""
    extras = (SETUP["options.extras_require"][extra] for extra in EXTRAS)
    return {
        "staff": requirements("\n".join([SETUP["options"]["install_requires"], *extras])),
        "students": requirements(STUDENTS.read_text(encoding="utf-8")),
        "gradescope": requirements(GRADESCOPE.read_text(encoding="utf-8")),
    }


def floors(listed):
    return {each.name: s.version for each in listed for s in each.specifier if s.operator == ">="}


@pytest.mark.parametrize("who", ["staff", "students", "gradescope"])
def test_every_requirement_has_a_floor_and_all_lists_agree_on_it(who):
    listed = stated()[who]
    assert set(floors(listed)) == {each.name for each in listed}
    assert floors(listed).items() <= floors(stated()["staff"]).items()


@pytest.mark.parametrize("who", ["staff", "students"])
@pytest.mark.parametrize(("machine", "takes_numpy_2"), [(INTEL_MAC, False), (APPLE_SILICON, True)])
def test_only_an_intel_mac_is_kept_from_numpy_2(who, machine, takes_numpy_2):
    allowed = SpecifierSet()
    for each in stated()[who]:
        if each.name == "numpy" and (not each.marker or each.marker.evaluate(machine)):
            allowed &= each.specifier
    assert ("1.26.4" in allowed, "2.0.0" in allowed) == (True, takes_numpy_2)


@pytest.fixture(scope="module")
def oldest(tmp_path_factory):
    """Runs the oldest Python, with every requirement at its floor, and gives what it printed."""
    if not os.environ.get("FLOOR_PYTHON"):
        pytest.skip("this installs several GB: run `make test-floors`")
    folder = tmp_path_factory.mktemp("floors")
    subprocess.run([os.environ["FLOOR_PYTHON"], "-m", "venv", folder / "venv"], check=True)
    environment = {**os.environ, "PYTHONPATH": "", "PA4_CACHE": str(folder / "cache")}

    def run(*arguments, cwd=ROOT):
        command = [folder / "venv/bin/python", *arguments]
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    pins = [f"{name}=={version}" for name, version in floors(stated()["staff"]).items()]
    write(folder, {"floors.txt": "\n".join(pins)})
    lists = ["-c", folder / "floors.txt", "-r", STUDENTS, "-r", GRADESCOPE]
    try:
        run("-m", "pip", "install", "--upgrade", "pip")
        run("-m", "pip", "install", *lists, "-e", f".[{','.join(EXTRAS)}]")
        yield run
    finally:
        shutil.rmtree(folder / "venv")


def graded(run, path, *flags):
    return json.loads(run("-m", "pa4", "grade", path, "--json", *flags))


def test_the_floors_find_the_faulty_line(oldest):
    results = graded(oldest, ROOT / "examples/reshaped-keys")
    versions = results["extra_data"]["versions"]
    assert versions["python"].startswith(SETUP["options"]["python_requires"].removeprefix(">="))
    assert versions["torch"].startswith(floors(stated()["staff"])["torch"] + ".0")
    assert results["score"] == 42.5
    assert any(test["extra_data"].get("lines") for test in results["tests"])


def test_the_floors_see_ready_made_attention(oldest, tmp_path):
    first = "q = self.queries(query)"
    call = "torch.nn.functional.scaled_dot_product_attention(query, query, query)"
    results = graded(oldest, write(tmp_path, edited({first: f"{call}\n{first}"})))
    assert scores(results)["attention"] == 0
    assert "must be written from scratch" in feedback(results)


def test_the_floors_take_a_student_from_the_zip_to_full_marks(oldest, tmp_path):
    course, home = tmp_path / "course", tmp_path / "home"
    oldest("-m", "pa4", "init", course)
    oldest("-m", "pa4", "build", cwd=course)
    shutil.unpack_archive(course / "build/student.zip", home)
    write(home, starter_files(ROOT, keep=POINTS))

    assert " passed" in oldest("-m", "pytest", "-p", "no:pa4", "-m", "discourse", cwd=home)
    oldest("experiments.py", "--quick", "--hidden-size=16", cwd=home)
    oldest("report.py", cwd=home)
    oldest("pack.py", cwd=home)
    assert (home / "report.pdf").read_bytes().startswith(b"%PDF")
    assert graded(oldest, home / "submission-discourse.zip")["score"] == 50


def test_the_floors_grade_and_train_the_reader(oldest, tmp_path):
    assert not [
        test["output"]
        for test in graded(oldest, ROOT / "solution_src", "--part=squad")["tests"]
        if test["status"] != "passed"
    ]
    flags = [f"--data={ROOT / 'data/sample/squad'}", "--hidden-size=8", "--epochs=1"]
    oldest("-m", "squad.run", "train", *flags, f"--out={tmp_path}", cwd=ROOT / "solution_src")
    assert (tmp_path / "record.json").exists()


def test_the_floors_load_a_tagger(oldest):
    code = "from corpora.squad.tagging import load_pipeline as load; print(load('blank:en', []))"
    assert "English" in oldest("-c", code)
