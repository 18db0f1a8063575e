"""Recognises code that is right for another variant of the course, as last term's answers are."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from pa4.grading.answers import LiveAnswers
from pa4.kit.judge.verdicts import run_check
from pa4.kit.runtime.quoting import describe_place, is_seen, line_of
from pa4.kit.runtime.replies import Runner
from pa4.kit.runtime.values import printable
from pa4.kit.source.syntax import parse_file
from pa4.kit.suite import code_for
from pa4.spec.part import Part
from pa4.spec.variants import Setting


@dataclass(frozen=True)
class Other:
    """The part as it would be with another value of one setting."""

    setting: Setting
    value: Any
    part: Part


class OtherVariants:
    def __init__(self, part: Part, answers: LiveAnswers) -> None:
        self._part = part
        self._answers = answers

    @cached_property
    def _others(self) -> list[Other]:
        """A course that has never set a variant has no other term's answers to fear."""
        part = self._part
        return [
            Other(each, value, _with_value(part, each.name, value))
            for each in (part.settings if part.course.variant else ())
            for value in dict.fromkeys([each.default, *each.others])
            if each.spell(value) != each.spell(part.variant[each.name])
        ]

    def passed_by(self, task_id: str, runner: Runner) -> Other | None:
        """Give the variant in which this code passes the task's public checks, if there is one."""
        for other in self._others:
            if other.setting.task == task_id:
                suite = other.part.suites[task_id]
                reference = self._answers.runner_for(other.part.reference)
                public = (check for check in suite.checks if check.public)
                if all(run_check(c, code_for(suite, c, runner, reference)).passed for c in public):
                    return other
        return None

    def note(self, other: Other, sources: Mapping[str, str], traced: Sequence[int]) -> str:
        """Tell the student what differs, and where. `traced` are the lines that a trace blames."""
        setting, file = other.setting, other.part.suites[other.setting.task].task.file
        given = {line.strip() for line in self._part.starter[file].split("\n")}
        found = [
            number
            for number, code in _lines_of_code(sources.get(file, ""))
            if re.search(setting.find(other.value), code) and is_seen(sources, file, number)
            if line_of(sources, file, number) not in given
        ]
        text = (
            f"Task {setting.task} would be right if {setting.about} were {other.value}. In this "
            f"course it is {self._part.variant[setting.name]}, as the starter's docstring says."
        )
        if not found:
            return text
        line = min(found, key=lambda number: number not in traced)
        quoted = printable(line_of(sources, file, line), 110)
        return f"{text} This line differs:\n  {describe_place(sources, file, line)}: {quoted}"


def _with_value(part: Part, name: str, value: Any) -> Part:
    return Part(replace(part.course, variant={**part.course.variant, name: value}), part.id)


def _lines_of_code(text: str) -> Iterator[tuple[int, str]]:
    """Yield the numbered lines without their comments, apart from docstrings and imports."""
    prose = {
        number
        for node in ast.walk(parse_file(text))
        if isinstance(node, ast.ImportFrom)
        or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
        for number in range(node.lineno, (node.end_lineno or 0) + 1)
    }
    for number, line in enumerate(text.split("\n"), start=1):
        if number not in prose:
            yield number, line.partition("#")[0]
