"""Courses, run records and checkpoints that version 0.1.0 made. test_term.py has its grades."""

import json
import re
import shutil
import zipfile

import pytest
from support import POINTS, ROOT, first_release_course, python, replace_in, scores

from pa4.commands.cli import main
from pa4.copies.contents import differences, read_course, shipped_files
from pa4.copies.draft import DRAFT
from pa4.copies.origin import origin_files
from pa4.spec.part import Part
from pa4.spec.settings import load_course

SEED = ("seed = 2027", "seed = 4242")
# What version 0.1.0 gave on that seed.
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
SCORE_THE_ENCODER = """
import json, sys, torch, run
saved = torch.load(sys.argv[1], weights_only=True)
config = run.Config(**saved["settings"])
data = run.read_data(run.Path(sys.argv[2]), config)
assert (data.vocab, data.senses) == (saved["vocab"], saved["senses"])
trainer = run.Trainer(config, data)
trainer.model.load_state_dict(saved["weights"])
print(json.dumps(run.score(trainer.predict(data.test), data.test.labels)))
"""


@pytest.fixture
def course(tmp_path, monkeypatch):
    root = first_release_course(tmp_path / "course")
    replace_in(root / "course.toml", *SEED)
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def runs(tmp_path):
    shutil.unpack_archive(ROOT / "tests/first_release_runs.zip", tmp_path)
    return tmp_path


def pa4(*arguments, cwd, status=0):
    """A new process, since this one would remember the suites as they were before an upgrade."""
    done = python("-m", "pa4", *arguments, cwd=cwd)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def graded(course, path, *flags):
    return json.loads(pa4("grade", path, "--json", *flags, cwd=course))


def test_a_course_with_no_record_is_known_by_its_files(course):
    shipped = origin_files(course)
    assert list(differences(shipped, read_course(course))) == ["course.toml"]


def test_the_course_grades_as_it_is(course):
    assert scores(graded(course, "examples/half-done")) == SCORES["half-done"]


def test_an_upgrade_gives_today_s_course_with_the_old_settings(course):
    before = load_course(course)
    assert main(["upgrade", "--no-trial"]) == 0
    assert list(differences(shipped_files(), read_course(course))) == ["course.toml"]
    assert load_course(course) == before
    assert "[late]" in (course / "course.toml").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("upgraded", [False, True], ids=["as it is", "upgraded"])
def test_the_course_gives_the_same_scores_and_builds(course, upgraded):
    if upgraded:
        pa4("upgrade", cwd=course)
    assert {name: scores(graded(course, f"examples/{name}")) for name in SCORES} == SCORES
    assert graded(course, "solution_src", "--part=squad")["score"] == 50
    pa4("build", cwd=course)
    zips = {path.name for path in course.glob("build/*.zip")}
    assert zips == {"student.zip", "gradescope-discourse.zip", "gradescope-squad.zip"}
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
def test_a_changed_answer_goes_through_a_conflict_and_a_trial_and_still_counts(course):
    for name in (MODEL, CATALOGUE):
        replace_in(course / name, "10000", "5000")
    before, draft = read_course(course), course / DRAFT / CATALOGUE
    assert "conflict" in pa4("upgrade", cwd=course, status=1)
    assert "math.log(5000.0) * pair_index / half)\n" in draft.read_text(encoding="utf-8")

    ours = re.sub(r"(?s)<{7}.*?={7}\n|>{7} new\n", "", draft.read_text(encoding="utf-8"))
    draft.write_text(ours, encoding="utf-8")
    assert "verify --task positions` fails" in pa4("upgrade", cwd=course, status=1)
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


def test_the_encoder_s_record_is_read_and_its_checkpoint_scores_the_same(runs, part):
    record = json.loads((runs / "encoder/record.json").read_bytes())
    assert part.report.read_run(record).test == pytest.approx(0.4)
    paths = runs / "encoder/best.pt", ROOT / "data/sample"
    done = python("-c", SCORE_THE_ENCODER, *paths, cwd=ROOT / "solution_src")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == pytest.approx(record["test"], abs=1e-4)


def test_the_reader_s_checkpoints_give_the_same_answers_and_resume(runs, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "solution_src")
    from squad import run

    folder, data = runs / "reader", f"--data={ROOT / 'data/sample/squad'}"
    assert run.main(["predict", data, f"--run={folder}", f"--out={runs / 'answers.json'}"]) == 0
    assert (runs / "answers.json").read_text() == (folder / "answers.json").read_text()

    record = json.loads((folder / "record.json").read_bytes())
    flags = ["--hidden-size=4", "--epochs=2", "--lr=0.02"]
    old_defaults = ["--schedule=constant", "--batch-size=100"]
    assert run.main(["train", data, *flags, *old_defaults, f"--out={folder}"]) == 0
    assert json.loads((folder / "record.json").read_bytes())["curves"] == record["curves"]
