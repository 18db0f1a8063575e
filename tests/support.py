"""What several test files share: edited references, commands, and readings of a result."""

import io
import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

from pa4.copies.migrations.first_release import FIRST_RELEASE
from pa4.copies.origin import RECORD, Snapshot
from pa4.spec.catalogue import apply_edit
from pa4.spec.starter import starter_files

ROOT = Path(__file__).resolve().parents[1]
RELEASES = ROOT / "tests/releases"  # what earlier versions of pa4 wrote
COURSE_WORDS = re.compile(
    r"attention|\bheads\b|(each|one|per|multi)[ _-]?head\b|transformer|\bencoder|positional enc"
    r"|learned-positions|discourse|squad|bidaf|gdtb|pdtb|\b(model|corpus|run|experiments)\.py",
    re.IGNORECASE,
)
POINTS = {"dataset": 15, "positions": 10, "attention": 15, "encoder": 10}
FILES = ("corpus.py", "model.py")


def solved(*tasks):
    """The starter's two graded files, with these tasks done."""
    files = starter_files(ROOT, keep=tasks)
    return {name: files[name] for name in FILES}


def edited(edit, file="model.py"):
    """A right submission, after an edit."""
    sources = solved(*POINTS)
    return {**sources, file: apply_edit(sources[file], edit)}


def before_attention(code):
    """A right submission, whose attention first runs `code`."""
    return edited({"q = self.queries(query)": f"{code}\nq = self.queries(query)"})


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def released_course(root, version):
    """The course that an earlier `pa4 init` made, without its atlases, which are a cache."""
    record = FIRST_RELEASE if version == "0.1.0" else RELEASES / f"course-{version}.json.xz"
    shipped = Snapshot.read(record)
    names = [name for name in shipped.binaries if "atlas" not in name]
    binaries = {name: (ROOT / name).read_bytes() for name in names}
    if version != "0.1.0":
        binaries[RECORD] = record.read_bytes()
    assert all(shipped.holds(name, binaries[name]) for name in names)
    return write(root, {**shipped.texts, **binaries})


def is_recorded_as(root, files):
    return Snapshot.read(root / RECORD) == Snapshot.of(files)


def replace_in(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def keep_parts(root, parts):
    """Leave every other part out of a course."""
    path = root / "course.toml"
    others = rf"\[(points|report)\.(?!({'|'.join(parts)})\])\w+\]\n(.+\n)+"
    path.write_text(re.sub(others, "", path.read_text(encoding="utf-8")), encoding="utf-8")


def python(*arguments, cwd=ROOT, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", **options)


def scores(results):
    return {task["id"]: task["score"] for task in results["extra_data"]["tasks"]}


def named(results):
    return {name for task in results["extra_data"]["tasks"] for name in task["mistakes"]}


def feedback(results, task=None):
    tests = [test for test in results["tests"] if task in (None, *test["tags"])]
    return "\n".join([results["output"], *(test["output"] for test in tests)])


def zipped(files):
    """The bytes of a zip. Names go in as they are, however odd."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def inside(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def notebook_of(*cells):
    cells = [{"cell_type": "code", "source": cell.splitlines(True)} for cell in cells]
    return json.dumps({"cells": cells, "nbformat": 4})
