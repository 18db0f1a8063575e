"""Lets pytest run the suites in autograder/. Other test runs in this environment are untouched.

pytest loads this file on every start, so it imports the kit's plugin and the grader only once it
meets a suite.
"""

from pathlib import Path

import pytest

from pa4.spec.layout import COURSE_FILE

RUN = "pa4-run"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("pa4", "grading with autograder/")
    group.addoption("--submission", type=Path, help="folder or zip (default: the reference)")
    group.addoption("--part", help="the part to grade (default: the first, for a submission)")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    submission = early_config.known_args_namespace.submission
    settings = early_config.inipath
    if submission and settings and settings.resolve().is_relative_to(submission.resolve()):
        raise pytest.UsageError(
            f"pytest took its settings from {settings}, which is in the submission. "
            "Write: pytest autograder/ --submission=PATH"
        )


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> pytest.File | None:
    autograder = module_path.parent.parent
    if autograder.name != "autograder" or not (autograder.parent / COURSE_FILE).is_file():
        return None
    from pa4.commands.pytest_run import Run
    from pa4.kit.student.plugin import SuiteFile

    if not parent.config.pluginmanager.has_plugin(RUN):
        parent.config.pluginmanager.register(Run(parent.config, autograder.parent), RUN)
    return SuiteFile.from_parent(parent, path=module_path)
