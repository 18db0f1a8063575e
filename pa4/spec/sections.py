"""Finds the place for one more task in the Markdown of a handout or a notebook."""

import re

CELL = re.compile(r"^<!-- (?:answer|check) \S+ -->$", re.M)
TASK_HEADING = re.compile(r"^#+ (Task .*|The tasks)$", re.M)
# The conditions just above a heading belong to its section.
HEADING = re.compile(r"^(?:\{% if .*%\}\n)*#{1,2} ", re.M)
FENCED = re.compile(r"^```.*?^```", re.M | re.S)


def after_last(task_mark: re.Pattern[str], text: str, section: str) -> str:
    """Put `section` below the last one that has a `task_mark`, or else at the end."""
    # A comment in a block of code looks like a heading.
    prose = FENCED.sub(lambda block: " " * len(block[0]), text)
    marks = list(task_mark.finditer(prose))
    if marks and (following := HEADING.search(prose, marks[-1].end())):
        return text[: following.start()] + section + text[following.start() :]
    return f"{text.rstrip()}\n\n{section}"
