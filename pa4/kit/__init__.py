"""What checks are written with. Students get a copy, so it holds no answers and no tasks."""

from .checks import Case, Failure, Task, check, expect
from .code import Code, once
from .compare import close, describe, expect_close, expect_tensor, is_tensor
from .values import Array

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
]
