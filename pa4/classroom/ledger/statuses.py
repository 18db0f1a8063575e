"""The few words in which a table says how an upload fared."""

from pa4.grading.result import Result
from pa4.kit.runtime.replies import Trouble

GRADED, MISSING, FAILED = "graded", "no submission", "grader error"
UNREAD, NO_CODE, NOT_STARTED = "could not be read", "no code", "not started"
BROKEN, HALF_DONE, REPLACED = "does not load", "half done", "replaced"
DRAFT, NOT_GRADED = "draft, not submitted", "not graded yet"


def status_of(result: Result) -> str:
    if result.is_unread:
        return UNREAD
    troubles = {task.trouble for task in result.tasks}
    if troubles & {Trouble.SYNTAX, Trouble.UNLOADED}:
        return BROKEN
    undone = {Trouble.MISSING, Trouble.NOT_STARTED}
    if troubles and troubles <= undone:
        return NOT_STARTED if Trouble.NOT_STARTED in troubles else NO_CODE
    return HALF_DONE if troubles & {*undone, Trouble.UNFINISHED} else GRADED
