import gzip
import io
import os
import re
import textwrap
import zipfile

import pytest
from support import POINTS, before_attention, edited, python, solved, write

from pa4.kit.judge.examining import public_cases, study_cases
from pa4.kit.judge.recorded import case_key
from pa4.kit.runtime.values import loads
from pa4.release import home_checks
from pa4.release.readable import text_of

# The fixture runs every known mistake, and one process pays for it.
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("home_checks")]


@pytest.fixture(scope="module")
def checks(grader):
    return home_checks.shared_files() | home_checks.part_files(grader)


@pytest.fixture
def at_home(checks, tmp_path):
    def run(sources, *arguments, **options):
        # A student has no pa4, so any import of it must fail.
        write(tmp_path, {**checks, **sources, "pa4.py": "raise SystemExit('pa4 was imported')"})
        environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        return python("-m", "pytest", *arguments, cwd=tmp_path, env=environment, **options)

    return run


def test_right_code_passes_and_is_told_that_there_is_more(at_home):
    done = at_home(solved(*POINTS))
    assert done.returncode == 0, done.stdout
    assert "skipped" not in done.stdout
    assert "does not mean full marks" in done.stdout


def test_a_helper_in_a_folder_on_the_path_is_found(at_home):
    files = before_attention("import sys; sys.path.append('lib'); import my_scale; my_scale.of(1)")
    done = at_home(files | {"lib/my_scale.py": "def of(size):\n    return size\n"})
    assert done.returncode == 0, done.stdout


def test_one_task_can_be_run_and_its_mistake_is_named(at_home):
    done = at_home(edited({"sqrt(self.head_dim)": "sqrt(self.embed_size)"}), "-m", "attention")
    assert done.returncode == 1
    assert done.stdout.count("Likely cause (scale-by-width)") == 1
    assert "dataset" not in done.stdout


def test_an_unlisted_mistake_gets_the_graders_own_words(at_home, grade):
    sources = {**edited({"(10000.0)": "(5000.0)"}), "corpus.py": solved()["corpus.py"]}
    done = at_home(sources)
    said = next(t["output"] for t in grade(sources)["tests"] if "lines" in t["extra_data"])
    assert said.startswith("Probably model.py, line") and said in done.stdout
    assert "dataset          not started" in done.stdout
    assert "skipped" not in done.stdout


def test_what_would_stop_training_shows_at_home(at_home):
    edit = {"(half, device=x.device)": "(half)", "1, 1, length)": "1, 1, length).float()"}
    done = at_home(edited(edit))
    assert done.returncode == 1 and "length).float()" in done.stdout
    assert "fail on a GPU" in done.stdout


def test_they_hold_no_hidden_check_and_no_edit(checks, part):
    text = "\n".join(map(text_of, checks.values()))
    public = {check.title for _, check in part.checks if check.public}
    for _, check in part.checks:
        assert (check.title in text) == (check.title in public)
    assert "random_relation" not in text
    assert "catalogue" not in " ".join(checks)
    assert "masked_fill(~mask" not in text


def test_the_pools_hold_numbers_of_public_cases_and_no_code(checks, grader):
    pools = zipfile.ZipFile(io.BytesIO(checks["checks/discourse/pools.zip"]))
    reference = grader.answers.reference
    public = {
        case_key(case)
        for suite in grader.part.suites.values()
        for case in (*public_cases(suite, reference), *study_cases(suite, reference))
    }
    assert set() < set(pools.namelist()) <= public
    for name in pools.namelist():
        assert not re.search(rb"softmax|transpose|masked_fill|model\.py", pools.read(name))
        assert {known["made_by"] for known in loads(pools.read(name))["known"]} == {None}


def test_a_mistake_s_marks_are_numbers_alone(checks):
    forms = loads(gzip.decompress(checks["checks/discourse/recorded.json.gz"]))["marks"].values()
    assert {len(mark) for each in forms for _, marks in each for mark in marks} == {1}


def test_a_breakpoint_gives_one_prompt_in_the_student_s_frame(at_home):
    sources = before_attention("mine = 6 * 7\nbreakpoint()")
    done = at_home(sources, "-m", "attention", input="p mine, query.shape[-1]\nc\n")
    assert done.returncode == 0, done.stdout
    assert "(42, 15)" in done.stdout and done.stdout.count("(Pdb)") == 2
    done = at_home(sources, "-m", "attention", input="q\n")
    assert done.stdout.count("(Pdb)") == 1 and "You quit the debugger" in done.stdout


def test_pdb_stops_at_a_crash_in_the_student_s_frame(at_home):
    sources = before_attention("mine = 6 * 7\nself.keys(query[..., :2])")
    done = at_home(sources, "-m", "attention", "-x", "--pdb", input="p mine + 1000\nq\n")
    assert "1042" in done.stdout
    assert "Your code raised" in done.stdout and done.stdout.count("\n") < 60
    stopped_early = at_home(sources, "-m", "attention", "-x").stdout
    assert re.search(r"0 of \d+ checks pass, and \d+ did not finish", stopped_early)


def test_a_breakpoint_waits_for_a_case_that_fails(at_home):
    sources = before_attention("breakpoint()\nmask = None")
    done = at_home(sources, "-m", "attention", input="p 'has', mask is not None\nc\n")
    assert "('has', True)" in done.stdout and done.stdout.count("(Pdb)") == 2


def test_half_a_function_shows_its_prints_and_how_far_it_is_right(at_home):
    half = "q = self.queries(query)\nk = self.keys(keys) * 3\nprint('so far', q.shape)\n"
    done = at_home(before_attention(f"{half}raise NotImplementedError"), "-m", "attention")
    assert "before your work below it" in done.stdout
    starter = solved()["model.py"]
    gap = re.search(r"( +)# TODO \(task attention\)(?!(.|\n)*TODO \(task attention)", starter)
    begun = starter[: gap.start()] + textwrap.indent(half, gap[1]) + starter[gap.start() :]
    said = at_home({**solved(), "model.py": begun}, "-m", "attention").stdout
    assert said.count("so far torch.Size") == 1 and "not finished" in said
    assert "compute too: `q`." in said and "`k`, at model.py" in said


def test_a_failing_case_is_written_as_a_script(at_home, tmp_path):
    assert "python -m checks attention" in at_home(before_attention("query = query[9]")).stdout
    assert python("-m", "checks", "attention", cwd=tmp_path).returncode == 0
    done = python("case_attention.py", cwd=tmp_path)
    assert "query = query[9]" in done.stderr and "IndexError" in done.stderr
    write(tmp_path, solved(*POINTS))
    done = python("case_attention.py", cwd=tmp_path)
    assert done.returncode == 0 and "Your result, 1 of 2, of shape" in done.stdout
    assert "A right result" in done.stdout and "IndexError" in done.stdout
