"""The student's scripts, where a new process imports the script again, as on macOS and Windows."""

import json
import os

import pytest
from support import POINTS, ROOT, python, write

from corpora.squad.tagging import PIECE
from pa4.release import home_checks, student_files
from pa4.spec.starter import starter_files

SPAWNING = """
import multiprocessing, os
multiprocessing.set_start_method("spawn")
os.cpu_count = lambda: 2
"""
WITHOUT_TORCH = "import sys; sys.modules['torch'] = None"  # spaCy would import it, slowly.
# Each script is loaded as multiprocessing loads it in a new process.
REIMPORT = """
import multiprocessing.spawn, sys
for script in sys.argv[1:]:
    multiprocessing.spawn.import_main_path(script)
multiprocessing.spawn.prepare({"init_main_from_name": "squad.run"})
print("done")
"""


@pytest.fixture
def home(part, tmp_path):
    files = starter_files(ROOT, keep=POINTS) | student_files.tools([part], is_alone=False)
    files |= home_checks.shared_files() | home_checks.importers(ROOT)
    return write(tmp_path / "home", files)


@pytest.mark.slow
def test_no_script_does_its_work_again_in_a_new_process(home):
    scripts = sorted(path.name for path in home.glob("*.py"))
    assert {"get_data.py", "pack.py", "run.py", "experiments.py", "report.py"} <= set(scripts)
    done = python("-c", REIMPORT, *scripts, cwd=home)
    assert done.stdout == "done\n", done.stderr


@pytest.mark.slow
def test_squad_is_tagged_by_spawned_processes(home, tmp_path):
    pytest.importorskip("spacy")
    write(tmp_path, {"site/sitecustomize.py": SPAWNING + WITHOUT_TORCH})
    answers = [{"text": "Ferns", "answer_start": 0}]
    for split, count in (("train", PIECE + 1), ("dev", 1)):  # Two pieces take two processes.
        questions = [{"id": f"{n}", "question": f"{n}?", "answers": answers} for n in range(count)]
        data = [{"paragraphs": [{"context": "Ferns grow.", "qas": questions}]}]
        write(tmp_path, {f"{split}-v1.1.json": json.dumps({"data": data})})

    flags = [f"--from={tmp_path}", f"--cache={tmp_path}", "--tagger=blank:en", "--vectors"]
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    done = python("get_data.py", "squad", *flags, cwd=home, env=environment, timeout=120)
    assert done.returncode == 0, done.stderr
    assert f"train: {PIECE + 1:,} questions" in done.stdout
