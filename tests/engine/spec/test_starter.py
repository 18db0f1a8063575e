"""The starter is the reference less its solutions, and nothing else."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, write

from pa4.commands.cli import main
from pa4.errors import UserError
from pa4.spec.starter import read_sources, starter_files, strip_solutions

TASKS = ("one", "two", "a-task-whose-long-name-makes-the-error-wrap")
BOX = '''\
class Box:
    def size(self):
        """Count."""
        # BEGIN SOLUTION one
        return 42
        # END SOLUTION
'''


def test_the_committed_starter_has_not_drifted():
    assert read_sources(ROOT / "starter_src") == starter_files(ROOT), "Run `pa4 starter`."


def test_a_gap_names_its_task_and_its_place():
    assert strip_solutions(BOX, "box.py").splitlines()[2:] == [
        '        """Count."""',
        "        # TODO (task one): write this, as the docstring above describes.",
        '        raise NotImplementedError("Task one is not started: write Box.size in box.py.")',
    ]


def test_a_kept_region_loses_only_its_markers():
    unmarked = [line for line in BOX.splitlines() if "SOLUTION" not in line]
    assert strip_solutions(BOX, "box.py", keep=["one"]).splitlines() == unmarked


@settings(deadline=None)
@given(
    owners=st.lists(st.sampled_from([*TASKS, "given", "staff"]), max_size=8),
    keep=st.sets(st.sampled_from(TASKS)),
    newline=st.sampled_from(["\n", "\r\n"]),
)
def test_only_given_and_kept_code_survives(owners, keep, newline):
    lines = []
    for index, owner in enumerate(owners):
        head, body = f"def f{index}():", f"    return 'answer {index}'"
        if owner == "staff":
            lines += ["# BEGIN STAFF", head, body, "# END STAFF"]
        elif owner == "given":
            lines += [head, body]
        else:
            lines += [head, f"    # BEGIN SOLUTION {owner}", body, "    # END SOLUTION"]
    starter = strip_solutions(newline.join(lines), "code.py", keep)
    assert strip_solutions(starter, "code.py") == starter

    names = {}
    exec(starter, names)
    for index, owner in enumerate(owners):
        if owner in {"given", *keep}:
            assert names[f"f{index}"]() == f"answer {index}"
            continue
        assert f"answer {index}" not in starter
        if owner == "staff":
            assert f"f{index}" not in names
        else:
            with pytest.raises(NotImplementedError, match=f"Task {owner} .* f{index} in code.py"):
                names[f"f{index}"]()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("SOLUTION one", "SOLUTION", "line 4: .*<task>"),
        ("SOLUTION one", "SOLUTION one two", "line 4: write a marker"),
        ("# BEGIN SOLUTION", "#begin solution", "line 4: write a marker"),
        ("return 42", "return 42  # END SOLUTION", "line 5: write a marker alone"),
        ("return 42", "# BEGIN SOLUTION two", "line 5: regions cannot nest, and line 4"),
        ("return 42", "# BEGIN STAFF", "line 5: regions cannot nest"),
        ("# END SOLUTION", "", "line 4: this region is never closed"),
        ("# END SOLUTION", "# END STAFF", "line 6: no `# BEGIN STAFF` is open"),
        ("# BEGIN SOLUTION one", "", "line 6: no `# BEGIN SOLUTION` is open"),
        ("def size(self):", "if True:", "line 4: .*inside a function"),
        ("return 42", "return 4 2", "line 5: not valid Python"),
    ],
)
def test_a_bad_region_gives_its_file_and_line(old, new, message):
    with pytest.raises(UserError, match=f"box.py, {message}"):
        strip_solutions(BOX.replace(old, new), "box.py")


@pytest.fixture
def course(tmp_path, monkeypatch):
    settings = 'format = 1\nname = ""\nterm = ""\ndue = ""\nseed = 1\n[points.part]\nfill = 1\n'
    (tmp_path / "course.toml").write_text(settings, encoding="utf-8")
    declaration = 'format = 1\ntasks = ["fill"]\nfiles = ["part/*"]\n'
    write(tmp_path, {"autograder/part/part.toml": declaration})
    sources = {"part/box.py": BOX, "README.md": "√\n# BEGIN STAFF\nsecret\n# END STAFF\n"}
    sources |= dict.fromkeys(["__pycache__/a.py", ".cache/b.md", "runs/record.json"], "")
    for file, text in sources.items():
        path = tmp_path / "solution_src" / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_starter_holds_code_and_notes_only(course):
    box = strip_solutions(BOX, "part/box.py")
    assert starter_files(course) == {"README.md": "√\n", "part/box.py": box}


def test_check_finds_drift_and_the_command_mends_it(course, capsys):
    assert main(["starter", "--check"]) == 1
    assert "box.py is missing" in capsys.readouterr().out
    assert not (course / "starter_src").exists()
    assert main(["starter"]) == 0

    (course / "starter_src/part/box.py").write_text(BOX, encoding="utf-8")
    assert main(["starter", "--check"]) == 1
    assert "box.py is out of date" in capsys.readouterr().out
    assert main(["starter"]) == 0
    assert main(["starter", "--check"]) == 0


def test_a_stray_file_is_reported_and_kept(course, capsys):
    stray = course / "starter_src/mine.py"
    stray.parent.mkdir()
    stray.touch()
    assert main(["starter"]) == 1
    assert "mine.py has no source" in capsys.readouterr().out
    assert stray.exists()


def test_a_bad_reference_writes_nothing(course, capsys):
    (course / "solution_src/z.py").write_text("# BEGIN STAFF\n", encoding="utf-8")
    assert main(["starter"]) == 2
    assert "z.py, line 1" in capsys.readouterr().err
    assert not (course / "starter_src").exists()
