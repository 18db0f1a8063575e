"""Fills the course's facts into the texts that students read."""

import re
from pathlib import Path
from typing import Any

import jinja2

from pa4.errors import UserError
from pa4.release.extras import can_make_pdfs, can_release_notebooks
from pa4.spec.part import Part
from pa4.spec.times import in_words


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
        return environment.from_string(part.read(path)).render(
            name=_as_text(course.name),
            term=_as_text(course.term),
            due=_as_text(in_words(course.due_for(part.id))),
            ai_policy=_as_text(course.ai_policy),
            document=".pdf" if can_make_pdfs() else ".md",
            has_notebooks=can_release_notebooks(),
            part=part,
            is_variant=any(part.variant[each.name] != each.default for each in part.settings),
            points=course.points[part.id],
            titles={task: suite.task.title for task, suite in part.suites.items()},
            rubric=course.report.get(part.id, {}),
            possible=course.possible(part.id),
            forgiven=[
                f"`{mistake.id}`, in task `{task}`: {_as_text(mistake.summary)}"
                for task, catalogue in (part.catalogues if course.forgive else {}).items()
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
