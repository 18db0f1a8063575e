"""Runs a probe while a graded function has small edits. The program is as before afterwards."""

import ast
import inspect
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import lru_cache
from types import CodeType, FrameType, FunctionType
from typing import Any

from torch import Tensor

from ..source.edit import Edit, Place, add_statements, with_edits
from ..source.syntax import parse_file
from .loader import Program
from .replies import Unusable
from .stepping import Stepper, Stopped
from .trace import MOST_VALUES

MOST_LINES_RUN = 20_000  # in one call. An edit can make a loop endless.
Probes = Mapping[str, Callable[..., Any]]
Inner = Mapping[str, Any]  # a case's "probe" and "inputs"


def run_edited(
    probes: Probes, program: Program, edits: Sequence[Any], case: Inner, patience: int = 1
) -> Any:
    """Give what the case's own probe does."""
    return call_edited(program, edits, _run, probes, program, case, patience=patience)


def _run(probes: Probes, program: Program, case: Inner) -> Any:
    return probes[case["probe"]](program, **case["inputs"])


def call_edited(
    program: Program,
    edits: Sequence[Any],
    function: Callable[..., Any],
    *arguments: Any,
    patience: int = 1,
) -> Any:
    # Stepping slows every call into torch, and only a loop can become endless.
    has_loops = any(_has_loop(program.sources[Edit(*each).file]) for each in edits)
    stepper = Stepper(program.sources, patience * MOST_LINES_RUN)
    watching = stepper.stepping() if has_loops else nullcontext()
    try:
        with edited(program, edits), watching, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # The student did not write what causes them.
            return function(*arguments)
    except Stopped:
        raise Unusable("It ran too many lines.") from None


@lru_cache(maxsize=8)
def _has_loop(text: str) -> bool:
    loops = (ast.For, ast.While, ast.comprehension)
    return any(isinstance(node, loops) for node in ast.walk(parse_file(text)))


def list_lines(
    probes: Probes, program: Program, edits: Sequence[Any], case: Inner
) -> dict[str, Any]:
    """Give the lines that run, and the last of the program's own that an error came through."""
    lister = _Lister(program)
    raised: list[Place] = []
    try:
        with edited(program, edits), lister.stepping():
            _run(probes, program, case)
    except (Exception, Stopped) as error:
        frames = traceback.walk_tb(error.__traceback__)
        places = ((frame.f_code.co_filename, line) for frame, line in frames)
        raised = [place for place in places if place[0] in program.sources]
    return {"lines": list(lister.lines), "raised": raised[-1:]}


def peek(
    probes: Probes,
    program: Program,
    edits: Sequence[Any],
    case: Inner,
    names: Sequence[str],
) -> list[Any]:
    """Stop just after the last edit's statement, and give the tensors that have these names."""
    peeker = _Peeker(program, Edit(*edits[-1]), names)
    with suppress(Exception, Stopped), edited(program, edits), peeker.stepping():
        _run(probes, program, case)
    return peeker.found


class _Lister(Stepper):
    def __init__(self, program: Program) -> None:
        super().__init__(program.sources, MOST_LINES_RUN)
        self.lines: dict[Place, None] = {}

    def on_line(self, frame: FrameType) -> None:
        self.lines[frame.f_code.co_filename, frame.f_lineno] = None


class _Peeker(Stepper):
    def __init__(self, program: Program, edit: Edit, names: Sequence[str]) -> None:
        super().__init__(program.sources, MOST_LINES_RUN)
        self.found: list[Any] = []
        self._edit, self._names = edit, names
        self._running: FrameType | None = None

    def on_line(self, frame: FrameType) -> None:
        if frame.f_code.co_filename == self._edit.file and self._edit.covers(frame.f_lineno):
            self._running = self._running or frame
        elif frame is self._running:
            values = map(frame.f_locals.get, self._names)
            tensors = (each for each in values if isinstance(each, Tensor))
            self.found += (each.detach().numpy() for each in tensors if each.numel() <= MOST_VALUES)
            raise Stopped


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
                code = _compiled(text, edit, [e for e in own if e.added and e.file == file])
                for function in _functions(vars(module), edit, code.co_name):
                    undo.callback(setattr, function, "__code__", function.__code__)
                    function.__code__ = code
        yield


def _compiled(text: str, edit: Edit, adding: Sequence[Edit]) -> CodeType:
    """Compile only the edit's function, in a class of its name, and on the lines that it had."""
    lines = text.split("\n")[edit.first - 1 : edit.last]
    opening = []
    if lines[0][0].isspace():
        opening.append(f"class {edit.owner}:" if edit.owner else "if True:")
    source = "\n" * (edit.first - 1 - len(opening)) + "\n".join([*opening, *lines])
    tree = ast.parse(source) if adding else None
    if tree:
        add_statements(tree, adding)
    code = compile(tree or source, edit.file, "exec", dont_inherit=True)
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
