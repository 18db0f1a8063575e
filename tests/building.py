"""What the tests of a release share: a built course, and its notebooks with answers."""

import json
import shutil
import zipfile

import pytest
from support import keep_parts

from pa4.commands.cli import main
from pa4.release.extras import can_release_notebooks

needs_nbgrader = pytest.mark.skipif(not can_release_notebooks(), reason="nbgrader is not installed")


def new_course(course, parts, with_catalogues=False):
    """With catalogues, a build takes a minute. That work has tests of its own."""
    assert main(["init", str(course)]) == 0
    keep_parts(course, parts)
    for catalogue in () if with_catalogues else course.glob("autograder/*/catalogue"):
        shutil.rmtree(catalogue)
    return course


def run_build(course, *flags):
    """Give the exit status of `pa4 build`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(course)
        if not any(course.glob("autograder/*/catalogue")):
            patch.setattr("pa4.commands.build.refuse_disagreement", None)
        return main(["build", *flags])


def build_new_course(course, parts, with_catalogues=True):
    """The build of a new course, which has no prepared corpus."""
    assert run_build(new_course(course, parts, with_catalogues)) == 0
    return course / "build"


def answered(built, part, name, tasks, edit=("", "")):
    """The released notebook, with the source's answers to these tasks."""
    with zipfile.ZipFile(built / "student.zip") as archive:
        notebook = json.loads(archive.read(name))
    source = json.loads((built / "nbgrader/source" / part / name).read_bytes())
    for cell, solution in zip(notebook["cells"], source["cells"], strict=True):
        grade_id = cell["metadata"].get("nbgrader", {}).get("grade_id")
        if grade_id in [f"{task}-answer" for task in tasks]:
            cell["source"] = solution["source"].replace(*edit)
    return json.dumps(notebook)


def cell_named(notebook, grade_id):
    tags = [cell["metadata"].get("nbgrader", {}).get("grade_id") for cell in notebook["cells"]]
    return notebook["cells"][tags.index(grade_id)]
