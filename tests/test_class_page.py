import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from support import POINTS, edited, solved

from pa4.classroom.grades import collect
from pa4.classroom.page import write_page
from pa4.classroom.people import Entry, Person
from pa4.classroom.store import Store

MARKUP = "</pre></script><img src=x onerror=document.title='run'>"
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
DRIVER = shutil.which("chromedriver")
pytestmark = pytest.mark.skipif(not (BROWSER and DRIVER), reason="needs Chromium and its driver")


@pytest.fixture
def page(tmp_path, grade, part):
    work = {
        MARKUP: edited({"sqrt(self.head_dim)": f"sqrt(print({MARKUP!r}) or self.embed_size)"}),
        "Student B": solved(*POINTS),
        "Student C": solved("positions"),
    }
    store, entries = Store(tmp_path), [Entry("", [Person("Student D")])]
    for number, (name, sources) in enumerate(work.items()):
        results = grade(sources)
        results["extra_data"]["fingerprint"] = "any"
        store.save_results(f"s{number}", results)
        entries.append(Entry(f"s{number}", [Person(name, name)], review=[name] * (name == MARKUP)))

    options = webdriver.ChromeOptions()
    options.binary_location = BROWSER
    for flag in ("--headless", "--disable-gpu", "--disable-background-networking"):
        options.add_argument(flag)
    if os.getuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium does not start as root without it.
    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as browser:
        browser.get(write_page(part, collect(entries, store), store, []).as_uri())
        yield browser


def column(page, number):
    cells = page.find_elements(By.CSS_SELECTOR, f"tbody td:nth-child({number})")
    return [cell.text for cell in cells if cell.is_displayed()]


def test_a_ta_can_sort_search_and_read_feedback_and_markup_stays_text(page):
    assert column(page, 1) == [MARKUP, "Student B", "Student C", "Student D"]
    assert MARKUP in page.find_element(By.ID, "review").text

    total = page.find_element(By.XPATH, "//th/button[.='Total']")
    total.click()
    assert column(page, 7) == ["", "10", "46", "50"]
    total.click()
    assert column(page, 7) == ["50", "46", "10", ""]

    page.find_element(By.ID, "search").send_keys("student c")
    assert column(page, 1) == ["Student C"]
    page.find_element(By.CSS_SELECTOR, "#mistakes button").click()
    assert column(page, 1) == [MARKUP]

    page.find_element(By.CSS_SELECTOR, "tbody tr:not([hidden]) a").click()
    shown = [each.text for each in page.find_elements(By.TAG_NAME, "pre") if each.is_displayed()]
    function, feedback = shown
    assert "def forward" in function and "return out, attention" in function
    assert "scores / math.sqrt(print(" in page.find_element(By.CSS_SELECTOR, ":target mark").text
    assert MARKUP in feedback
    assert "Likely cause (scale-by-width)" in feedback
    assert not page.find_elements(By.TAG_NAME, "img")
    assert page.title == "PA4 grades: discourse"


def test_a_mistake_gets_the_hint_of_its_own_task(tmp_path, grade, part):
    results = grade(edited({"return out, attention": "return attention, out"}))
    results["extra_data"]["fingerprint"] = "any"
    store = Store(tmp_path)
    store.save_results("s", results)
    path = write_page(part, collect([Entry("s", [Person("Student A")])], store), store, [])
    text = path.read_text(encoding="utf-8")
    assert "In attention: You return the attention weights first" in text
    assert "You return the text first" not in text
