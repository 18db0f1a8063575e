"""Fills the course's facts into the texts that students read."""

import re
from pathlib import Path
from typing import Any

import jinja2

from pa4.errors import UserError
from pa4.grading.part import Part


def fill_in(path: Path, part: Part, **extra: Any) -> str:
    """Render a text in which facts stand in << >>, since braces belong to its mathematics."""
    environment = jinja2.Environment(
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: f"{value:g}" if isinstance(value, float) else value,
    )
    course = part.course
    try:
        return environment.from_string(path.read_text(encoding="utf-8-sig")).render(
            **{name: _as_text(getattr(course, name)) for name in ("name", "term", "due")},
            part=part,
            points=course.points[part.id],
            titles={task: suite.task.title for task, suite in part.suites.items()},
            rubric=course.report.get(part.id, {}),
            possible=course.possible(part.id),
            forgiven=[
                mistake
                for catalogue in part.catalogues.values()
                for mistake in catalogue.mistakes
                if mistake.id in course.forgive
            ],
            **extra,
        )
    except jinja2.TemplateSyntaxError as error:
        raise UserError(f"{path}, line {error.lineno}: {error.message}") from None
    except jinja2.UndefinedError as error:
        raise UserError(f"{path} uses something that the course lacks: {error.message}") from None


def _as_text(text: str) -> str:
    """Keep Markdown from reading anything into a name."""
    return re.sub(r"([\\`*_<>\[\]$#|~^])", r"\\\1", " ".join(text.split()))
