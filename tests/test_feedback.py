import copy
import html
import re
import zipfile
from dataclasses import replace
from datetime import datetime, timezone

import pytest
from support import ROOT, edited, write

from pa4.classroom.feedback import write_feedback
from pa4.classroom.final import Final
from pa4.classroom.grades import GRADED, MISSING, Grade
from pa4.classroom.person import Entry, Person
from pa4.classroom.sheet import Marks
from pa4.classroom.store import Store
from pa4.commands.cli import main
from pa4.intake import Submission

MARKUP = "</pre><img src=x>"
ANA = Person("Ana Núñez", "20270001", "ana@x.edu", "71")
BEN = Person("Ben Okafor", "20270002", "ben@x.edu", "72")
MARKS = {"no-positions": 14, "with-positions": 15, "head-count": 16, "bonus": None}
SOURCES = edited({"sqrt(self.head_dim)": "sqrt(self.embed_size)"})


@pytest.fixture(scope="module")
def graded(grade):
    return grade(SOURCES)


@pytest.fixture
def results(graded):
    results = copy.deepcopy(graded)
    results["extra_data"]["fingerprint"] = "any"
    return results


@pytest.fixture
def pages(tmp_path, part, results):
    """Gives the pages of these finals, whose one upload has `results`."""

    def pages(*finals, course=part.course, sources=SOURCES, now=None):
        Store(tmp_path).save_results("upload", results)
        if sources:
            Store(tmp_path).save_work("upload", Submission(sources), run=0)
        written = write_feedback(course, finals, Store(tmp_path), now)
        return [path.read_text(encoding="utf-8") for _, path in written]

    return pages


def final_of(person, team=(), marks=None, pending="", steps=(), is_excused=False, **fields):
    grade = Grade(person, Entry("upload", [person, *team]), GRADED, 46, {}, [], [], [], {})
    marks = marks or Marks(MARKS, "")
    return Final("discourse", replace(grade, **fields), marks, pending, steps, is_excused)


def text_of(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page.partition("<body>")[2])).split())


def test_a_page_has_the_total_the_marks_the_checks_and_the_marked_line(pages, results):
    marks = Marks(MARKS, "", {"head-count": f"No plot. {MARKUP}", "": "Clear writing."})
    steps = [("Autograded", 46), ("Report", 45)]
    (page,) = pages(final_of(ANA, marks=marks, steps=steps, lateness="3 hours late"))
    text = text_of(page)
    assert "91 out of 100 Autograded 46 Report 45 Total 91" in text
    assert f"head-count 16 / 20 No plot. {MARKUP}" in text and "Clear writing." in text
    assert "3 hours late" in text and text.count("Likely cause (scale-by-width)") == 1
    assert all(test["name"].partition(": ")[2] in text for test in results["tests"])
    in_function, in_file = re.findall("<mark>(.*?)</mark>", page)
    assert in_function == in_file and "sqrt(self.embed_size)" in in_file
    assert not re.search(r"<(img|script|link|a)\b", page)


def test_a_page_holds_nothing_of_a_teammate_or_for_staff(pages, results):
    results["output"] = "A note for markers: run records can be forged"
    results["extra_data"]["review"] = ["Looks odd."]
    results["extra_data"]["notes"] = ["Graded team_72_9_model.py as model.py."]
    sources = {"model.py": "# By Ben@x.edu (20270002) and ana@x.edu\nwidth = 72"}
    ana, ben = pages(
        final_of(ANA, [BEN], pending="Ben Okafor has 80", review=["Looks odd."]),
        final_of(BEN, [ANA], Marks({**MARKS, "adjustment": -7}, "Did less of it.")),
        sources=sources,
    )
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
    pages, part, results, setting, due, is_shown
):
    for test in results["tests"]:  # Only hidden checks find this mistake.
        test["extra_data"]["public"] &= test["status"] == "passed"
    for task in results["extra_data"]["tasks"]:
        task["functions"] = [{**each, "public": False} for each in task["functions"]]
    feedback = replace(part.course.feedback, hidden=setting)
    course = replace(part.course, dues={part.id: due}, feedback=feedback)
    (page,) = pages(final_of(ANA), course=course, now=datetime(2027, 3, 2, 12, tzinfo=timezone.utc))
    found = [each in page for each in ("scale-by-width", "<mark>", 'class="check failed"')]
    assert found == [is_shown] * 3
    assert ("does not show" in page) != is_shown and 'class="check passed"' in page


def test_no_total_is_never_shown_as_a_number(pages):
    unmarked, missing, excused = map(
        text_of,
        pages(
            final_of(ANA, marks=Marks({}, ""), pending="unmarked: head-count"),
            final_of(BEN, pending=MISSING, status=MISSING, score=None, entry=Entry("", [BEN])),
            final_of(Person("Cy"), marks=Marks({}, "Illness"), pending="excused", is_excused=True),
        ),
    )
    assert "no total yet. Your report is not fully marked" in unmarked
    assert "No upload of yours was found" in missing and "The checks" not in missing
    assert "You are excused" in excused and "Illness" in excused
    assert "out of 100" not in unmarked + missing + excused


def test_results_from_before_code_was_kept_get_a_page(pages, results):
    for task in results["extra_data"]["tasks"]:
        del task["functions"]
    (page,) = pages(final_of(ANA), sources=None)
    assert "scale-by-width" in page and "Your code, as" not in page


def test_each_student_has_a_file_and_one_who_left_has_none(pages, tmp_path):
    pages(final_of(ANA), final_of(BEN))
    write(tmp_path, {"feedback/letter.html": "Staff wrote this."})
    pages(*(final_of(each) for each in (ANA, Person("../Wei Li"), Person("WEI LI"))))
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
