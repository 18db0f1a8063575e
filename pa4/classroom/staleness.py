"""Tells whether a stored grade is still that of its upload, under the course as it now is."""

import ast
import hashlib
import json
from dataclasses import asdict
from functools import cache

from pa4.classroom.person import Entry
from pa4.classroom.store import Store
from pa4.copies.migrations.grades import looks_current
from pa4.intake import Submission
from pa4.spec.part import Part


def content_digest(part: Part) -> str:
    """Digest all of the course that decides points.

    Comments and pa4's own code are left out, so that editing either makes no grade stale.
    """
    course = part.course
    paths = (
        path
        for kind in ("test_*.py", "cases/*.py", "probes/*.py")
        for path in part.folder.glob(kind)
    )
    texts = [part.reference[file] for file in part.files]
    texts += (path.read_text("utf-8-sig") for path in sorted(paths))
    settings = [course.points[part.id], course.seed, sorted(course.forgive), asdict(course.limits)]
    return _digest([settings, [*map(_without_comments, texts)]])


@cache
def _without_comments(text: str) -> str:
    return ast.unparse(ast.parse(text))


def work_digest(submission: Submission) -> str:
    return _digest([submission.sources, submission.is_unread])


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def why_stale(part: Part, content: str, store: Store, entry: Entry) -> str:
    """Say why a grade no longer stands. The text is empty if it does, or if there is none yet."""
    results = store.results(entry.key)
    if results is None:
        return ""
    extra, (submission, run) = results["extra_data"], store.work(entry.key) or (None, 0)
    if run != entry.run or (submission and extra.get("work") != work_digest(submission)):
        return "its grading was interrupted"
    is_current = extra["content"] == content if "content" in extra else looks_current(part, results)
    return "" if is_current else "the course has changed since"
