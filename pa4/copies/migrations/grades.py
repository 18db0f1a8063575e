"""Reads a class's folder of format 1, which version 0.1.0 wrote. It is never rewritten."""

from collections.abc import Mapping
from typing import Any

from pa4.spec.part import Part

REFUSED = "The upload was refused"


def class_in_format_2(listed: Mapping[str, Any]) -> dict[str, Any]:
    """Format 1 of class.json has no roster."""
    return {"roster": [], **listed}


def is_unread(results: Mapping[str, Any]) -> bool:
    """An upload that was refused got a 0, and only the words of a flag said why."""
    return any(flag.startswith(REFUSED) for flag in results["extra_data"].get("review", ()))


def looks_current(part: Part, results: Mapping[str, Any]) -> bool:
    """Say whether a grade with no digest of its course stands: by its points, seed and mistakes."""
    extra, course = results["extra_data"], part.course
    tasks = extra.get("tasks", ())
    points = {task["id"]: task["max_score"] for task in tasks}
    forgiven = {name for task in tasks for name in task.get("forgiven", ())}
    charged = {name for task in tasks for name in task["mistakes"]} - forgiven
    is_same = (
        points in ({}, course.points[part.id]) and extra.get("seed", course.seed) == course.seed
    )
    return is_same and forgiven <= set(course.forgive) and charged.isdisjoint(course.forgive)
