import json
import os
import shutil
from dataclasses import replace

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait
from support import edited, write
from terms import canvas, work

from pa4.classroom.ledger import statuses
from pa4.classroom.ledger.facts import Grade
from pa4.classroom.ledger.statuses import GRADED, MISSING, REPLACED
from pa4.classroom.ledger.store import Ledger
from pa4.classroom.pages.class_page import Overview, write_page
from pa4.classroom.pages.lines import Line
from pa4.classroom.person import Person
from pa4.spec.part import Part

MARKUP = "</pre></script><img src=x onerror=document.title='run'>"
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
DRIVER = shutil.which("chromedriver")
pytestmark = pytest.mark.skipif(not (BROWSER and DRIVER), reason="needs Chromium and its driver")


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = BROWSER
    for flag in ("--headless", "--disable-gpu", "--disable-background-networking"):
        options.add_argument(flag)
    if os.getuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium does not start as root without it.
    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as browser:
        yield browser


@pytest.fixture
def show(browser, part, tmp_path):
    """Opens the page of these grades."""

    def show(*grades, part=part, width=1200):
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        browser.get(write_page(part, grades, Ledger(tmp_path), Overview()).as_uri())
        return browser

    return show


def student(name, sid="", score=50, status=GRADED, made=(), email="", grade=None, **fields):
    """`grade` has more fields of the line's grade."""
    plain = Grade((), "", "", "", status, score=score, mistakes=made)
    fields = {"key": f"by-{sid}", "counts": status != REPLACED, **fields}
    return Line(Person(name, sid, email), status, grade=replace(plain, **grade or {}), **fields)


def texts(page, selector):
    found = "[...document.querySelectorAll(arguments[0])].filter(each => each.checkVisibility())"
    return page.execute_script(f"return {found}.map(each => each.innerText.trim())", selector)


def column(page, number):
    return texts(page, f"tbody td:nth-child({number})")


def click(page, selector):
    page.execute_script("document.querySelector(arguments[0]).click()", selector)


def search(page, text):
    script = "search.value = arguments[0]; search.dispatchEvent(new Event('input'))"
    page.execute_script(script, text)
    return column(page, 1)


def test_a_ta_can_sort_and_read_feedback_and_markup_stays_text(show, grade, tmp_path):
    results = grade(edited({"sqrt(self.head_dim)": f"sqrt(print({MARKUP!r}) or self.embed_size)"}))
    kept = {"results": Ledger(tmp_path).keep(json.dumps(results).encode(), ".json")}
    page = show(
        student(MARKUP, MARKUP, 46, grade=kept, flags=[MARKUP], key="s", source=MARKUP),
        student("Student B", "2", 50),
        student("Student C", "3", 9.5),
        student("Student D", "4", None, MISSING),
    )
    assert column(page, 1) == [MARKUP, "Student B", "Student C", "Student D"]
    assert texts(page, "#review li")[0] == f"{MARKUP}: graded. {MARKUP}"

    click(page, "th:nth-child(7)")
    assert column(page, 7) == ["", "9.5", "46", "50"]
    click(page, "th:nth-child(7)")
    assert column(page, 7) == ["50", "46", "9.5", ""]

    click(page, "#review a")
    function, feedback = texts(page, "pre")
    assert "def forward" in function and "return out, attention" in function
    assert "scores / math.sqrt(print(" in texts(page, "mark")[0]
    assert MARKUP in feedback
    assert "Likely cause (scale-by-width)" in feedback
    assert not page.find_elements(By.TAG_NAME, "img")
    assert page.title == "PA4 grades: discourse"


def test_everyone_late_or_not_plainly_graded_needs_a_look(show):
    unusual = ("MISSING", "FAILED", "UNREAD", "NO_CODE", "NOT_STARTED", "BROKEN", "HALF_DONE")
    unusual = [getattr(statuses, name) for name in unusual]
    page = show(
        student("Fine", "1"),
        student("Fine", "1", status=REPLACED, key="earlier"),
        student("Slow", "2", lateness="2 days late"),
        student("Marked", "3", lateness="late"),
        *(student("Odd", status, None, status) for status in unusual),
    )
    late = ["Slow: graded, 2 days late.", "Marked: graded, late."]
    assert texts(page, "#review li") == [*late, *(f"Odd: {status}." for status in unusual)]
    assert column(page, 9) == [GRADED, REPLACED, "graded, 2 days late", "graded, late", *unusual]


def test_a_mistake_lists_just_the_students_that_it_counts(show):
    made = [("attention", "mask-inverted")]
    page = show(
        student("A", "1", made=made),
        student("B", "2", made=made),
        student("C", "3", made=[("encoder", "encoder-mask-inverted")]),
        student("C", "3", made=made, status=REPLACED, key="earlier"),
    )
    assert texts(page, "#mistakes dt")[0] == "mask-inverted 2 students"
    click(page, "#mistakes button")
    assert column(page, 1) == ["A", "B"]
    assert search(page, "mask-inverted") == ["A", "B", "C"]
    assert column(page, 9)[-1] == REPLACED
    assert len(search(page, "inverted")) == 4


def test_a_mistake_belongs_to_its_task(show, part):
    owners = [
        (task, mistake.id)
        for task in ("dataset", "attention")
        for mistake in part.catalogues[task].mistakes
        if mistake.hint.startswith(("You return the text first", "You return the attention"))
    ]
    page = show(*(student(task, task, made=[(task, id)]) for task, id in owners))
    assert texts(page, "#mistakes dd")[0].startswith("In attention: You return the attention")
    click(page, "#mistakes button")
    assert column(page, 1) == ["attention"]


def test_search_ignores_accents_and_scores(show):
    page = show(
        student("José Núñez", "7", grade={"tasks": (("positions", 10), ("attention", 15))}),
        student("Søren Li", "1015"),
        student("कमल", "8"),
        student("कमला", "9"),
    )
    page.find_element(By.ID, "search").send_keys("Nunez")
    assert column(page, 1) == ["José Núñez"]
    assert search(page, "1015") == search(page, "li, soren") == ["Søren Li"]
    assert search(page, "कमला") == ["कमला"]


def test_counts_and_the_mean_are_of_people(show):
    page = show(
        student("A", "1", 10, REPLACED, key="earlier"),
        student("A", "1", 50),
        student("B", "2", 30),
        student("B", "2", 30, key="again", counts=False),
        student("C", "3", None, MISSING),
        student("Dropped", "4", 0, is_listed=False),
    )
    assert "2 of 3 students graded. Mean 40 and median 40" in texts(page, "header")[0]
    assert sum(int(count or 0) for count in texts(page, ".spread span")) == 2
    assert column(page, 9)[-1] == "graded, not in the roster"


def test_a_students_view_has_their_facts_and_its_link_outlives_a_regrade(show):
    entry = {"key": "kim_77", "source": "week2.zip", "handed_in": "2027-03-03T09:30:00-05:00"}
    kim = student("Kim", "0042", lateness="2 days late", flags=["Two models."], **entry)
    page = show(kim)
    click(page, "tbody a")
    link = page.current_url
    show(student("Abe", "1"), replace(kim, grade=replace(kim.grade, score=31))).get(link)
    (view,) = texts(page, "article")
    facts = ("Kim", "0042", "kim_77", "week2.zip", "3 March 2027, 09:30", "2 days late", "31 of 50")
    assert [fact for fact in (*facts, "Two models.") if fact not in view] == []


@pytest.mark.parametrize("way", ["link", "browser"])
def test_back_returns_to_the_row_with_the_search_kept(show, way):
    page = show(student("Other", "x"), *(student(f"Kim {n}", str(n)) for n in range(80)))
    search(page, "kim")
    click(page, "tbody tr:nth-child(61) a")
    assert texts(page, "article h2") == ["Kim 59"]
    click(page, "article:target a") if way == "link" else page.back()
    in_sight = """const link = document.activeElement, {top, bottom} = link.getBoundingClientRect();
        return link.innerText === "Kim 59" && top >= 0 && bottom <= innerHeight"""
    WebDriverWait(page, 10, 0.02).until(lambda page: page.execute_script(in_sight))
    assert len(column(page, 1)) == 80


def test_the_page_says_when_it_was_graded_and_a_grader_error_once(show):
    error = {"error": "No space left on device"}
    page = show(
        student("A", "1", grade={"graded_at": "2027-03-04T10:00:00+00:00"}),
        student("B", "2", grade={"graded_at": "2027-03-02T08:15:00+00:00"}),
        *(student(name, name, None, statuses.FAILED, grade=error) for name in "CD"),
    )
    (header,) = texts(page, "header")
    assert "between Tuesday 2 March 2027, 08:15 (UTC) and Thursday 4 March 2027" in header
    assert "The grader failed on 2 uploads: No space left on device." in header
    assert page.page_source.count("No space left") == 1


def test_bars_have_round_edges_whatever_the_total(show, part):
    points = {part.id: {**part.course.points[part.id], "encoder": 19.5}}
    grades = (student("A", str(score), score) for score in (0, 17.85, 59, 59.5))
    page = show(*grades, part=Part(replace(part.course, points=points)))
    assert texts(page, ".spread small") == ["0+", "10+", "20+", "30+", "40+", "50+", "59.5"]
    assert texts(page, ".spread span") == ["1", "1", "", "", "", "1", "1"]


@pytest.mark.parametrize("width", [390, 760, 1200])
def test_nothing_scrolls_sideways_or_leaves_its_column(show, width):
    made = [("encoder", "encoder-mask-inverted")]
    long = student("Wolfe" * 12, email="w" * 50 + "@x.edu", made=made, flags=["path/" * 40])
    page = show(long, width=width)
    too_wide = """return [...document.querySelectorAll("html, section, .spread, .wide, article")]
        .filter(each => each.scrollWidth > each.clientWidth).map(each => each.outerHTML)"""
    assert page.execute_script(too_wide) == []
    click(page, "tbody a")
    assert page.execute_script(too_wide) == []


def test_the_page_says_who_is_held_whose_grade_changed_and_who_has_an_extension(browser, term):
    term.charge_lateness()
    term.read(canvas("ann", 100, work("encoder")) | canvas("bo", 200, work(), is_late=True))
    term.give_30("ann", "bo")
    write(term.out, {"extensions.csv": "student,days\ncy,2\n"})
    term.totals()
    term.read(canvas("ann", 300, work()))
    browser.get((term.out / "index.html").as_uri())
    (held,), (changed,) = texts(browser, "#held li"), texts(browser, "#changed li")
    assert held.startswith("bo: late by an unknown time.") and "bo --at TIME" in held
    assert changed.startswith("ann: from 40 to 50, total from 70 to 80 (a new upload")
    assert texts(browser, "#extended li") == ["cy: until Wednesday 3 March 2027, 12:00 (UTC)"]
    click(browser, "#changed a")
    assert "80: Autograded 50; no-positions 10" in texts(browser, "article")[0]
