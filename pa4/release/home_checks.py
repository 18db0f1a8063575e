"""The checks that students run at home: the suites without their hidden checks or catalogue."""

import ast
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from pa4.grading.grader import Grader
from pa4.kit.judge import recorded
from pa4.kit.runtime.importing import SHARED
from pa4.release.archive import zipped
from pa4.release.recording import record, record_pools
from pa4.spec.inputs import files_below
from pa4.spec.layout import IMPORTERS, PACKAGE
from pa4.spec.part import Part
from pa4.spec.starter import strip_solutions

PUBLIC_FOLDERS = ("cases", "probes", "clues")
# pack.py reads its zip with the grader's own rules. The rest of intake/ needs the course.
INTAKE_MODULES = (
    "archives",
    "choosing",
    "helpers",
    "listing",
    "names",
    "outline",
    "packing",
    "reading",
    "rivals",
)
CONFTEST = '''"""Runs the public checks. `pytest -m TASK` runs one task's."""

from .kit.student.home_plugin import *
'''
# It is no .zip, so that nobody unpacks it, and the grader does not look for work in it.
ENGINE = "engine.pyz"
ENGINE_FILES = (
    *("errors.py", "files.py", "kit/**/*.py"),
    *(f"intake/{name}.py" for name in INTAKE_MODULES),
)
PACKAGE_INIT = f'''"""The public checks. What runs them is Python source, zipped in {ENGINE}."""

from pathlib import Path

__path__.insert(0, str(Path(__file__).with_name("{ENGINE}")))

if Path(__file__).with_name("start.py").exists():  # A part has come in a release of its own.
    from .start import place_files

    place_files(Path(__file__).parent)
'''
MAIN = '''"""`python -m checks TASK` writes one of a task's cases as a script that you can debug."""

from pathlib import Path

from .kit.student.debugging import main

main(Path(__file__).parent)
'''
PYTEST_INI = """[pytest]
testpaths = checks
norecursedirs = starter
addopts = -p no:cacheprovider -q -rs
# A check takes well under a second. After this long, show where the code is stuck.
faulthandler_timeout = 30
"""


def shared_files() -> dict[str, bytes]:
    paths = (path for pattern in ENGINE_FILES for path in PACKAGE.glob(pattern))
    engine = {path.relative_to(PACKAGE).as_posix(): path.read_bytes() for path in paths}
    files = {f"checks/{ENGINE}": zipped({**engine, "intake/__init__.py": b""})}
    texts = {
        "checks/__init__.py": PACKAGE_INIT,
        "checks/__main__.py": MAIN,
        "checks/conftest.py": CONFTEST,
        "pytest.ini": PYTEST_INI,
    }
    return files | {name: text.encode() for name, text in texts.items()}


def importers(root: Path) -> dict[str, bytes]:
    files = {}
    for path in files_below(root / IMPORTERS):
        name = f"checks/{path.relative_to(root).as_posix()}"
        is_code = path.suffix == ".py"
        files[name] = _for_students(path.read_text("utf-8-sig")) if is_code else path.read_bytes()
    return files


def part_files(grader: Grader) -> dict[str, bytes]:
    part = grader.part
    texts = {
        path.relative_to(part.folder).as_posix(): _without_staff_code(part, path)
        for folder in PUBLIC_FOLDERS
        for path in part.folder.glob(f"{folder}/*.py")
    }
    for suite in part.suites.values():
        hidden = {check.name for check in suite.checks if not check.public}
        texts[suite.path.name] = without(_without_staff_code(part, suite.path), hidden)
    texts = _without_unused_helpers(texts)
    files = {name: _for_students(text) for name, text in texts.items()}
    files[recorded.FILE] = record(grader)
    files[recorded.POOLS] = record_pools(grader)
    used = re.findall(rf"from \.+{SHARED}\.(\w+) import", "\n".join(texts.values()))
    paths = (part.folder.with_name(SHARED) / f"{name}.py" for name in used)
    shared = {
        f"checks/{SHARED}/{path.name}": _for_students(_without_staff_code(part, path))
        for path in paths
    }
    return shared | {f"checks/{part.id}/{name}": content for name, content in files.items()}


def _without_staff_code(part: Part, path: Path) -> str:
    """As in the reference, what lies between `# BEGIN STAFF` and `# END STAFF` is left out."""
    return strip_solutions(part.read(path), str(path))


def _for_students(text: str) -> bytes:
    return re.sub(r"\b(from|import) pa4\.(kit|errors|files)\b", r"\1 checks.\2", text).encode()


def without(text: str, names: Collection[str]) -> str:
    """Cut these definitions, with the comments above them and the imports that they alone used."""
    lines, body = text.splitlines(keepends=True), ast.parse(text).body
    kept = [node for node in body if _name_of(node) not in names]
    used = {inner.id for node in kept for inner in ast.walk(node) if isinstance(inner, ast.Name)}
    pieces, start = [], 0
    for node in body:
        piece = "".join(lines[start : node.end_lineno])
        if isinstance(node, ast.ImportFrom):
            needed = [alias for alias in node.names if (alias.asname or alias.name) in used]
            if needed != node.names:
                node.names = needed
                above = "".join(lines[start : node.lineno - 1])
                piece = f"{above}{ast.unparse(node)}\n" if needed else ""
        pieces.append(piece if node in kept else "")
        start = node.end_lineno or start
    return "".join(pieces)


def _name_of(node: ast.stmt) -> str | None:
    if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
        return node.targets[0].id
    return node.name if isinstance(node, ast.FunctionDef) else None


def _without_unused_helpers(texts: dict[str, str]) -> dict[str, str]:
    """A helper or a constant that only hidden checks use is part of a hidden case."""
    uses = Counter(re.findall(r"\w+", "\n".join(texts.values())))
    trimmed = {}
    for file, text in texts.items():
        names = filter(None, map(_name_of, ast.parse(text).body))
        unused = {name for name in names if uses[name] == 1}
        if file.startswith(("cases/", "test_")):
            text = without(
                text, {name for name in unused if not name.startswith(("test_", "TASK"))}
            )
        trimmed[file] = text
    return texts if trimmed == texts else _without_unused_helpers(trimmed)
