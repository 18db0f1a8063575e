"""A build's own files are exactly that build's, and what people put beside them is kept."""

import pytest
from building import new_course, run_build
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, inside, replace_in, solved, write

from pa4.errors import UserError
from pa4.release.handed_out import withdraw_leaks
from pa4.release.publishing import CONFIG, RECORD, publish
from pa4.spec.settings import load_course

COURSE = load_course(ROOT)
SECRET = b"A sentence under licence."
PEOPLE_S = {
    "nbgrader/gradebook.db": b"grades",
    "nbgrader/submitted/a/discourse/tasks.ipynb": b"work",
    "nbgrader/source/own/quiz.ipynb": b"quiz",
    "staff/solution/results/records.json": b"[]",
}


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != RECORD)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


NAMES = st.sampled_from(["student.zip", "starter/a.py", "starter/b/c.py", "data/d", CONFIG])
BUILDS = st.dictionaries(NAMES, st.sampled_from([b"1", b"2"]))


@given(st.lists(st.tuples(BUILDS, st.sets(NAMES, max_size=2)), min_size=1, max_size=4), BUILDS)
def test_no_old_file_stays_and_no_edit_is_lost(tmp_path_factory, history, last):
    out, edits = tmp_path_factory.mktemp("build"), []
    for number, (files, edited) in enumerate(history):
        list(publish(out, {CONFIG: b"1", **files}, COURSE))
        for name in edited:
            old = (out / name).read_bytes() if (out / name).exists() else b""
            edits.append(f"<{name} {number}>".encode())
            write(out, {name: old + edits[-1]})
    last = {CONFIG: b"1", **last}
    list(publish(out, last, COURSE))

    found = files_in(out)
    assert all(any(edit in content for content in found.values()) for edit in edits)
    in_place = {name: content for name, content in found.items() if b"<" not in content}
    if b"<" in found[CONFIG]:
        in_place[CONFIG] = in_place.pop(f"{CONFIG}.new")
    assert in_place == last


@pytest.mark.parametrize("is_recorded", [True, False])
def test_licensed_data_leaves_with_the_next_build(tmp_path, capsys, is_recorded):
    """Earlier versions left no record of a build."""
    course, out = new_course(tmp_path, ["discourse"]), tmp_path / "build"
    write(course / "data/pdtb", {"train.json": SECRET, "corpus.json": '{"redistributable": 0}'})
    assert run_build(course, "--with-licensed-data") == 0
    assert files_in(out)["nbgrader/source/discourse/data/pdtb/train.json"] == SECRET
    handed_out = ("nbgrader/release", "nbgrader/exchange/pa4/outbound")
    write(out, {f"{folder}/discourse/data/pdtb/train.json": SECRET for folder in handed_out})
    own = {**PEOPLE_S, CONFIG: (out / CONFIG).read_bytes() + b"c.Execute.timeout = 7\n"}
    write(out, own)
    if not is_recorded:
        (out / RECORD).unlink()

    assert run_build(course) == 0
    found = files_in(out)
    assert [name for name in found if "data/pdtb" in name or found[name] == SECRET] == []
    assert own.items() <= found.items()
    assert "Kept your edited" in capsys.readouterr().out
    assert (course / "data/pdtb/train.json").read_bytes() == SECRET


def test_a_record_cannot_remove_files_outside_the_build(tmp_path):
    write(tmp_path, {"mine": "", f"build/{RECORD}": '{"format": 1, "files": {"../mine": []}}'})
    list(publish(tmp_path / "build", {CONFIG: b""}, COURSE))
    assert (tmp_path / "mine").exists()


@pytest.mark.parametrize(
    ("record", "said"), [("[", "damaged"), ("[]", "damaged"), ('{"format": 2}', "later version")]
)
def test_an_unknown_record_stops_the_build(tmp_path, record, said):
    write(tmp_path, {RECORD: record})
    with pytest.raises(UserError, match=said):
        list(publish(tmp_path, {CONFIG: b""}, COURSE))
    assert files_in(tmp_path) == {}


def test_a_solution_that_is_no_longer_given_is_withdrawn_from_nbgrader(tmp_path, part):
    given, blank = solved("positions"), solved()
    places = ("nbgrader/release", "nbgrader/exchange/pa4/outbound")
    for place in places:
        write(tmp_path / place, {**inside("discourse", given), **inside("other", blank)})
    said = list(withdraw_leaks(tmp_path, [part]))
    assert len(said) == 2 and all("solution to positions" in each for each in said)
    assert [[each.name for each in (tmp_path / place).iterdir()] for place in places] == [
        ["other"]
    ] * 2
    assert len(list(tmp_path.glob("set-aside/**/model.py"))) == 2


def test_a_listed_file_that_would_not_ship_stops_the_build(tmp_path, capsys):
    course = write(new_course(tmp_path, ["discourse"]), {"solution_src/stop.txt": "the"})
    replace_in(course / "autograder/discourse/part.toml", "files = [", 'files = ["stop.txt", ')
    assert run_build(course) == 2 and "lists stop.txt" in capsys.readouterr().err
