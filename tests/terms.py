"""What the tests of the gradebook share: a quick grader, and a term played through its commands."""

import csv
import io
import json
import os
import re
import shlex
import shutil
import zipfile
from contextlib import redirect_stderr, redirect_stdout
from itertools import count

import pytest
from support import POINTS, ROOT, inside, replace_in, solved, write, zipped

from pa4.classroom.ledger.digests import content_digest
from pa4.classroom.ledger.facts import Dropped, Grade, Roster, Setup, Sighting
from pa4.classroom.ledger.grading import with_result
from pa4.classroom.ledger.store import Ledger
from pa4.commands import grade_class, rule
from pa4.commands.cli import main
from pa4.grading.result import CheckResult, Result, TaskResult
from pa4.grading.results_object import as_object
from pa4.grading.scoring import make_result
from pa4.intake import Submission
from pa4.kit.judge.verdicts import Verdict
from pa4.sandbox.launch import Host

RIGHT = solved(*POINTS)
RUBRIC = {"no-positions": 15, "with-positions": 15, "head-count": 15}
DUE = 'due = "To be announced"'
ROSTER = "name,sid,canvas_id,login\nann,1,1001,ann\nbo,2,1002,bo\ncy,3,1003,cy\n"
CANVAS_IDS = {"ann": 1001, "bo": 1002, "cy": 1003}


class QuickGrader:
    """Fails the tasks that a comment names or whose file is not there.

    It is interrupted once `grades_left` runs out.
    """

    grades_left = None

    def __init__(self, part, private):
        self.part = part

    def assess(self, submission):
        if QuickGrader.grades_left is not None:
            if not QuickGrader.grades_left:
                raise KeyboardInterrupt
            QuickGrader.grades_left -= 1
        failed = re.findall(r"# fails (\w+)", "".join(submission.sources.values()))
        verdicts = {
            check: Verdict(suite.task.id not in failed and suite.task.file in submission.sources)
            for suite, check in self.part.checks
        }
        texts = submission.notes, submission.review, submission.report
        return make_result(self.part, verdicts, *texts, Host({}, []), 0, (), submission.is_unread)

    def close(self):
        pass


def work(*failed, pdf="first"):
    """An upload's files. Right code earns 50, and failing the encoder costs 10."""
    model = RIGHT["model.py"] + "".join(f"# fails {task}\n" for task in failed)
    return {**RIGHT, "model.py": model, **({"report.pdf": f"%PDF {pdf}"} if pdf else {})}


def store(folder, part, entries, sources=None, results=None, roster=()):
    """Begin a folder of grades without grading. `sources` and `results` are by key."""
    folder.mkdir(parents=True, exist_ok=True)
    ledger = Ledger(folder)
    if not ledger.part:
        ledger.add(Setup(part.id, ""))
    ledger.add(Dropped(tuple(each.number for each in ledger.facts.every(Sighting))))
    if roster:
        ledger.add(Roster(tuple(roster)))
    for entry in entries:
        # The note keeps two uploads of the same code apart, so that each has its own results.
        submission = Submission((sources or {}).get(entry.key, {}), [entry.key])
        kept, number = ledger.keep_submission(submission), len(ledger.facts.every(Sighting)) + 1
        result = (results or {}).get(entry.key)
        evidence = tuple(result.report.items()) if result else ()
        ledger.add(Sighting(number, entry, "class", 0, kept, kept, evidence=evidence))
        if result:
            file = ledger.keep(json.dumps(as_object(result)).encode(), ".json")
            ledger.add(with_result(Grade((kept,), content_digest(part), "", "", ""), result, file))
    ledger.finish()
    return folder


def result_of(score=0, task="attention", **fields):
    """A result with one task, which takes the `fields`."""
    report = fields.pop("report", {})
    check = CheckResult("test_all", "All", "1.1", score, 50, score == 50, True, "visible")
    return Result("discourse", 50, 0, [TaskResult(task, task, [check], **fields)], report=report)


def canvas(who, number, files, is_late=False, label=None):
    start = f"{label or who}{'_LATE' * is_late}_{CANVAS_IDS[who]}"
    return {
        f"{start}_{number + place}_{name}": text for place, (name, text) in enumerate(files.items())
    }


def gradescope(*uploads):
    """Each upload is its number, its members, its time and its files."""
    export, records = {}, ""
    for number, members, time, files in uploads:
        people = "".join(f"  - :name: {n}\n    :sid: {CANVAS_IDS[n] - 1000}\n" for n in members)
        records += f"submission_{number}:\n  :submitters:\n{people}  :created_at: {time}\n"
        export |= inside(f"submission_{number}", files)
    return {**export, "submission_metadata.yml": records}


def moodle(who, files):
    return inside(f"{who}_{CANVAS_IDS[who] - 970}_assignsubmission_file", files)


def worksheet(times, drafts=()):
    text = "Identifier,Full name,ID number,Status,Grade,Last modified (submission)\n"
    for who, number in CANVAS_IDS.items():
        status = "Draft (not submitted)" if who in drafts else "Submitted for grading"
        text += (
            f'Participant {number - 970},{who},{number - 1000},{status},,"{times.get(who, "-")}"\n'
        )
    return text


class Term:
    def __init__(self, folder, course):
        self.folder, self.out, self.course_file = folder, folder / "out", course / "course.toml"
        shutil.copy(ROOT / "course.toml", course)
        self.roster = write(folder, {"roster.csv": ROSTER}) / "roster.csv"
        self._numbers = count(1)

    def pa4(self, *arguments, status=0):
        with redirect_stdout(said := io.StringIO()), redirect_stderr(said):
            self.status = main([str(each) for each in arguments])
        self.said_last = said.getvalue()
        assert status in (self.status, None), self.said_last
        return self.said_last

    def hand_in(self, source, who, *failed):
        write(self.folder / source / who, work(*failed, pdf=who))

    def grade(self, source="class", *flags, status=0):
        arguments = (self.folder / source, "--out", self.out, "--jobs", 1, *flags)
        return self.pa4("grade-class", *arguments, status=status)

    def download(self, files):
        """Save an export, a minute after the one before, and give its name."""
        number = next(self._numbers)
        path = write(self.folder, {f"export{number}.zip": zipped(files)}) / f"export{number}.zip"
        with zipfile.ZipFile(path, "a") as archive:  # A real one has its own dates inside.
            archive.comment = f"download {number}".encode()
        os.utime(path, (2e9 + 60 * number,) * 2)
        return path.name

    def read(self, files, *flags, status=0):
        return self.grade(self.download(files), "--roster", self.roster, *flags, status=status)

    def email(self, who, files, *flags, status=0):
        name = write(self.folder / f"mail{next(self._numbers)}", files).name
        return self.grade(name, "--student", who, *flags, status=status)

    def repair(self, upload, files, *flags, status=0):
        name = write(self.folder / f"mended{next(self._numbers)}", files).name
        return self.grade(name, "--repairs", upload, *flags, status=status)

    def table(self, name):
        return list(csv.DictReader(io.StringIO((self.out / name).read_text(encoding="utf-8-sig"))))

    def rows(self, name):
        return {row["name"]: row for row in self.table(name)}

    def mark(self, who, sheet="marks.csv", **cells):
        rows = self.rows(sheet)
        for name, value in cells.items():
            column = next(c for c in rows[who] if c.split(" (of")[0] == name.replace("_", " "))
            rows[who][column] = value
        with (self.out / sheet).open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, rows[who])
            writer.writeheader()
            writer.writerows(rows.values())

    def give_30(self, *students):
        self.pa4("sheet", self.out)
        for who in students or ["ann"]:
            self.mark(who, **dict.fromkeys(RUBRIC, 10))

    def totals(self, *flags):
        self.said = self.pa4("merge", self.out, *flags)
        return {who: row["total"] or row["pending"] for who, row in self.rows("final.csv").items()}

    def total(self, who="ann"):
        return self.totals()[who]

    def rule(self, *arguments, status=0):
        return self.pa4("rule", self.out, *arguments, status=status)

    def explain(self, who="ann"):
        return self.pa4("explain", self.out, who)

    def settle(self, word, who="ann"):
        """Run the command that `pa4 explain` offers, which has this word."""
        offered = re.findall(r"^ +pa4 (rule .*)", self.explain(who), re.MULTILINE)
        self.pa4(*next(flags for flags in map(shlex.split, offered) if word in flags))
        return self.total(who)

    def edit(self, old, new):
        replace_in(self.course_file, old, new)

    def charge_lateness(self):
        """A late day then costs 10 points."""
        self.edit(DUE, 'due = "2027-03-01 12:00 UTC"')
        self.edit("percent_per_day = 0", "percent_per_day = 10")


@pytest.fixture(scope="module")
def term_course(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    for folder in ("autograder", "solution_src"):
        shutil.copytree(ROOT / folder, root / folder)
    return root


@pytest.fixture
def term(tmp_path, term_course, monkeypatch):
    monkeypatch.chdir(term_course)
    for command in (grade_class, rule):
        monkeypatch.setattr(command, "Grader", QuickGrader)
    monkeypatch.setattr(QuickGrader, "grades_left", None)
    return Term(tmp_path, term_course)
