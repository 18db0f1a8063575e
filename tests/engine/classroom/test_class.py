import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import replace

import pytest
from support import POINTS, ROOT, edited, inside, python, solved, write, zipped
from terms import QuickGrader

from pa4.classroom.lms.roster import read_roster
from pa4.classroom.lms.uploads import find_uploads
from pa4.classroom.person import Person
from pa4.errors import GraderError, UserError

RIGHT = solved(*POINTS)
WRONG = edited({"sqrt(self.head_dim)": "sqrt(self.embed_size)"})
METADATA = """---
submission_1:
  :submitters:
  - :name: Student A
    :sid: '007'
    :email: a@example.edu
  - :name: Student B
    :sid:
    :email: b@example.edu
  :created_at: 2027-03-02 08:00:00.000000000 Z
  :results:
    score: 50
    output: 'two

      lines

'
  :history:
  - :score: 1
...
submission_2:
  :submitters:
  - :name: Student A
    :sid: 8
    :email: c@example.edu
  :created_at: 2027-02-01 08:00:00.000000000 Z
""".replace("\n", "\r\n")


@pytest.fixture
def find(tmp_path, part):
    with ExitStack() as opened:

        def entries(files, as_zip=False):
            path = write(tmp_path / "class", {"all.zip": zipped(files)} if as_zip else files)
            found = find_uploads(
                path / "all.zip" if as_zip else path, tmp_path / "out", opened, part
            )
            return {
                upload.entry.key: (upload.entry, [str(f.path) for f in upload.list_files(opened)])
                for upload in found.uploads
            }

        yield entries


def signed(sources, number):
    """The same code is graded only once, however many hand it in."""
    return {**sources, "model.py": f"{sources['model.py']}AUTHOR = {number}\n"}


def rows(folder):
    with (folder / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["name"]: row for row in csv.DictReader(file)}


@pytest.mark.parametrize("as_zip", [False, True])
def test_a_gradescope_export_keeps_groups_ids_and_times(find, as_zip):
    files = {"submission_metadata.yml": METADATA}
    files |= inside("submission_1", RIGHT) | inside("submission_2", WRONG)
    found = find(inside("export", files), as_zip)
    group, alone = found["submission_1"][0], found["submission_2"][0]
    assert group.people == (
        Person("Student A", "007", "a@example.edu"),
        Person("Student B", "", "b@example.edu"),
    )
    assert (group.time, alone.time) == ("2027-03-02T08:00:00+00:00", "2027-02-01T08:00:00+00:00")
    assert alone.people[0].sid == "8"


def test_canvas_files_are_grouped_by_student(find):
    names = [
        "de_la_é_LATE_11_501_model-1.py",
        "de_la_é_LATE_11_502_corpus.py",
        "de_la_é_12_503_hw_4_1_model.py",
        "LATE_anon_a1B2c_504_work.zip",
    ]
    found = find(dict.fromkeys(names, ""), as_zip=True)
    assert {key: (entry.is_late, files) for key, (entry, files) in found.items()} == {
        "de_la_é_11": (True, ["corpus.py", "model-1.py"]),
        "de_la_é_12": (False, ["hw_4_1_model.py"]),
        "anon_a1B2c": (True, ["work.zip"]),
    }


def test_two_students_are_never_merged(find):
    files = {**inside("one", RIGHT), "one.zip": zipped(WRONG), "ONE.zip": zipped(WRONG)}
    assert len({key.lower() for key in find(files)}) == 3


def test_zips_that_only_look_like_canvas_s_stay_apart(find):
    assert len(find({"hw_4_1001_a.zip": zipped(RIGHT), "hw_4_1002_b.zip": zipped(WRONG)})) == 2


def test_one_submission_is_not_taken_for_a_class(find):
    with pytest.raises(UserError, match="one submission"):
        find(RIGHT)


@pytest.mark.parametrize(
    "text",
    [
        "name,sid,email\nStudent A,007,a@example.edu\n",
        "\ufeffRoster\r\n\r\nName;Student ID;E-mail\r\nStudent A; 007;a@example.edu\r\n;;\r\n",
        "First Name\tLast Name\tSID\tEmail\nStudent\tA\t007\ta@example.edu",
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(tmp_path, text):
    people = read_roster(write(tmp_path, {"roster.csv": text}) / "roster.csv").people
    assert people == (Person("Student A", "007", "a@example.edu"),)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("name,sid\nA,1\nB,1\n", "line 3: '1' is on line 2 too"),
        ("name,sid\nA, B,1\n", "line 2: it has 3 cells"),
        ("name\nA\nZoë\n".encode("cp1252"), "line 3, is not UTF-8"),
        ("A,1\n", "no header row"),
        ("name\nA\n```\n", "line 3: this row has no name"),
    ],
)
def test_a_bad_roster_is_refused_by_its_line(tmp_path, text, said):
    with pytest.raises(UserError, match=said):
        read_roster(write(tmp_path, {"roster.csv": text}) / "roster.csv")


def test_an_unsure_match_with_the_roster_is_left_to_a_person(term):
    write(term.folder, {"roster.csv": 'name,sid\nSame Name,1\nSame Name,2\n"Other, An",3\n'})
    term.read(inside("same_name", RIGHT) | inside("an-other", RIGHT))
    table = term.table("grades.csv")
    assert [(row["sid"], row["submission"]) for row in table] == [
        ("3", "an-other"),
        ("1", ""),
        ("2", ""),
        ("", "same_name"),
    ]
    assert "no one clear match" in table[-1]["review"]


@pytest.mark.parametrize("error", [GraderError("no worker"), OSError(28, "no worker")])
def test_our_own_fault_gives_no_grade_and_spares_the_rest(term, monkeypatch, error):
    assess = QuickGrader.assess

    def failing(grader, submission):
        if submission.sources == WRONG:
            raise error
        return assess(grader, submission)

    monkeypatch.setattr(QuickGrader, "assess", failing)
    said = term.read(inside("ann", RIGHT) | inside("bo", WRONG), status=1)
    assert "1 graded" in said and "The grader failed on 1," in said
    ann, bo, _ = term.table("grades.csv")
    assert [(row["status"], row["total"]) for row in (ann, bo)] == [
        ("graded", "50"),
        ("grader error", ""),
    ]
    assert bo["review"] == "The grader failed: no worker."


@pytest.mark.slow
def test_a_killed_run_resumes_and_only_changed_work_is_regraded(tmp_path, course_copy):
    for number in range(8):
        write(tmp_path / f"class/s{number}", signed(WRONG if number % 2 else RIGHT, number))
    write(tmp_path / "class/=1+1", solved("dataset"))
    write(tmp_path, {"roster.csv": "name,sid\ns1,77\nAbsent,12\n"})
    arguments = [
        "-m",
        "pa4",
        "grade-class",
        tmp_path / "class",
        "--roster",
        tmp_path / "roster.csv",
    ]

    def run(out):
        done = python(*arguments, "--out", tmp_path / out, cwd=course_copy)
        assert done.returncode == 0, done.stderr
        return done.stdout

    command = [sys.executable, *arguments, "--out", tmp_path / "out", "--jobs", "1"]
    with subprocess.Popen(command, cwd=course_copy) as process:
        while process.poll() is None and len(list(tmp_path.glob("out/results/*.json"))) < 2:
            time.sleep(0.01)
        process.kill()
    finished = {path: path.read_bytes() for path in tmp_path.glob("out/results/*.json")}
    assert 2 <= len(finished) < 9
    assert f"{len(finished)} unchanged" in run("out")
    assert all(path.read_bytes() == content for path, content in finished.items())
    run("unbroken")
    assert (tmp_path / "out/grades.csv").read_bytes() == (
        tmp_path / "unbroken/grades.csv"
    ).read_bytes()

    table = rows(tmp_path / "out")
    assert (table["s1"]["sid"], table["s1"]["attention"], table["s1"]["total"]) == (
        "77",
        "11",
        "46",
    )
    assert (table["Absent"]["status"], table["Absent"]["total"]) == ("no submission", "")
    assert table["'=1+1"]["total"] == "15"
    assert json.loads((tmp_path / "out/results/s0.json").read_text())["score"] == 50

    for number in range(2, 8):
        shutil.rmtree(tmp_path / f"class/s{number}")
    write(tmp_path / "class/s1", signed(RIGHT, 1))
    assert "1 graded, 8 unchanged" in run("out")


def test_a_rerun_still_says_what_was_not_confined(term, monkeypatch):
    assess, gaps = QuickGrader.assess, ["memory is not limited"]
    monkeypatch.setattr(QuickGrader, "assess", lambda *on: replace(assess(*on), unconfined=gaps))
    term.hand_in("class", "ann")
    term.grade()
    assert "host: memory is not limited\n0 graded, 1 unchanged" in term.grade()
    assert "memory is not limited" in (term.out / "index.html").read_text(encoding="utf-8")


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c_leaves_no_temporary_folder_and_no_false_grade(tmp_path):
    for number in range(8):
        write(tmp_path / f"class/s{number}", signed(RIGHT, number))
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    command = [sys.executable, "-m", "pa4", "grade-class", tmp_path / "class", "--jobs=4"]
    with subprocess.Popen(
        [*command, "--out", tmp_path / "out"],
        cwd=ROOT,
        env={**os.environ, "TMPDIR": str(temporary)},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A shell's & ignores it.
    ) as process:
        while process.poll() is None and len(list(temporary.rglob("pa4-worker-*"))) < 4:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1] == b"pa4: interrupted\n"
    assert (process.returncode, list(temporary.iterdir())) == (130, [])
    assert not list(tmp_path.glob("out/results/*.json"))


def test_the_examples_get_the_grades_that_their_names_promise(tmp_path):
    assert python("-m", "pa4", "grade-class", ROOT / "examples", "--out", tmp_path).returncode == 0
    totals = {name: row["total"] for name, row in rows(tmp_path).items()}
    assert totals == {
        "all-right": "50",
        "half-done": "25",
        "reshaped-keys": "42.5",
        "two-slips": "43",
        "wrong-scale": "46",
    }
