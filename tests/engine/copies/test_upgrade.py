"""`pa4 upgrade`, from today's course to an imagined later one."""

import codecs
import json
import lzma
import shutil
import subprocess
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, is_recorded_as, replace_in, write

from pa4.commands.cli import main
from pa4.copies import contents, journal
from pa4.copies import upgrade as upgrading
from pa4.copies.contents import read_course, shipped_files
from pa4.copies.draft import DRAFT
from pa4.copies.merging import merge_files, merge_texts
from pa4.copies.origin import RECORD, Snapshot
from pa4.copies.trial import touched_tasks
from pa4.spec.settings import load_course

MODEL, STARTER = "solution_src/model.py", "starter_src/model.py"
HANDOUT, FIGURE = "handouts/discourse.md", "handouts/figures/2-curves.png"
TOP, BOTTOM = "You will build a small", "The work is individual."


@pytest.fixture(scope="module")
def new_course(tmp_path_factory):
    root = tmp_path_factory.mktemp("new")
    assert main(["init", str(root)]) == 0
    return root


@pytest.fixture
def course(new_course, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(new_course, tmp_path / "course"))
    return tmp_path / "course"


class Later(dict):
    """The files of a later release."""

    def change(self, name, old, new):
        assert old.encode() in self[name]
        self[name] = self[name].replace(old.encode(), new.encode())


@pytest.fixture
def later(monkeypatch):
    files = Later(shipped_files())
    monkeypatch.setattr("pa4.commands.upgrade.shipped_files", lambda is_empty: files)
    return files


@pytest.fixture
def upgrade(course, later, capsys):
    def run(*flags, status=0, trial=False):
        capsys.readouterr()
        found = main(["upgrade", *flags, *([] if trial else ["--no-trial"])])
        said = "".join(capsys.readouterr())
        assert found == status, said
        return said

    return run


def text_of(path):
    return path.read_text(encoding="utf-8")


def everything_in(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_init_records_the_course_as_we_shipped_it(course):
    replace_in(course / HANDOUT, TOP, "Mine")
    (course / FIGURE).write_bytes(b"\0mine")
    assert is_recorded_as(course, shipped_files())
    assert (course / RECORD).stat().st_size < 300_000


def test_both_sides_edits_are_kept_and_the_backup_holds_the_old_course(course, later, upgrade):
    replace_in(course / HANDOUT, TOP, "Mine")
    write(course, {"handouts/extra.md": "Mine", FIGURE: b"\0mine", "grades/a.csv": "1"})
    (course / "docs/data.md").unlink()
    shutil.rmtree(course / "examples")
    later.change(HANDOUT, BOTTOM, "Ours.")
    later |= {FIGURE: b"\0ours", "handouts/figures/3-curves.png": b"\0ours", "docs/new.md": b"Ours"}
    later |= {"docs/data.md": b"Ours", "examples/new/model.py": b"ours = 1"}
    del later["docs/class.md"]
    before = read_course(course)

    said = upgrade()
    after = read_course(course)
    assert contents.differences(before, after) == {
        HANDOUT: later[HANDOUT].replace(TOP.encode(), b"Mine"),
        "handouts/figures/3-curves.png": b"\0ours",
        "docs/new.md": b"Ours",
        "docs/class.md": None,
    }
    assert "docs/data.md changed in pa4, and stays deleted" in said
    assert f"{FIGURE} changed on both sides" in said
    assert (course / "grades/a.csv").exists()
    with zipfile.ZipFile(course / ".pa4/backup-1.zip") as backup:
        assert {name: backup.read(name) for name in backup.namelist() if name != RECORD} == before

    once = everything_in(course)
    assert "up to date" in upgrade()
    assert everything_in(course) == once


EDITS = st.lists(
    st.sampled_from(["keep", "keep", "keep", "drop", "change", "add"]), min_size=8, max_size=8
)


@given(EDITS, EDITS, st.booleans())
def test_a_merge_is_that_of_git(tmp_path_factory, your_edits, our_edits, are_alike):
    """Every line is another, so there is only one way to line the texts up."""

    def edited(edits, who):
        forms = {"keep": "{0}\n", "drop": "", "change": "{0} {1}\n", "add": "{0}\n{0}+{1}\n"}
        lines = (forms[edit].format(number, who) for number, edit in enumerate(edits))
        return f"top\n{''.join(lines)}end\n"

    base, yours = edited(["keep"] * 8, ""), edited(your_edits, "you")
    new = edited(our_edits, "you" if are_alike else "us")
    folder = write(tmp_path_factory.mktemp("merge"), {"yours": yours, "base": base, "new": new})
    command = ["git", "merge-file", "-p", "--diff3", "yours", "base", "new"]
    by_git = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert merge_texts(base, yours, new) == by_git.stdout.replace("| base", "| as it came")


def test_our_comment_beside_your_line_is_no_conflict_but_our_code_is():
    base, yours = "a = 1\nb = 2\n", "a = 3\nb = 4\n"
    assert merge_texts(base, yours, "a = 1\n# Why.\nb = 2\n") == "a = 3\n# Why.\nb = 4\n"
    assert merge_texts(base, "a = b = 3\n", f"{base}\n# Next.\n") == "a = b = 3\n\n# Next.\n"
    assert "<<<<<<<" in merge_texts(base, yours, "a = 1\nc = 5\nb = 2\n")
    assert "<<<<<<<" in merge_texts(base, "a = b = 3\n", "a = 1\n# Why.\nb = 2\n")


def test_a_file_keeps_the_line_ends_and_the_mark_that_its_editor_gave_it(course, later, upgrade):
    def from_windows(content):
        return codecs.BOM_UTF8 + content.replace(b"\n", b"\r\n")

    replace_in(course / HANDOUT, TOP, "Mine")
    write(course, {name: from_windows((course / name).read_bytes()) for name in (HANDOUT, MODEL)})
    later.change(HANDOUT, BOTTOM, "Ours.")
    later.change(MODEL, "A small Transformer", "A little Transformer")
    upgrade()
    merged = later[HANDOUT].replace(TOP.encode(), b"Mine")
    assert (course / HANDOUT).read_bytes() == from_windows(merged)
    assert (course / MODEL).read_bytes() == from_windows(later[MODEL])


def test_settings_keep_their_values_and_new_work_is_only_offered(course, later, upgrade):
    file = course / "course.toml"
    replace_in(file, "Spring 2027", "Fall 2031")
    replace_in(file, "attention = 15", "attention = 20  # Harder than it looks.")
    replace_in(file, "output_chars = 1000\n", "")
    before = load_course(course)
    later.change("course.toml", "Spring 2027", "Spring 2028")
    later.change("course.toml", "seed = 2027", "seed = 2028")
    later.change("course.toml", "dataset = 15", "dataset = 5")
    later.change("course.toml", "metrics = 5\n", "metrics = 5\nbeam = 3\n")
    tables = '[points.more]\nfirst = 9\n\n# By part.\n[columns]\ndiscourse = "PA4 discourse"\n\n'
    later.change("course.toml", "# What late work", f"{tables}# What late work")
    later["autograder/more/test_first.py"] = b"ours = 1\n"

    said = upgrade()
    after = load_course(course)
    assert vars(after) == vars(before) | {"columns": {"discourse": "PA4 discourse"}}
    assert "# Harder than it looks." in text_of(file) and "# By part." in text_of(file)
    assert "[points.more] first = 9" in said and "[points.squad] beam = 3" in said
    assert (course / "autograder/more/test_first.py").exists()


def test_the_starter_follows_the_merged_reference_and_keeps_edits_by_hand(course, later, upgrade):
    replace_in(course / MODEL, "Nothing is learned.", "Mine.")
    replace_in(course / "starter_src/run.py", "This file is given", "By hand")
    later.change(MODEL, "A small Transformer", "A little Transformer")
    later.change("solution_src/run.py", "Learn from one batch", "Ours: learn from one batch")
    said = upgrade()
    assert "Mine." in text_of(course / STARTER) and "A little" in text_of(course / STARTER)
    assert "BEGIN SOLUTION" not in text_of(course / STARTER)
    assert all(words in text_of(course / "starter_src/run.py") for words in ("By hand", "Ours"))
    assert "starter_src/run.py was edited by hand" in said


def test_a_conflict_leaves_the_course_as_it_is_until_the_draft_is_mended(course, later, upgrade):
    replace_in(course / HANDOUT, TOP, "Mine")
    replace_in(course / "docs/class.md", "# ", "# Mine ")
    write(course, {"docs/new.md": "Mine"})
    later.change(HANDOUT, TOP, "Ours")
    later["docs/new.md"] = b"Ours\n"
    del later["docs/class.md"]
    before, draft = read_course(course), course / DRAFT

    said = upgrade(status=1)
    line = text_of(draft / HANDOUT).splitlines().index("<<<<<<< yours") + 1
    assert f"{HANDOUT}, line {line}" in said and "class.md, line 1" in said and "new.md" in said
    assert read_course(course) == before

    write(draft, {HANDOUT: later[HANDOUT].replace(b"Ours", b"=======\nBoth")})
    (draft / "docs/class.md").unlink()
    write(course, {"docs/new.md": "Ours\n"})
    said = upgrade(status=1)
    assert HANDOUT in said and "class.md" not in said and "new.md" not in said

    replace_in(draft / HANDOUT, "=======\n", "")
    replace_in(course / HANDOUT, BOTTOM, "Meanwhile.")
    upgrade()
    mended = later[HANDOUT].replace(b"Ours", b"Both").replace(BOTTOM.encode(), b"Meanwhile.")
    assert (course / HANDOUT).read_bytes() == mended
    assert not draft.exists() and not (course / "docs/class.md").exists()


@pytest.mark.parametrize(("yours", "status"), [(BOTTOM, 0), (TOP, 1)])
def test_a_dry_run_writes_nothing(course, later, upgrade, yours, status):
    replace_in(course / HANDOUT, yours, "Mine")
    later.change(HANDOUT, TOP, "Ours")
    before = everything_in(course)
    assert HANDOUT in upgrade("--dry-run", status=status)
    assert everything_in(course) == before


@pytest.mark.parametrize("files_written", [0, 1, 2, 3])
def test_an_interrupted_upgrade_stops_other_commands_and_can_be_finished(
    course, later, upgrade, monkeypatch, capsys, files_written
):
    def stop_early(root, changes):
        contents.write_changes(root, dict(list(changes.items())[:files_written]))
        raise KeyboardInterrupt

    replace_in(course / HANDOUT, TOP, "Mine")
    later.change(HANDOUT, BOTTOM, "Ours.")
    del later["docs/class.md"]
    before = read_course(course)
    with monkeypatch.context() as patch:
        patch.setattr(journal, "write_changes", stop_early)
        upgrade(status=130)
    assert main(["grade", "examples/all-right"]) == 2
    assert "Run `pa4 upgrade` to finish it" in capsys.readouterr().err

    assert "up to date" in upgrade()
    merged = later[HANDOUT].replace(TOP.encode(), b"Mine")
    changes = contents.differences(before, read_course(course))
    assert changes == {HANDOUT: merged, "docs/class.md": None}
    with zipfile.ZipFile(course / ".pa4/backup-1.zip") as backup:
        assert backup.read(HANDOUT) == before[HANDOUT]


def test_an_edit_that_is_made_during_the_trial_is_not_overwritten(
    course, later, upgrade, monkeypatch
):
    later.change(HANDOUT, BOTTOM, "Ours.")
    monkeypatch.setattr(
        upgrading, "faults", lambda *_: replace_in(course / HANDOUT, TOP, "!") or []
    )
    assert "edited during the upgrade" in upgrade(status=2, trial=True)
    assert TOP not in text_of(course / HANDOUT)


@pytest.mark.parametrize(
    ("record", "words"),
    [
        (Snapshot("99.0", {}, {}).encode(), "is from pa4 99.0"),
        (lzma.compress(json.dumps({"format": 99}).encode()), "later version"),
        (b"half of a file", "origin.json.xz is damaged"),
    ],
    ids=["later course", "later format", "damaged"],
)
def test_a_record_that_this_version_cannot_use_is_refused(course, upgrade, record, words):
    before = everything_in(write(course, {RECORD: record}))
    assert words in upgrade(status=2)
    assert everything_in(course) == before


def test_a_course_that_lost_its_record_loses_no_edit(course, upgrade):
    replace_in(course / HANDOUT, TOP, "Mine")
    shutil.rmtree(course / ".pa4")
    assert "is missing" in upgrade(status=1)
    shutil.copy(course / HANDOUT, course / DRAFT / HANDOUT)
    upgrade()
    assert "Mine" in text_of(course / HANDOUT) and is_recorded_as(course, shipped_files())


def test_only_a_copy_can_be_upgraded(upgrade, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert "no course of yours" in upgrade(status=2)


def test_a_clean_merge_that_breaks_the_course_is_not_made(course, later, upgrade):
    replace_in(course / "course.toml", "forgive = []", 'forgive = ["only-we-knew-this"]')
    later.change(HANDOUT, BOTTOM, "Ours.")
    before = read_course(course)
    said = upgrade(status=1, trial=True)
    assert "cannot be graded" in said and "only-we-knew-this" in said
    assert read_course(course) == before


@pytest.mark.parametrize(
    ("edited", "tasks"),
    [
        (MODEL, ["positions", "attention", "encoder"]),
        ("autograder/discourse/test_encoder.py", ["encoder"]),
        ("autograder/discourse/probes/warm.py", ["dataset", "positions", "attention", "encoder"]),
        ("autograder/shared/scratch.py", ["dataset", "positions", "attention", "encoder"]),
        ("autograder/discourse/catalogue/attention.txt", ["attention"]),
        ("solution_src/squad/model.py", []),
        (HANDOUT, []),
    ],
)
def test_the_trial_verifies_the_tasks_that_an_edit_bears_on(edited, tasks):
    assert touched_tasks(load_course(ROOT), "discourse", [edited]) == tasks


def test_a_corpus_that_both_sides_changed_is_not_mixed():
    name = "data/sample/train.json"
    base = Snapshot.of({name: b"1\n2\n3\n"})
    merged = merge_files(base, {name: b"mine\n2\n3\n"}, {name: b"1\n2\nours\n"})
    assert merged.files == {name: b"mine\n2\n3\n"} and "yours is kept" in merged.notes[name]
    assert merge_files(base, {name: b"1\n2\n3\n"}, {name: b"ours"}).files == {name: b"ours"}
