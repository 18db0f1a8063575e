"""What students and markers read follows the course file."""

import re

import pytest
from support import replace_in

from pa4.commands.cli import main
from pa4.release import handouts, notebooks, student_files
from pa4.release.build import missing_texts
from pa4.spec.part import Part
from pa4.spec.settings import load_course

GUIDE = "staff-guide.md"


@pytest.fixture
def course(tmp_path, monkeypatch):
    assert main(["init", str(tmp_path)]) == 0
    monkeypatch.setattr(handouts, "can_make_pdfs", lambda: False)
    return tmp_path


def texts_after(course, *edits):
    for edit in edits:
        replace_in(course / "course.toml", *edit)
    parts = Part(load_course(course)).all_parts
    files = student_files.starter(parts) | student_files.tools(parts, False)
    files |= handouts.for_staff(parts[0])
    for part in parts:
        files |= handouts.sources(part) | notebooks.sources(part)
    return {name: files[name].decode() for name in files if name.endswith((".md", ".ipynb"))}


def test_every_text_has_the_title_and_only_the_credit_says_pa4(course):
    texts = texts_after(course, ('title = "PA4"', 'title = "Homework 2"'))
    for name in ("handout-discourse.md", GUIDE, "README.md", "report.md", "tasks.ipynb"):
        assert "Homework 2" in texts[name]
    mentions = [found for text in texts.values() for found in re.findall(r"PA4\b.{0,20}", text)]
    assert mentions and all("Brandeis" in each for each in mentions), mentions


def test_each_handout_states_the_late_policy_if_there_is_one(course):
    assert "Late work" not in texts_after(course)["handout-discourse.md"]
    edits = ("percent_per_day = 0", "percent_per_day = 10"), ("slip_days = 0", "slip_days = 3")
    texts = texts_after(course, *edits)
    for part in load_course(course).points:
        possible = 100 if part == "discourse" else 50
        handout = texts[f"handout-{part}.md"]
        assert f"10% of this part's {possible} points" in handout and "3 slip days" in handout


def test_no_text_offers_a_bonus_that_the_course_lacks(course):
    assert "bonus" in texts_after(course)["handout-discourse.md"].lower()
    texts = texts_after(course, ("bonus = 10\n", ""))
    assert [name for name, text in texts.items() if "bonus" in text.lower()] == []


def test_a_line_of_one_s_own_is_warned_of_until_it_is_described(course):
    texts_after(course, ("bonus = 10\n", "bonus = 10\nclarity = 5\n"))
    (warning,) = missing_texts(Part(load_course(course)))
    assert "[rubric.discourse.clarity]" in warning

    words = '[rubric.discourse.clarity]\nstudents = "Add captions."\nmarkers = "Take one off."\n'
    texts = texts_after(course, ("[late]", f"{words}\n[late]"))
    assert not list(missing_texts(Part(load_course(course))))
    assert "| Clarity | 5 | Add captions. |" in texts["handout-discourse.md"]
    assert [name for name, text in texts.items() if "Take one off." in text] == [GUIDE]


def test_figures_say_which_variant_they_are_for(course):
    note = "These figures are for the default variant"
    assert not any(note in text for text in texts_after(course).values())
    texts = texts_after(course, ("# [variant]\n", "[variant]\nscores-scale = 2\nspan-cap = 20\n"))
    assert all(note in texts[name] for name in ("handout-discourse.md", "handout-squad.md", GUIDE))


def test_a_handout_may_have_the_usual_symbols():
    symbols = ("odot", "otimes", "oplus", "cap", "bigcup", "langle", "partial", "nabla", "top")
    text = " ".join(f"$a \\{symbol} b$" for symbol in symbols)
    assert handouts.typeset({"sheet.md": text.encode()})["sheet.pdf"].startswith(b"%PDF")
