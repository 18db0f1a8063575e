"""Digests that tell whether a stored grade is still that of its code, under today's course."""

import ast
import hashlib
import json
from contextlib import suppress
from dataclasses import asdict
from functools import cache

from pa4.kit.runtime.importing import SHARED
from pa4.spec.part import Part


def content_digest(part: Part) -> str:
    """Digest all of the course that decides points.

    Comments and pa4's own code are left out, so that editing either makes no grade stale.
    """
    course = part.course
    paths = [*part.folder.rglob("*.py"), *part.folder.with_name(SHARED).rglob("*.py")]
    paths += part.folder.glob("catalogue/*.txt")
    if not course.forgive:  # Known mistakes then only explain a grade.
        paths = [path for path in paths if path.parent.name not in ("catalogue", "clues")]
    texts = [part.read(path) for path in sorted(paths, key=lambda path: path.parts)]
    texts += (
        text
        for file, text in part.reference.items()
        if file in part.files or part.declared.has(file)
    )
    settings = [course.points[part.id], course.seed, sorted(course.forgive), asdict(course.limits)]
    return digest([settings, [*map(_without_comments, texts)]])


def fingerprint(part: Part) -> str:
    """Digest all that could change a grade or its feedback, so that a rerun can skip the rest."""
    return digest([content_digest(part), part.digest, asdict(part.course.feedback)])


@cache
def _without_comments(text: str) -> str:
    with suppress(SyntaxError):  # A catalogue may be text.
        return ast.unparse(ast.parse(text))
    return text


def digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
