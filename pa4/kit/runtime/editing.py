"""Runs a probe while a graded function has small edits. The program is as before afterwards."""

import inspect
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from types import CodeType, FrameType, FunctionType
from typing import Any

from torch import Tensor

from .edit import Edit, with_edits
from .loader import Program
from .replies import Unusable
from .stepping import tracing
from .trace import MOST_VALUES, Place

MOST_LINES_RUN = 20_000  # in one call. An edit can make a loop endless.
Probes = Mapping[str, Callable[..., Any]]
Inner = Mapping[str, Any]  # a case's "probe" and "inputs"


class Stopped(BaseException):
    """The call has gone far enough. `except Exception` must not hide that."""


def run_edited(probes: Probes, program: Program, edits: Sequence[Any], case: Inner) -> Any:
    """Give what the case's own probe does."""
    return call_edited(program, edits, _run, probes, program, case)


def _run(probes: Probes, program: Program, case: Inner) -> Any:
    return probes[case["probe"]](program, **case["inputs"])


def call_edited(
    program: Program, edits: Sequence[Any], function: Callable[..., Any], *arguments: Any
) -> Any:
    try:
        with edited(program, edits), _stepping(program, lambda frame, event: None):
            return function(*arguments)
    except Stopped:
        raise Unusable("It ran too many lines.") from None


def list_lines(
    probes: Probes, program: Program, edits: Sequence[Any], case: Inner
) -> dict[str, Any]:
    """Give the lines that run, and the last of the program's own that an error came through."""
    lines: dict[Place, None] = {}
    raised: list[Place] = []

    def note(frame: FrameType, event: str) -> None:
        if event == "line":
            lines[frame.f_code.co_filename, frame.f_lineno] = None

    try:
        with edited(program, edits), _stepping(program, note):
            _run(probes, program, case)
    except (Exception, Stopped) as error:
        frames = traceback.walk_tb(error.__traceback__)
        places = ((frame.f_code.co_filename, line) for frame, line in frames)
        raised = [place for place in places if place[0] in program.sources]
    return {"lines": list(lines), "raised": raised[-1:]}


def peek(
    probes: Probes,
    program: Program,
    edits: Sequence[Any],
    case: Inner,
    names: Sequence[str],
) -> list[Any]:
    """Stop just after the last edit's statement, and give the tensors that have these names."""
    last = Edit(*edits[-1])
    found: list[Any] = []
    running: list[FrameType] = []

    def look(frame: FrameType, event: str) -> None:
        is_in_it = frame.f_code.co_filename == last.file and last.covers(frame.f_lineno)
        if is_in_it and not running:
            running.append(frame)
        elif running == [frame] and event == "line" and not is_in_it:
            values = map(frame.f_locals.get, names)
            tensors = (each for each in values if isinstance(each, Tensor))
            found.extend(each.detach().numpy() for each in tensors if each.numel() <= MOST_VALUES)
            raise Stopped

    with suppress(Exception, Stopped), edited(program, edits), _stepping(program, look):
        _run(probes, program, case)
    return found


@contextmanager
def _stepping(program: Program, watch: Callable[[FrameType, str], None]) -> Iterator[None]:
    lines_left, files = MOST_LINES_RUN, program.sources

    def on_step(frame: FrameType, event: str, argument: object) -> Any:
        nonlocal lines_left
        lines_left -= 1
        if lines_left < 0:
            raise Stopped
        watch(frame, event)
        return on_step

    def on_call(frame: FrameType, event: str, argument: object) -> Any:
        return on_step if frame.f_code.co_filename in files else None

    with tracing(on_call):
        yield


@contextmanager
def edited(program: Program, edits: Sequence[Any]) -> Iterator[None]:
    """Give each edited function new code. Nothing is imported again."""
    own, sources = [Edit(*each) for each in edits], program.sources
    with ExitStack() as undo:
        for file in dict.fromkeys(edit.file for edit in own):
            module = program.load(file)
            text = with_edits(sources[file], [edit for edit in own if edit.file == file])
            program.sources = {**program.sources, file: text}
            undo.callback(setattr, program, "sources", sources)
            for edit in {each.first: each for each in own if each.file == file}.values():
                code = _compiled(text, edit)
                for function in _functions(vars(module), edit, code.co_name):
                    undo.callback(setattr, function, "__code__", function.__code__)
                    function.__code__ = code
        yield


def _compiled(text: str, edit: Edit) -> CodeType:
    """Compile only the edit's function, in a class of its name, and on the lines that it had."""
    lines = text.split("\n")[edit.first - 1 : edit.last]
    opening = [f"class {edit.owner}:" if edit.owner else "if True:"] * lines[0][0].isspace()
    source = "\n" * (edit.first - 1 - len(opening)) + "\n".join([*opening, *lines])
    code = compile(source, edit.file, "exec", dont_inherit=True)
    for _ in range(2 if edit.owner else 1):
        code = [each for each in code.co_consts if isinstance(each, CodeType)][-1]
    return code


def _functions(names: Mapping[str, Any], edit: Edit, name: str) -> Iterator[FunctionType]:
    owner = names.get(edit.owner)
    held: Any = (vars(owner) if isinstance(owner, type) else names).get(name)
    function = inspect.unwrap(getattr(held, "fget", None) or getattr(held, "__func__", held))
    if isinstance(function, FunctionType) and function.__code__.co_filename == edit.file:
        if any(edit.first <= (line or 0) <= edit.last for *_, line in function.__code__.co_lines()):
            yield function
