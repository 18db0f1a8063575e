"""The zip that an instructor uploads to Gradescope: the grader, the course and two scripts."""

from collections.abc import Mapping
from pathlib import Path

from pa4.grading.grader import Grader
from pa4.grading.known_mistakes import SHIPPED_FOLDER
from pa4.release import corpus_files
from pa4.release.archive import zipped
from pa4.spec.catalogue_file import SUFFIX
from pa4.spec.layout import COURSE_FILE, PACKAGE, bundled_root
from pa4.spec.part import Part

TEMPLATES = Path(__file__).with_name("templates")
SCRIPTS = ("setup.sh", "run_autograder")
GRADING_PACKAGES = ("grading", "intake", "kit", "sandbox", "spec")
GRADING_MODULES = ("*.py", "commands/__init__.py", "commands/gradescope.py")


def known_mistake_tables(grader: Grader) -> dict[str, bytes]:
    tables = (grader.answers.known_mistakes.files(task) for task in grader.part.suites)
    return {name: table for each in tables for name, table in each.items()}


def gradescope_zip(part: Part, tables: Mapping[str, bytes]) -> bytes:
    root = part.course.root
    modules = [path for pattern in GRADING_MODULES for path in PACKAGE.glob(pattern)]
    modules += (path for name in GRADING_PACKAGES for path in (PACKAGE / name).rglob("*.py"))
    files = {path.relative_to(PACKAGE.parent).as_posix(): path.read_bytes() for path in modules}

    course = [
        root / COURSE_FILE,
        *root.glob("autograder/**/*.py"),
        *root.glob("autograder/*/part.toml"),
        *root.glob(f"autograder/*/catalogue/*{SUFFIX}"),
        *root.glob("solution_src/**/*.py"),
    ]
    files |= {path.relative_to(root).as_posix(): path.read_bytes() for path in course}
    if part.report:  # Its labels check the run records. A licensed corpus stays at home.
        corpus, _ = corpus_files.prepared([part], with_licensed=False)
        files |= corpus_files.sample([part]) | corpus
    files |= {
        f"autograder/{part.id}/{SHIPPED_FOLDER}/{name}": table for name, table in tables.items()
    }

    for name in (*SCRIPTS, "requirements.txt"):
        text = (TEMPLATES / name).read_text(encoding="utf-8")
        files[name] = text.replace("@PART@", part.id).encode()
    files["constraints.txt"] = (bundled_root() / "constraints.txt").read_bytes()
    return zipped(files, executable=SCRIPTS)
