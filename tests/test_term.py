"""A term's gradebook, through its commands. A stand-in for the grader keeps these quick."""

import csv
import io
import re
import shutil
import tempfile
import zipfile
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test
from support import POINTS, ROOT, replace_in, solved, write

from pa4 import commands
from pa4.classroom.grades import collect
from pa4.classroom.identity import number_people
from pa4.classroom.person import Entry, Person
from pa4.classroom.store import Store
from pa4.commands import grade_class
from pa4.commands.cli import main
from pa4.grading.results import make_results
from pa4.kit.judge.judging import Verdict
from pa4.sandbox.launch import Host
from pa4.spec.times import read_time

RIGHT = solved(*POINTS)
RUBRIC = {"no-positions": 15, "with-positions": 15, "head-count": 15}
DUE = 'due = "To be announced"'


class QuickGrader:
    """Fails the tasks that a comment names, and is interrupted once `grades_left` runs out."""

    grades_left = None

    def __init__(self, part, private):
        self.part = part

    def grade(self, submission):
        if QuickGrader.grades_left is not None:
            if not QuickGrader.grades_left:
                raise KeyboardInterrupt
            QuickGrader.grades_left -= 1
        failed = re.findall(r"# fails (\w+)", submission.sources.get("model.py", ""))
        verdicts = {check: Verdict(s.task.id not in failed) for s, check in self.part.checks}
        extra = {"host": Host({}, []), "seconds": 0, "is_unread": submission.is_unread}
        return make_results(self.part, verdicts, submission.notes, submission.review, {}, **extra)

    def close(self):
        pass


class Term:
    def __init__(self, folder, course):
        self.folder, self.out, self.course_file = folder, folder / "out", course / "course.toml"
        shutil.copy(ROOT / "course.toml", course)

    def pa4(self, *arguments, status=0):
        with redirect_stdout(said := io.StringIO()), redirect_stderr(said):
            got = main([str(each) for each in arguments])
        assert status in (got, None), said.getvalue()
        return said.getvalue()

    def hand_in(self, source, who, *failed):
        model = RIGHT["model.py"] + "".join(f"# fails {task}\n" for task in failed)
        write(self.folder / source / who, {**RIGHT, "model.py": model, "report.pdf": f"%PDF {who}"})

    def grade(self, source="class", *flags, status=0):
        arguments = (self.folder / source, "--out", self.out, "--jobs", 1, *flags)
        return self.pa4("grade-class", *arguments, status=status)

    def rows(self, name):
        text = (self.out / name).read_text(encoding="utf-8-sig")
        return {row["name"]: row for row in csv.DictReader(io.StringIO(text))}

    def mark(self, who, sheet="marks.csv", **cells):
        rows = self.rows(sheet)
        for name, value in cells.items():
            column = next(c for c in rows[who] if c.split(" (of")[0] == name.replace("_", " "))
            rows[who][column] = value
        with (self.out / sheet).open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, rows[who])
            writer.writeheader()
            writer.writerows(rows.values())

    def totals(self, *flags):
        self.said = self.pa4("merge", self.out, *flags)
        return {who: row["total"] or row["pending"] for who, row in self.rows("final.csv").items()}

    def edit(self, old, new):
        replace_in(self.course_file, old, new)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    for folder in ("autograder", "solution_src"):
        shutil.copytree(ROOT / folder, root / folder)
    return root


@pytest.fixture
def term(tmp_path, course, monkeypatch):
    monkeypatch.setattr(commands, "find_root", lambda: course)
    monkeypatch.setattr(grade_class, "Grader", QuickGrader)
    monkeypatch.setattr(QuickGrader, "grades_left", None)
    return Term(tmp_path, course)


@pytest.fixture
def marked(term):
    """ann has 50 and bo 40, and each has 45 for the report."""
    term.hand_in("class", "ann")
    term.hand_in("class", "bo", "encoder")
    write(term.folder, {"roster.csv": "name,sid\nann,1\nbo,2\ncy,3\n"})
    term.grade("class", "--roster", term.folder / "roster.csv")
    term.pa4("sheet", term.out)
    for who in ("ann", "bo"):
        term.mark(who, **RUBRIC)
    return term


def export(term, times, groups=()):
    """Write a Gradescope export, in which each student hands in right work at a time."""
    records = ""
    for number, (who, time) in enumerate(times.items()):
        term.hand_in("export", f"submission_{number}")
        people = "".join(
            f"  - :name: {n}\n    :sid: id-{n}\n" for n in (who, *dict(groups).get(who, ()))
        )
        records += f"submission_{number}:\n  :submitters:\n{people}  :created_at: {time}\n"
    write(term.folder, {"export/submission_metadata.yml": records})
    return term.grade("export", status=None)


def test_an_emailed_upload_is_added_and_nothing_stored_is_lost(marked):
    marked.hand_in("mail", "cy", "dataset")
    marked.grade("mail")
    assert marked.totals() == {"ann": "95", "bo": "85", "cy": "unmarked: " + ", ".join(RUBRIC)}
    marked.grade("mail", "--forget", "bo")
    assert marked.rows("grades.csv")["bo"]["status"] == "no submission"
    assert Store(marked.out).history("bo")[0]["score"] == 40


@pytest.mark.parametrize("flags", [(), ("--student", "2")])
def test_a_later_upload_counts_even_when_the_old_export_is_graded_again(marked, flags):
    marked.hand_in("mail", "bo")
    marked.grade("mail/bo" if flags else "mail", *flags)
    marked.grade("class")
    assert marked.totals()["bo"] == "95"


def test_a_change_of_the_course_makes_grades_stale_and_a_regrade_says_what_changed(marked):
    marked.edit('name = "Natural', 'name = "Applied Natural')
    assert marked.totals()["ann"] == "95"
    marked.edit("encoder = 10", "encoder = 5")
    assert "ann: the course has changed" in marked.pa4("merge", marked.out, status=2)
    marked.hand_in("mail", "cy")
    said = marked.grade("mail")  # The stored uploads are graded again too.
    assert "ann, from 50 to 45 (the course changed: encoder 10 to 5)" in said and "bo," not in said
    assert marked.rows("changes.csv")["ann"]["change"] == "-5"
    assert marked.totals()["ann"] == "90"


def test_an_interrupted_regrade_is_refused_by_name(marked):
    for who in ("ann", "bo"):
        marked.hand_in("class", who, "dataset")
    QuickGrader.grades_left = 1
    marked.grade(status=130)
    said = marked.pa4("merge", marked.out, status=2)
    assert "bo: its grading was interrupted" in said and "ann:" not in said


def test_an_unread_upload_has_a_blank_total(marked):
    write(marked.folder, {"mail/cy.rar": b"Rar!\x1a\x07"})
    marked.grade("mail")
    marked.mark("cy", **RUBRIC)
    assert marked.totals()["cy"] == "could not be read"
    assert (marked.out / "canvas.csv").read_text("utf-8-sig").splitlines()[-1].endswith(",")


def test_sheets_split_among_markers_combine_and_a_conflict_is_named(marked):
    marked.mark("bo", **dict.fromkeys(RUBRIC, ""))
    marked.pa4("sheet", marked.out, "--markers", "a", "b")
    shares = [list(marked.rows(name)) for name in ("marks.csv", "marks-a.csv", "marks-b.csv")]
    assert shares == [["ann"], ["bo"], ["cy"]]
    marked.mark("bo", "marks-a.csv", **RUBRIC, **{"head-count: comment": "Good plots."})
    assert marked.totals() == {"ann": "95", "bo": "85", "cy": "no submission"}
    link = marked.rows("marks-a.csv")["bo"]["report"]
    assert Path(link.removeprefix("file://")).read_text() == "%PDF bo"

    shutil.copy(marked.out / "marks.csv", marked.out / "second.csv")
    marked.mark("ann", "second.csv", **{"head-count": 3})
    flags = ("--sheet", marked.out / "marks.csv", "--sheet", marked.out / "second.csv")
    assert "'ann' has a head-count of 15 in" in marked.pa4("merge", marked.out, *flags, status=2)


def test_an_adjustment_is_held_when_the_autograded_points_change(marked):
    marked.mark("bo", adjustment=10, reason="our fault")
    assert marked.totals()["bo"] == "95"
    marked.hand_in("class", "bo")
    marked.grade()
    for _ in range(2):
        assert marked.totals()["bo"].startswith("review the adjustment: it was made at 40")
        marked.pa4("sheet", marked.out)
    marked.mark("bo", adjustment=1, adjusted_at=50)
    assert marked.totals()["bo"] == "96"


def test_an_override_and_an_excuse_need_reasons_and_no_total_is_below_zero(marked):
    marked.mark("ann", override=70)
    assert "an override needs a reason" in marked.pa4("merge", marked.out, status=2)
    marked.mark("ann", reason="appeal")
    marked.mark("bo", adjustment=-90, reason="copied")
    marked.mark("cy", excused="Yes", reason="ill")
    assert marked.totals() == {"ann": "70", "bo": "0", "cy": "excused"}


def test_someone_who_dropped_the_course_is_left_out_with_a_note(marked):
    write(marked.folder, {"roster.csv": "name,sid\nann,1\n"})
    marked.grade("class", "--roster", marked.folder / "roster.csv")
    assert marked.totals() == {"ann": "95"}
    assert "Left out bo" in marked.said and "left out 'sid:3'" in marked.said


def test_a_group_has_one_mark(term):
    export(term, {"ann": "2027-03-01 12:00:00 Z"}, {"ann": ["bo"]})
    term.pa4("sheet", term.out)
    term.mark("ann", **RUBRIC)
    assert term.totals() == {"ann": "95", "bo": "95"}
    term.mark("bo", **{"head-count": 0})
    assert set(term.totals().values()) == {"the group's marks differ: head-count"}


@pytest.mark.parametrize(
    "due",
    ["2027-03-01 23:59 America/New_York", "2027-03-01T23:59-0500", "2027-03-01 11:59 PM UTC-5"],
)
def test_a_due_time_is_read_in_its_usual_forms(due):
    assert read_time(due) == read_time("2027-03-02T04:59:00Z") is not None


@pytest.mark.parametrize("due", ["2027-03-01 23:59", "2027-03-01 23:59 CST", "1/3/2027"])
def test_a_due_time_without_a_sure_zone_is_refused(term, due):
    term.edit(DUE, f'due = "{due}"')
    assert "not a time with its zone" in export(term, {"ann": "2027-03-05 12:00:00 Z"})


def test_late_work_costs_what_the_policy_says(term):
    term.edit(DUE, 'due = "2027-03-01 23:59 America/New_York"')
    hours = {"early": "02 04:00", "grace": "02 05:10", "day": "02 06:00", "three": "04 06:00"}
    hours |= {"capped": "20 06:00", "extended": "04 06:00"}
    export(term, {who: f"2027-03-{time}:00 Z" for who, time in hours.items()})
    term.pa4("sheet", term.out)
    for who in hours:
        term.mark(who, **RUBRIC)
    assert set(term.totals().values()) == {"95"}
    assert term.rows("final.csv")["three"]["how late"] == "2 days 1 hour 1 minute late"

    for old, new in (
        ("minutes = 0", "minutes = 15"),
        ("day = 0", "day = 10"),
        ("t = 100", "t = 30"),
    ):
        term.edit(old, new)
    write(term.out, {"extensions.csv": "Student;Days;Reason\r\nid-extended;2;ill\r\n"})
    assert term.totals() == {
        **dict.fromkeys(hours, "85"),
        "early": "95",
        "grace": "95",
        "three": "65",
        "capped": "65",
    }
    term.edit("slip_days = 0", "slip_days = 2")
    assert [term.totals()[who] for who in ("day", "three", "capped")] == ["95", "85", "65"]
    write(term.out, {"extensions.csv": "student,days\nnobody,2\n"})
    assert "line 2: 'nobody'" in term.pa4("merge", term.out, status=2)


def test_an_upload_without_work_has_a_status_that_says_so(tmp_path, grader, grade):
    work = {
        "not started": solved(),
        "half done": solved("dataset"),
        "does not load": {**RIGHT, "model.py": "def ("},
        "no code": {},
    }
    store = Store(tmp_path)
    for status, sources in work.items():
        results = grade(sources)
        results["extra_data"]["fingerprint"] = "any"
        store.save_results(status, results)
    grades = collect([Entry(status, [Person(status)]) for status in work], store)
    assert [each.status for each in grades] == sorted(work)


def test_grades_and_a_sheet_of_the_first_release_merge_to_the_same_totals(term):
    with zipfile.ZipFile(ROOT / "tests/releases/grades-0.1.0.zip") as archive:
        archive.extractall(term.out)
    shutil.copy(term.out / "course.toml", term.course_file)
    before = {who: row["total"] or row["pending"] for who, row in term.rows("final.csv").items()}
    assert term.totals() == before and before["two-slips"] == "73"
    term.pa4("sheet", term.out)
    term.hand_in("mail", "Absent")
    term.grade("mail")
    assert term.totals() == {**before, "Absent": "unmarked: " + ", ".join(RUBRIC)}
    term.edit("encoder = 10", "encoder = 5")
    assert "two-slips: the course has changed" in term.pa4("merge", term.out, status=2)


def test_commands_in_any_order_give_right_totals_or_none(term, course, tmp_path):
    students = st.sampled_from(["ann", "bo", "cy"])

    class Commands(RuleBasedStateMachine):
        @initialize()
        def start(self):
            self.term = Term(Path(tempfile.mkdtemp(dir=tmp_path)), course)
            self.term.edit(DUE, 'due = "2027-03-01 12:00 UTC"')
            self.term.edit("percent_per_day = 0", "percent_per_day = 10")
            roster = write(self.term.folder, {"r.csv": "name,sid\nann,1\nbo,2\ncy,3\n"}) / "r.csv"
            self.term.hand_in("first", "ann")
            self.term.grade("first", "--roster", roster)
            self.term.pa4("sheet", self.term.out)
            self.work, self.days, self.uploads, self.encoder = {"ann": False}, {}, 0, 10
            self.marks, self.adjusted = {}, {}
            for who in ("ann", "bo", "cy"):
                self.mark(who, 10)

        def autograded(self, who):
            return 40 + self.encoder * (not self.work[who]) if who in self.work else 0

        @rule(who=students, fails=st.booleans(), days=st.integers(0, 2), kill=st.booleans())
        def upload(self, who, fails, days, kill):
            self.uploads += 1
            source = f"mail{self.uploads}"
            self.term.hand_in(source, who, *["encoder"] * fails, f"nothing{self.uploads}")
            self.work[who], self.days[who] = fails, days
            QuickGrader.grades_left = 0 if kill else None
            self.term.grade(source, "--at", f"2027-03-0{1 + days} 11:00", status=130 if kill else 0)
            QuickGrader.grades_left = None
            self.merge()

        @rule(kill_after=st.sampled_from([None, 0, 1]))
        def regrade(self, kill_after):
            QuickGrader.grades_left = kill_after
            self.term.hand_in("stranger", "zed")
            self.term.grade("stranger", status=None)
            QuickGrader.grades_left = None
            self.merge()

        @rule()
        def edit_the_course(self):
            self.term.edit(f"encoder = {self.encoder}", f"encoder = {30 - self.encoder}")
            self.encoder = 30 - self.encoder
            self.merge()

        @rule(who=students, points=st.integers(0, 15))
        def mark(self, who, points):
            self.term.mark(who, **dict.fromkeys(RUBRIC, points))
            self.marks[who] = 3 * points

        @rule(who=students)
        def adjust(self, who):
            self.term.pa4("sheet", self.term.out)
            shown = self.term.rows("marks.csv")[who]["autograded"]
            self.term.mark(who, adjustment=4, reason="asked", adjusted_at="")
            self.adjusted[who] = float(shown or 0)
            self.merge()

        def merge(self):
            (self.term.out / "final.csv").unlink(missing_ok=True)
            if "stale" in self.term.pa4("merge", self.term.out, status=None):
                assert not (self.term.out / "final.csv").exists()
                return
            rows = self.term.rows("final.csv")
            assert sorted(rows) == ["ann", "bo", "cy"]
            for who, row in rows.items():
                assert bool(row["total"]) != bool(row["pending"])
                if row["total"]:
                    assert self.adjusted.get(who, self.autograded(who)) == self.autograded(who)
                    cost = self.days.get(who, 0) * (90 + self.encoder) / 10
                    due = self.autograded(who) + self.marks[who] + 4 * (who in self.adjusted) - cost
                    assert float(row["total"]) == due
                    checked.append(who)

    checked = []
    run_state_machine_as_test(Commands, settings=settings(max_examples=8, stateful_step_count=10))
    assert len(checked) > 20


def test_records_are_one_person_s_if_a_third_joins_them():
    people = [Person("a", email="a@x"), Person("b", "2"), Person("a", "1"), Person("a", "1", "a@x")]
    assert number_people(people) == [0, 1, 0, 0]
