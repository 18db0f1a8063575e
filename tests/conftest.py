import os
import shutil
from contextlib import ExitStack, closing
from functools import cache

import pytest
from hypothesis import settings
from support import ROOT
from terms import term, term_course  # noqa: F401

from pa4.grading.grader import Grader
from pa4.intake import Submission
from pa4.spec.part import Part
from pa4.spec.settings import load_course

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# The tests' models are tiny, so torch's threads would only wait for one another.
os.environ.setdefault("OMP_NUM_THREADS", "1")

# These files start few processes and run no catalogue. Together they are `make test-quick`.
QUICK = """
    catalogue_file corpora corpus_reader engine_words exports feedback grading marking
    notebooks packing settings similarity starter
""".split()  # noqa: SIM905


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.stem.removeprefix("test_") in QUICK:
            item.add_marker("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """One cache for the whole run, which pytest-xdist's processes share."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if base.name.startswith("popen-gw") else base
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PA4_CACHE", str(shared / "cache"))
        yield


@pytest.fixture(scope="session")
def part(grader):
    return grader.part


@pytest.fixture(scope="session")
def graders():
    """Gives the one grader of a part."""
    course = load_course(ROOT)
    with ExitStack() as stack:
        yield cache(lambda id: stack.enter_context(closing(Grader(Part(course, id)))))


@pytest.fixture(scope="session")
def grader(graders):
    return graders("discourse")


@pytest.fixture(scope="session")
def grade(grader):
    return lambda sources: grader.grade(Submission(sources))


@pytest.fixture
def course_copy(tmp_path):
    """A course that a test may edit."""
    root = tmp_path / "course"
    for folder in ("autograder", "solution_src"):
        shutil.copytree(ROOT / folder, root / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "course.toml", root)
    return root
