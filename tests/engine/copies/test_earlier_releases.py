"""Courses, grades, run records and checkpoints that versions 0.1.0 and 0.2.0 made."""

import csv
import json
import shutil
import zipfile
from dataclasses import replace

import pytest
import torch
from support import POINTS, RELEASES, ROOT, python, released_course, replace_in, scores, write

from pa4.commands.cli import main
from pa4.copies.contents import differences, read_course, shipped_files
from pa4.copies.draft import DRAFT
from pa4.copies.migrations.imports import with_new_imports
from pa4.spec.part import Part
from pa4.spec.settings import load_course, read_course_file

VERSIONS = ("0.1.0", "0.2.0")
each_version = pytest.mark.parametrize("version", VERSIONS)
VARIANT = "[variant]\npositions-base = 5000\nscores-scale = 2\nspan-cap = 20\n\n[points.discourse]"
SEED = ("seed = 2027", "seed = 4242")
# What both versions gave on that seed.
SCORES = {
    "all-right": POINTS,
    "half-done": POINTS | {"attention": 0, "encoder": 0},
    "two-slips": POINTS | {"dataset": 13.5, "encoder": 4.5},
    "wrong-scale": POINTS | {"attention": 11},
}
MODEL = "solution_src/model.py"
CATALOGUE = "autograder/discourse/catalogue/positions.py"
OWN_MISTAKE = """
MISTAKES.append(Mistake("tangent", "You take a tangent.", {"torch.sin(phases)": "phases.tan()"}))
"""
OWN_PART = {
    "solution_src/mine/work.py": "def double(x):\n    # BEGIN SOLUTION double\n"
    "    return 2 * x\n    # END SOLUTION\n",
    "autograder/mine/probes/double.py": "from pa4.kit.loader import Program\n"
    "def call(program: Program, x):\n    return program.find('mine/work.py', 'double')(x)\n",
    "autograder/mine/test_double.py": "from pa4.kit.checks import Case, Task, check, expect\n"
    "TASK = Task('double', 'Twice', 'mine/work.py')\n@check()\ndef test_value(code):\n"
    "    expect(code.run(Case('double.call', 'two', x=2)) == 4, 'It is not 4.')\n",
}
SCORE_THE_ENCODER = """
import json, sys, torch, run
from toolbox.splits import read_data
saved = torch.load(sys.argv[1], weights_only=True)
config = run.Config(**saved["settings"] | {"precision": "float32"})
data = read_data(run.Path(sys.argv[2]), config)
assert (data.vocab, data.senses) == (saved["vocab"], saved["senses"])
trainer = run.Trainer(config, data)
trainer.model.load_state_dict(saved["weights"])
print(json.dumps(run.score(trainer.predict(data.test), data.test.labels)))
"""


@pytest.fixture
def version():
    return VERSIONS[0]


@pytest.fixture
def course(tmp_path, monkeypatch, version):
    root = released_course(tmp_path / "course", version)
    replace_in(root / "course.toml", *SEED)
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def runs(tmp_path, version):
    shutil.unpack_archive(RELEASES / f"runs-{version}.zip", tmp_path)
    return tmp_path


@pytest.fixture
def reader(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "solution_src")
    from squad import run

    return lambda command, *flags: run.main(
        [command, f"--data={ROOT / 'data/sample/squad'}", *flags]
    )


def pa4(*arguments, cwd, status=0):
    """A new process, since this one would remember the suites as they were before an upgrade."""
    done = python("-m", "pa4", *arguments, cwd=cwd)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def graded(course, path, *flags):
    return json.loads(pa4("grade", path, "--json", *flags, cwd=course))


@pytest.mark.parametrize(
    "command", ["grade examples/all-right", "verify", "build", "starter", "mistakes", "new-task x"]
)
def test_any_other_command_on_a_first_release_says_to_upgrade(course, capsys, command):
    before = read_course(course)
    assert main(command.split()) == 2
    assert "`pa4 upgrade`" in capsys.readouterr().err
    assert read_course(course) == before


@pytest.mark.parametrize("version", ["0.2.0"])
@pytest.mark.parametrize(
    "command", ["grade examples/all-right", "grade-class examples --out=../a", "build", "data gdtb"]
)
def test_a_course_with_python_catalogues_says_to_upgrade_and_is_left_alone(course, command):
    before = sorted(course.iterdir())
    done = python("-m", "pa4", *command.split(), cwd=course)
    assert done.returncode == 2 and "`pa4 upgrade`" in done.stderr
    assert sorted(course.iterdir()) == before


def test_pytest_on_a_first_release_says_to_upgrade(course):
    done = python("-m", "pytest", "autograder", cwd=course)
    assert done.returncode and "`pa4 upgrade`" in done.stdout + done.stderr


@each_version
def test_an_upgrade_gives_today_s_course_with_the_old_settings(course):
    before = read_course_file(course)
    assert main(["upgrade", "--no-trial"]) == 0
    assert list(differences(shipped_files(), read_course(course))) == ["course.toml"]
    assert load_course(course) == replace(before, vouch_for=load_course(ROOT).vouch_for)
    assert "[late]" in (course / "course.toml").read_text(encoding="utf-8")


@each_version
def test_a_course_with_a_variant_passes_its_trial_and_its_starter_follows(course):
    replace_in(course / "course.toml", "[points.discourse]", VARIANT)
    assert "edited by hand" not in pa4("upgrade", cwd=course)
    assert "matches the reference" in pa4("starter", "--check", cwd=course)
    assert "5000^(2i/H)" in (course / "starter_src/model.py").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("from pa4.grading.part import Part", "from pa4.spec.part import Part"),
        ("import pa4.kit.loader as L", "import pa4.kit.runtime.loader as L"),
        ("from pa4 import settings as s", "from pa4.spec import settings as s"),
        ("  from pa4.kit import Case, values",
         "  from pa4.kit import Case\n  from pa4.kit.runtime import values"),
        ("from checks.kit.in_notebook import check",
         "from checks.kit.student.in_notebook import check"),
        ("'pa4.nbgrader_steps.Grade'", "'pa4.commands.nbgrader_steps.Grade'"),
        ("from pa4.grading.hints import (\n    DETACHED,  # why\n    SWAPPED_RETURN,\n)",
         "from pa4.spec.hints import DETACHED\nfrom ...shared.hints import SWAPPED_RETURN"),
        ("from mine import settings, values", "from mine import settings, values"),
        ("pa4.starter_kit, pa4.kit.checks", "pa4.starter_kit, pa4.kit.checks"),
    ],
)  # fmt: skip
def test_an_import_is_rewritten_once(old, new):
    assert with_new_imports("autograder/part/catalogue/task.py", old) == new
    assert with_new_imports("autograder/part/catalogue/task.py", new) == new


@each_version
def test_a_part_of_the_instructor_s_own_is_rewritten_and_grades(course, capsys):
    write(course, OWN_PART)
    if (course / "autograder/discourse/part.toml").exists():
        write(course, {"autograder/mine/part.toml": 'format = 1\ntasks = ["double"]'})
    replace_in(
        course / "course.toml", "[points.squad]", "[points.mine]\ndouble = 4\n[points.squad]"
    )
    assert main(["grade", "solution_src", "--part=mine"]) == 2
    assert "`pa4 upgrade`" in capsys.readouterr().err
    assert main(["upgrade", "--no-trial"]) == 0
    assert graded(course, "solution_src", "--part=mine")["score"] == 4
    assert "up to date" in pa4("upgrade", cwd=course)


@pytest.mark.parametrize(("version", "given"), [("0.1.0", ()), ("0.2.0", ("dataset",))])
def test_a_deleted_line_gives_a_task_away_only_where_it_did(course, given):
    replace_in(course / "course.toml", "dataset = 15\n", "")
    assert main(["upgrade", "--no-trial"]) == 0
    assert load_course(course).give == given


@pytest.mark.parametrize("version", ["0.2.0"])
def test_grades_merge_to_the_same_totals_and_regrade_from_their_stored_work(course, tmp_path):
    def totals():
        with (tmp_path / "grades/final.csv").open(encoding="utf-8-sig") as file:
            return {row["name"]: row["total"] for row in csv.DictReader(file)}

    shutil.unpack_archive(RELEASES / "grades-0.2.0.zip", tmp_path / "grades")
    before = totals()
    pa4("merge", "../grades", cwd=course)
    assert totals() == before and before["wrong-scale"] == "76"
    pa4("upgrade", "--no-trial", cwd=course)
    pa4("grade-class", "examples/all-right", "--student=all-right", "--out=../grades", cwd=course)
    pa4("merge", "../grades", cwd=course)
    assert totals() == before


@pytest.mark.slow
@each_version
def test_the_course_gives_the_same_scores_and_builds(course):
    pa4("upgrade", cwd=course)
    assert {name: scores(graded(course, f"examples/{name}")) for name in SCORES} == SCORES
    assert graded(course, "solution_src", "--part=squad")["score"] == 50
    pa4("build", cwd=course)
    zips = {path.name for path in course.glob("build/*.zip")}
    assert zips == {
        "student.zip",
        *(f"gradescope-{part}.zip" for part in load_course(course).points),
    }
    with zipfile.ZipFile(course / "build/student.zip") as archive:
        archive.extractall(course / "home")
    shutil.copytree(course / "examples/all-right", course / "home", dirs_exist_ok=True)
    checked = python("-m", "pytest", "-p", "no:pa4", "-m", "discourse", cwd=course / "home")
    assert checked.returncode == 0, checked.stdout


def test_edits_of_the_reference_and_the_catalogue_survive_an_upgrade(course):
    replace_in(course / MODEL, "Nothing is learned.", "It has no parameters.")
    replace_in(course / CATALOGUE, "have changed places", "have swapped seats")
    with (course / CATALOGUE).open("a", encoding="utf-8") as file:
        file.write(OWN_MISTAKE)
    assert main(["upgrade", "--no-trial"]) == 0
    part = Part(load_course(course))
    hints = {mistake.id: mistake.hint for mistake in part.catalogues["positions"].mistakes}
    assert "tangent" in hints and "swapped seats" in hints["sin-cos-swapped"]
    assert "It has no parameters." in part.starter["model.py"]


def test_the_catalogue_s_new_solution_is_the_code_that_its_entries_match(course):
    replace_in(course / MODEL, "sines = torch.sin(phases)", "sines = torch.sin(phases).float()")
    replace_in(course / MODEL, "attended", "mixed")
    assert main(["upgrade", "--no-trial"]) == 0
    catalogues = Part(load_course(course)).catalogues
    assert "torch.sin(phases).float()" in catalogues["positions"].solution
    assert "attended" in catalogues["encoder"].solution
    assert [problem for each in catalogues.values() for problem in each.stale()] == []


@pytest.mark.slow
def test_a_changed_answer_goes_through_a_trial_and_still_counts(course):
    """The instructor's entries are carried over. Those that we have added since use our base."""
    for name in (MODEL, CATALOGUE):
        replace_in(course / name, "10000", "5000")
    before, draft = read_course(course), (course / DRAFT / CATALOGUE).with_suffix(".txt")
    assert "verify --task positions` fails" in pa4("upgrade", cwd=course, status=1)
    assert "math.log(5000.0) * pair_index / half)\n" in draft.read_text(encoding="utf-8")
    assert read_course(course) == before

    replace_in(draft, "10000", "5000")
    pa4("upgrade", cwd=course)
    assert scores(graded(course, "examples/all-right"))["positions"] < 10
    replace_in(course / "examples/all-right/model.py", "10000", "5000")
    assert scores(graded(course, "examples/all-right")) == POINTS


@pytest.mark.slow
def test_a_reference_that_is_at_odds_with_its_suite_stops_the_upgrade(course):
    replace_in(course / "solution_src/squad/spans.py", "min(max_span + 1", "min(max_span + 2")
    before = read_course(course)
    done = python("-m", "pa4", "upgrade", cwd=course)
    assert done.returncode == 1 and "span" in done.stdout
    assert read_course(course) == before
    assert "max_span + 2" in (course / DRAFT / "solution_src/squad/spans.py").read_text("utf-8")


@each_version
def test_the_encoder_s_record_is_read_and_its_checkpoint_scores_the_same(runs, part, version):
    record = json.loads((runs / "encoder/record.json").read_bytes())
    assert part.report.read_run(record).test == pytest.approx(record["test"]["accuracy"])
    paths = runs / "encoder/best.pt", ROOT / "data/sample"
    done = python("-c", SCORE_THE_ENCODER, *paths, cwd=ROOT / "solution_src")
    assert done.returncode == 0, done.stderr
    # That record was made in bfloat16, which not every processor has. 0.2.0 gives this in float32.
    due = record["test"] | ({"loss": 2.839357} if version == "0.2.0" else {})
    assert json.loads(done.stdout) == pytest.approx(due, abs=1e-4)


@each_version
def test_the_reader_s_checkpoint_gives_the_same_answers(runs, reader):
    assert reader("predict", f"--run={runs / 'reader'}", f"--out={runs / 'answers.json'}") == 0
    assert (runs / "answers.json").read_text() == (runs / "reader/answers.json").read_text()


@each_version
@pytest.mark.parametrize("flags", [["--hidden-size=4", "--epochs=2", "--lr=0.02"], []])
def test_a_reader_s_run_goes_on_with_its_own_settings(runs, reader, flags):
    folder = runs / "reader"
    before = json.loads((folder / "record.json").read_bytes())
    state = torch.load(folder / "last.pt", weights_only=True)
    state["settings"]["epochs"] = before["settings"]["epochs"] = 3  # It was stopped after two.
    torch.save(state, folder / "last.pt")
    flags = [flag.replace("epochs=2", "epochs=3") for flag in flags]

    assert reader("train", *flags, f"--out={folder}") == 0
    after = json.loads((folder / "record.json").read_bytes())
    assert after["curves"][:2] == before["curves"] and len(after["curves"]) == 3
    assert before["settings"].items() <= after["settings"].items()
    assert after["rung"] == before["rung"]
    assert reader("train", "--batch-size=7", f"--out={folder}") == 1
    assert reader("train", *flags, "--rung=baseline", f"--out={folder}") == 1


def test_the_same_command_finds_a_run_that_other_defaults_named(runs, reader, monkeypatch):
    from squad.data import Corpus
    from squad.runs import default_folder
    from squad.settings import Config

    monkeypatch.chdir(runs)
    settings = torch.load("reader/last.pt", weights_only=True)["settings"]
    today = default_folder("hidden-100", Config(**settings), Corpus(ROOT / "data/sample/squad"))
    as_named_then = f"hidden-100-hidden_size=4-epochs=2-lr=0.02-{today.name[-8:]}"
    shutil.copytree("reader", today.with_name(as_named_then))

    assert reader("train", "--hidden-size=4", "--epochs=2", "--lr=0.02") == 0
    assert [path.name for path in today.parent.iterdir()] == [as_named_then]
    assert reader("train", "--hidden-size=4", "--epochs=2") == 0
    assert len(list(today.parent.iterdir())) == 2
