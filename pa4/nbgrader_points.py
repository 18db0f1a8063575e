"""Gives a task's points to nbgrader. Hidden test cells call this, and students never have it."""

import os
from contextlib import closing
from functools import cache
from pathlib import Path

from pa4.grading.grader import Grader, Grading
from pa4.grading.part import Part
from pa4.intake import Submission
from pa4.kit.in_notebook import work_so_far
from pa4.layout import find_root
from pa4.settings import load_course


@cache
def _grader(part_id: str) -> Grader:
    root = find_root(Path(os.environ.get("PA4_COURSE", ".")))
    return Grader(Part(load_course(root), part_id), [Path.cwd()])


def points(part_id: str, task: str, most: float) -> float:
    """Grade the code that the notebook has run. Students see the output, so it is all public."""
    grader = _grader(part_id)
    part = grader.part
    sources = {**part.starter, **work_so_far(part.starter, part.written_names)}
    with closing(Grading(grader, Submission(sources))) as grading:
        for suite, check in part.checks:
            if suite.task.id == task:
                grading.verdict(suite, check)
        results = grading.results()
    public = (test for test in results["tests"] if test["extra_data"]["public"])
    for output, name in {test["output"]: test["name"] for test in public}.items():
        if output:
            print(f"{name}\n{output}\n")
    (summary,) = results["extra_data"]["tasks"]
    earned = min(float(most), round(most * summary["score"] / summary["max_score"], 2))
    print(f"With the hidden checks: {earned:g} of {most:g} points.", *summary["mistakes"])
    return float(earned)
