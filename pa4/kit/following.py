"""For probes: follows graded code a line at a time, for tasks whose steps are effects.

A trace shows values. It does not show that a line changed some object, or did so too late.
"""

import ast
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

from torch import Tensor, nn

from .runtime.loader import Program
from .runtime.stepping import Stepper
from .source.edit import Place
from .source.statements import Statement, statements_of

MOST_VISITS = 2000


@dataclass(eq=False)
class Visit:
    """One run of one line of the graded code."""

    place: Place
    statement: Statement | None
    before: Any
    after: Any = None
    calls: set[str] = field(default_factory=set)  # Python functions, other than the program's own
    # These are the earlier visits that set the variables which it reads, or decided that it runs.
    feeders: list["Visit"] = field(default_factory=list, repr=False)
    made: float | None = None  # the number that it gave a variable, or the length of the list

    def upstream(self) -> list["Visit"]:
        """Give all the visits that it depends on, the nearest first."""
        queue = [self]
        for visit in queue:
            queue += [each for each in visit.feeders if each not in queue]
        return queue[1:]

    @property
    def writes(self) -> list[str]:
        return self.statement.writes if self.statement else []

    @property
    def reads(self) -> list[str]:
        return self.statement.reads if self.statement else []

    @property
    def inside(self) -> int | None:
        """The line of the loop or the `if` that decides whether it runs."""
        outer = self.statement and self.statement.inside
        return outer.node.lineno if outer else None

    @property
    def chooses(self) -> bool:
        return self.statement is not None and self.statement.chooses

    @property
    def is_loop(self) -> bool:
        return self.statement is not None and isinstance(self.statement.node, ast.For)

    @property
    def is_idle(self) -> bool:
        """Whether it can have no effect, as when it names a method and does not call it."""
        match self.statement and self.statement.node:
            case ast.Pass() | ast.Expr(value=ast.Name() | ast.Attribute()):
                return True
        return False


@contextmanager
def following(program: Program, read: Callable[[], Any] = lambda: None) -> Iterator[list[Visit]]:
    """Give a list that fills with the lines that run. Each has `read()` from before and after."""
    follower = _Follower(program.sources, read)
    with follower.stepping():
        yield follower.visits


class _Follower(Stepper):
    def __init__(self, sources: Mapping[str, str], read: Callable[[], Any]) -> None:
        super().__init__(sources, math.inf)
        self.visits: list[Visit] = []
        self._sources = sources
        self._read = read
        self._running: Visit | None = None
        self._setters: dict[tuple[FrameType, str | Statement | None], Visit] = {}

    def on_other_call(self, frame: FrameType) -> None:
        if self._running:
            self._running.calls.add(frame.f_code.co_name)

    def on_line(self, frame: FrameType) -> None:
        self._note_writes(frame)
        self._move_to(frame)

    def on_return(self, frame: FrameType, value: Any) -> None:
        self._note_writes(frame)
        caller = frame.f_back
        while caller and not self.is_followed(caller):
            caller = caller.f_back
        self._move_to(caller)

    def _move_to(self, frame: FrameType | None) -> None:
        if self._running is None and len(self.visits) >= MOST_VISITS:
            return
        reading = self._read()
        if self._running:
            self._running.after, self._running = reading, None
        if frame and len(self.visits) < MOST_VISITS:
            file, line = frame.f_code.co_filename, frame.f_lineno
            statement = statements_of(self._sources[file]).get(line)
            self._running = Visit((file, line), statement, reading)
            self.visits.append(self._running)
            keys = [*statement.reads, statement.inside] if statement else []
            setters = (self._setters.get((frame, key)) for key in dict.fromkeys(keys) if key)
            self._running.feeders = list(filter(None, setters))

    def _note_writes(self, frame: FrameType) -> None:
        visit = self._running
        if visit is None:
            return
        for key in (*visit.writes, visit.statement):
            self._setters[frame, key] = visit
        if visit.statement:
            visit.made = _measure(frame.f_locals.get(visit.statement.target))


def _measure(value: Any) -> float | None:
    if isinstance(value, list | tuple | range | nn.ModuleList):
        return len(value)
    if isinstance(value, Tensor) and value.numel() == 1:
        value = value.item()
    return value if type(value) in (int, float) else None
