import html
import re
import zipfile
from dataclasses import replace
from datetime import datetime, timezone

import pytest
from support import ROOT, edited, write
from terms import store

from pa4.classroom.book import Book
from pa4.classroom.ledger.facts import Extension, Extensions, Mark, Marks
from pa4.classroom.ledger.store import Ledger
from pa4.classroom.pages.feedback import write_feedback
from pa4.classroom.person import Entry, Person
from pa4.classroom.totals.readings import NO_REPORT
from pa4.commands.cli import main
from pa4.intake import Submission
from pa4.spec.part import Part

NOW = datetime(2027, 3, 2, 12, tzinfo=timezone.utc)
MARKUP = "</pre><img src=x>"
ANA = Person("Ana Núñez", "20270001", "ana@x.edu", "71")
BEN = Person("Ben Okafor", "20270002", "ben@x.edu", "72")
MARKS = (
    Mark("no-positions", 14, 15, NO_REPORT),
    Mark("with-positions", 15, 15, NO_REPORT),
    Mark("head-count", 16, 20, NO_REPORT),
)
SOURCES = edited({"sqrt(self.head_dim)": "sqrt(self.embed_size)"})


@pytest.fixture(scope="module")
def result(grader):
    return grader.assess(Submission(SOURCES))


@pytest.fixture
def pages(tmp_path, part, result):
    """Gives the pages of a class, in which one `team` has handed in work that earned `result`."""

    def pages(team, *facts, others=(), result=result, sources=SOURCES, **settings):
        entry = Entry("upload", tuple(team), "gradescope", time="2027-03-02T07:59:00+00:00")
        store(tmp_path, part, [entry], {"upload": sources}, {"upload": result}, [*team, *others])
        book = Book(Ledger(tmp_path), Part(replace(part.course, **settings)))
        for fact in facts:
            book.ledger.add(fact)
        book.totals = book.reckoning().totals()
        return [path.read_text(encoding="utf-8") for _, path in write_feedback(book, NOW)]

    return pages


def marks_of(person, marks=MARKS, **fields):
    return Marks(f"name:{person.name}", marks, **fields)


def text_of(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page.partition("<body>")[2])).split())


def test_a_page_has_the_total_the_marks_the_checks_and_the_marked_line(pages, result):
    comments = (("head-count", f"No plot. {MARKUP}"), ("", "Clear writing."))
    due = {"discourse": "2027-03-02 04:59 UTC"}
    (page,) = pages([ANA], marks_of(ANA, comments=comments), dues=due)
    text = text_of(page)
    assert "91 out of 100 Autograded 46 no-positions 14 with-positions 15 head-count 16" in text
    assert f"head-count 16 / 20 No plot. {MARKUP}" in text and "Clear writing." in text
    assert "3 hours late" in text and text.count("Likely cause (scale-by-width)") == 1
    assert all(check.title in text for check in result.checks)
    in_function, in_file = re.findall("<mark>(.*?)</mark>", page)
    assert in_function == in_file and "sqrt(self.embed_size)" in in_file
    assert not re.search(r"<(img|script|link|a)\b", page)


def test_a_page_shows_the_extension_the_penalty_and_the_adjustment(pages, part):
    (page,) = pages(
        [ANA],
        marks_of(ANA, adjustment=2, reason="Our slip."),
        Extensions((Extension(f"sid:{ANA.sid}", days=1, reason="Private."),)),
        dues={"discourse": "2027-02-28 04:59 UTC"},
        late=replace(part.course.late, percent_per_day=10),
    )
    text = text_of(page)
    assert "adjustment 2 1 day 3 hours late -20 Total 73" in text and "Our slip." in text
    assert "an extension, until Monday 1 March 2027, 04:59" in text and "Private" not in text


def test_a_page_holds_nothing_of_a_teammate_or_for_staff(pages, result):
    result = replace(
        result,
        report={"records": "A note for markers: run records can be forged"},
        review=["Looks odd."],
        notes=["Graded team_72_9_model.py as model.py."],
    )
    sources = {"model.py": "# By Ben@x.edu (20270002) and ana@x.edu\nwidth = 72"}
    adjusted = marks_of(BEN, adjustment=-7, reason="Did less of it.")
    ana, ben = pages([ANA, BEN], adjusted, result=result, sources=sources)
    secrets = ("ben@", "okafor", BEN.sid, "_72_", "did less", "forged", "looks odd")
    assert [secret for secret in secrets if secret in ana.casefold()] == []
    assert "width = 72" in ana and ANA.email in ana
    assert "Did less of it." in ben and ANA.email not in ben


@pytest.mark.parametrize(
    ("setting", "due", "is_shown"),
    [
        ("after_published", "To be announced", True),
        ("hidden", "2027-03-01T23:59:00-05:00", False),
        ("after_due_date", "2027-03-01T23:59:00-05:00", True),
        ("after_due_date", "2027-03-02T23:59:00-05:00", False),
        ("after_due_date", "To be announced", False),
    ],
)
def test_a_page_obeys_the_visibility_that_the_course_has_now(
    pages, part, result, setting, due, is_shown
):
    tasks = [  # Only hidden checks find this mistake.
        replace(
            task,
            checks=[
                replace(each, is_public=each.is_public and each.passed) for each in task.checks
            ],
            functions=[{**each, "public": False} for each in task.functions],
        )
        for task in result.tasks
    ]
    (page,) = pages(
        [ANA],
        result=replace(result, tasks=tasks),
        dues={part.id: due},
        feedback=replace(part.course.feedback, hidden=setting),
    )
    found = [each in page for each in ("scale-by-width", "<mark>", 'class="check failed"')]
    assert found == [is_shown] * 3
    assert ("does not show" in page) != is_shown and 'class="check passed"' in page


def test_no_total_is_never_shown_as_a_number(pages):
    cy = Person("Cy")
    excuse = marks_of(cy, (), is_excused=True, reason="Illness")
    unmarked, missing, excused = map(text_of, pages([ANA], excuse, others=[BEN, cy]))
    assert "no total yet. Your report is not fully marked" in unmarked
    assert "No upload of yours was found" in missing and "The checks" not in missing
    assert "You are excused" in excused and "Illness" in excused
    assert "out of 100" not in unmarked + missing + excused


def test_results_from_before_code_was_kept_get_a_page(tmp_path, monkeypatch):
    with zipfile.ZipFile(ROOT / "tests/releases/grades-0.1.0.zip") as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(ROOT)
    assert main(["feedback", str(tmp_path)]) == 0
    (path,) = tmp_path.glob("feedback/wrong-scale*.html")
    page = path.read_text(encoding="utf-8")
    assert "scale-by-width" in page and "Your code, as" not in page


def test_each_student_has_a_file_and_one_who_left_has_none(pages, tmp_path):
    pages([ANA, BEN])
    write(tmp_path, {"feedback/letter.html": "Staff wrote this."})
    pages([ANA], others=[Person("../Wei Li"), Person("WEI LI")])
    names = {path.name for path in (tmp_path / "feedback").iterdir()}
    assert names == {"ana-núñez-20270001.html", "wei-li.html", "wei-li~2.html", "letter.html"}


def test_the_command_writes_and_packs_the_pages_of_a_graded_class(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    out = tmp_path / "grades"
    assert main(["feedback", str(out)]) == 2 and not out.exists()
    files = {f"nunezana_71_900_{name}": code for name, code in SOURCES.items()}
    assert main(["grade-class", str(write(tmp_path / "export", files)), "--out", str(out)]) == 0
    assert main(["feedback", str(out)]) == 0
    (page,) = (out / "feedback").glob("*.html")
    assert "The checks: 46 / 50" in page.read_text(encoding="utf-8")
    assert "Pages with no total yet: 1." in capsys.readouterr().out
    with zipfile.ZipFile(out / "canvas-discourse.zip") as pack:
        assert pack.read("nunezana_71_900_feedback.html") == page.read_bytes()

    header = "student,no-positions,with-positions,head-count,bonus,adjustment,reason"
    write(tmp_path, {"ta.csv": f"{header}\ncanvas:71,14,15,16,,-2,No name on it."})
    assert main(["feedback", str(out), "--sheet", str(tmp_path / "ta.csv")]) == 0
    text = text_of(page.read_text(encoding="utf-8"))
    assert "89 out of 100 Autograded 46" in text and "adjustment -2 Total 89" in text
