"""Fills the course's facts into the texts that students read."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import jinja2

from pa4.errors import UserError
from pa4.release import rubric
from pa4.release.extras import can_make_pdfs, can_release_notebooks
from pa4.spec.part import Part
from pa4.spec.settings import Course
from pa4.spec.times import in_words
from pa4.spec.variants import settings_in


def release_name(part: Part, is_alone: bool) -> str:
    return f"student-{part.id}.zip" if is_alone else "student.zip"


def fill_in(path: Path, part: Part, is_alone: bool = False, **extra: Any) -> str:
    """Render a text in which facts stand in << >>, since braces belong to its mathematics.

    `is_alone` says that students get this part in a release of its own.
    """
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
            title=_as_text(course.title),
            name=_as_text(course.name),
            term=_as_text(course.term),
            due=_as_text(in_words(course.due_for(part.id))),
            dues={each: _as_text(in_words(course.due_for(each))) for each in course.points},
            late=late_policy(course, part.id),
            release=release_name(part, is_alone),
            is_alone=is_alone,
            variant_note=lambda part_id=part.id: variant_note(course, part_id),
            rubric_lines=rubric.lines_of(course, part.id),
            rubric_table=partial(rubric.table, course, part.id),
            rubric_guide=rubric.guide(course),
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


def late_policy(course: Course, part: str) -> str:
    """Put `[late]` in words. There are none if late work costs nothing."""
    late = course.late
    if not late.deducts:
        return ""
    words = (
        f"Each day that is begun after the due time costs {late.percent_per_day:g}% of this "
        f"part's {course.possible(part):g} points"
    )
    words += f", up to {late.cap_percent:g}% in all." if late.cap_percent < 100 else "."
    if late.grace_minutes:
        words += f" Work that is at most {_counted(late.grace_minutes, 'minute')} late is on time."
    if late.slip_days:
        words += f" You have {_counted(late.slip_days, 'slip day')}"
        words += ", for all the parts together." if len(course.points) > 1 else "."
        words += " Your first late days use those up, and cost nothing."
    return words


def _counted(number: float, unit: str) -> str:
    return f"{number:g} {unit}{'' if number == 1 else 's'}"


def variant_note(course: Course, part: str) -> str:
    """Say which variant the figures that we measured are for, if the course has another."""
    changes = [
        f"{each.about} is `{each.default}`, and not `{course.variant[each.name]}`"
        for each in settings_in(course.root / "autograder" / part)
        if course.variant.get(each.name, each.default) != each.default
    ]
    if not changes:
        return ""
    return (
        f"These figures are for the default variant, in which {'; '.join(changes)}. "
        "Those of this course may differ."
    )


def _as_text(text: str) -> str:
    """Keep Markdown from reading anything into a name."""
    return re.sub(r"([\\`*_<>\[\]$#|~^])", r"\\\1", " ".join(text.split()))
