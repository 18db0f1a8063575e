"""What a task is written with. Students get a copy, so it holds no answers and no tasks.

The modules here are for a task's author. Each of the rooms below has one other job:

    standard   tasks that come with their checks
    source     reads Python text, and makes small edits of it
    runtime    loads the student's code, calls it, and records what it computes
    judge      turns values into verdicts, lines and names
    student    the checks at home and in a notebook, and the pytest plugin
"""

from .checks import Task, check, expect
from .code import Code, Failure, once
from .compare import close, describe, expect_close, expect_tensor, is_tensor
from .runtime.replies import Case
from .runtime.values import Array, printable

__all__ = [
    "Array",
    "Case",
    "Code",
    "Failure",
    "Task",
    "check",
    "close",
    "describe",
    "expect",
    "expect_close",
    "expect_tensor",
    "is_tensor",
    "once",
    "printable",
]
