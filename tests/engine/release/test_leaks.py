"""Nothing that students get may hold a solution, or show how to write one."""

import gzip
import html
import io
import json
import re
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from building import new_course, run_build
from matplotlib.figure import Figure
from support import ROOT, replace_in, write

from pa4.errors import UserError
from pa4.intake import read_submission
from pa4.release import drawing
from pa4.release.archive import zipped
from pa4.release.leaks import refuse_leaks
from pa4.release.readable import text_of
from pa4.spec.part import Part
from pa4.spec.settings import load_course

LINE = "scores = scores.masked_fill(~mask, -math.inf)"


@pytest.mark.parametrize(
    ("source", "what"),
    [
        ("solution_src/model.py", "a line of the solution"),
        ("autograder/discourse/test_attention.py", "a hidden check"),
        ("handouts/staff-guide.md", "a line of the staff guide"),
    ],
)
def test_a_leak_stops_the_build(part, source, what):
    with pytest.raises(UserError, match=f"notes.txt would give students {what}"):
        refuse_leaks({"notes.txt": (ROOT / source).read_bytes()}, [part])
    with pytest.raises(UserError, match=what):
        refuse_leaks({"inner.pyz": zipped({"notes.txt": (ROOT / source).read_bytes()})}, [part])


def as_array(text):
    buffer = io.BytesIO()
    np.savez_compressed(buffer, words=np.array([text]))
    return buffer.getvalue()


DISGUISES = {
    "spaced": lambda line: line.replace(" = ", "=").replace(", ", ",\n    ").encode(),
    "formatted": lambda line: line.replace("= ", "= (\n").replace(")", ",\n)\n)").encode(),
    "json": lambda line: json.dumps({"hint": line}).encode(),
    "html": lambda line: f"<code>{html.escape(line)}</code>".encode(),
    "markdown": lambda line: line.replace("_", "\\_").encode(),
    "gzip in a zip": lambda line: zipped({"a": gzip.compress(line.encode())}),
    "array": as_array,
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_line_is_found_by_a_file_s_content_and_not_its_name(part, disguise):
    assert LINE in part.reference["model.py"]
    refuse_leaks({"notes.dat": DISGUISES[disguise]("scores = 0")}, [part])
    with pytest.raises(UserError, match="a line of the solution to attention"):
        refuse_leaks({"notes.dat": DISGUISES[disguise](LINE)}, [part])


def test_the_words_in_a_picture_are_searched(part, tmp_path):
    figure = Figure()
    figure.add_subplot().set_title(LINE)
    drawing.save(figure, tmp_path / "a.png")
    with pytest.raises(UserError, match="a line of the solution"):
        refuse_leaks({"a.png": (tmp_path / "a.png").read_bytes()}, [part])


UNREADABLE = {
    "pdf": b"%PDF-1.7 stream",
    "docx": zipped({"[Content_Types].xml": b"", "word/document.xml": b""}),
    "png": (ROOT / "handouts/figures/2-curves.png").read_bytes(),
    "utf-16": LINE.encode("utf-16-le"),
    "md": b"![A screenshot](data:image/png;base64," + b"iVBO" * 20 + b")",
    "pyc": b"\xa7\r\r\n\0\0\0\0",
    "cut": zipped({"a": LINE.encode()})[:-9],
    "zip": zipped({"slides.pdf": b"%PDF-1.7"}),
}


@pytest.mark.parametrize("kind", UNREADABLE)
def test_a_file_that_cannot_be_read_passes_only_if_it_is_vouched_for(part, tmp_path, kind):
    files = {f"extra/notes.{kind}": UNREADABLE[kind]}
    with pytest.raises(UserError, match=f"notes.{kind} is .* cannot be searched"):
        refuse_leaks(files, [part])
    course = replace(part.course, vouch_for=("extra/*",))
    refuse_leaks(files, [Part(course)])


@pytest.mark.parametrize(
    ("file", "addition"),
    [
        ("handouts/discourse.md", f"\nA hint: `{LINE}`\n"),
        ("notebooks/discourse/experiments.md", f"\nA hint:\n\n    {LINE}\n"),
    ],
)
def test_a_line_in_a_text_stops_the_build(tmp_path, capsys, file, addition):
    course = new_course(tmp_path, ["discourse"])
    write(course, {file: (course / file).read_text("utf-8") + addition})
    assert run_build(course) == 2
    assert "a line of the solution to attention" in capsys.readouterr().err
    assert not (course / "build").exists()


def released_text(course):
    with zipfile.ZipFile(course / "build/student.zip") as archive:
        names = [name for name in archive.namelist() if not name.endswith(".pdf")]
        return "\n".join(text_of(archive.read(name)) for name in names)


def test_a_part_that_is_set_alone_publishes_no_other_part_s_answer(tmp_path, graders, capsys):
    course = new_course(tmp_path, ["pretrained"])

    def scores():
        assert run_build(course) == 0
        parts = {name: graders(name) for name in load_course(ROOT).points}
        upload = course / "build/student.zip"
        return [each.grade(read_submission(upload, each.part))["score"] for each in parts.values()]

    assert not any(scores())
    assert LINE not in released_text(course)
    replace_in(course / "course.toml", "\ngive = []", '\ngive = ["attention"]')
    assert scores()[0] == 15
    assert "It has the solution to attention" in capsys.readouterr().out


def test_the_given_code_and_the_checks_show_no_graded_step(tmp_path):
    """Each of these is the heart of a task, in the words that any solution would use."""
    course = new_course(tmp_path, list(load_course(ROOT).points))
    assert run_build(course) == 0
    with zipfile.ZipFile(course / "build/student.zip") as archive:
        code = {
            name: archive.read(name).decode() for name in archive.namelist() if name.endswith(".py")
        }
    steps = r"masked_fill|rough_softmax|einsum|\bbmm\b|clip_grad_norm|schedule\.step"
    assert len(code) > 30
    assert [(name, found) for name, text in code.items() for found in re.findall(steps, text)] == []


def test_a_line_in_a_file_of_the_checks_at_home_stops_the_build(tmp_path, capsys):
    course = new_course(tmp_path / "course", ["discourse"])
    lines = (course / "solution_src/model.py").read_text(encoding="utf-8").splitlines()
    line = next(each for each in lines if "softmax(scores" in each)
    with (course / "autograder/discourse/probes/attention.py").open("a") as probe:
        probe.write(f"\n# {line.strip()}\n")
    assert run_build(course) == 2
    assert "probes/attention.py" in capsys.readouterr().err
