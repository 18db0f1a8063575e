"""Records a trace. It runs beside graded code, so it knows nothing of what is right.

Two hooks see all that the code does. A `TorchFunctionMode` sees each operation on tensors, and
Python's line tracer sees each variable, which is where numbers and NumPy's arrays pass.
"""

import ast
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from types import FrameType
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import FunctionCtx
from torch.overrides import TorchFunctionMode

from ..source.edit import Place
from ..source.statements import CHANGING_METHODS, Statement, statements_of
from .contents import contents, tensors_in
from .loader import Program
from .stepping import Stepper, Stopped
from .trace import (
    ASSIGN,
    CONDITION,
    FILL,
    GIVEN,
    HOOK,
    IDLE,
    MOST_NODES,
    MOST_VISITS,
    RETURN,
    STAND_IN,
)
from .values import Rows

MOST_LINES = 200_000
UNSET = ("empty", "empty_like", "new_empty")
Record = dict[str, Any]


def record(probe: Callable[..., Any], program: Program, **inputs: Any) -> list[Record]:
    """Run a probe, and give the trace in place of its result."""
    recorder = Recorder(program.sources)
    try:
        with recorder.stepping(), suppress(Exception), recorder:  # The trace holds the error.
            probe(program, **inputs)
    except Stopped:
        return []
    finally:
        recorder.let_go()
    return Rows(recorder.records)


class Binding(NamedTuple):
    """The node that a tensor stands for. It holds the tensor, so that its id is not reused."""

    tensor: Tensor
    version: int  # This rises whenever the tensor is changed in place.
    node: int


@dataclass
class Call:
    """One running function of the graded code."""

    frame: FrameType
    statements: Mapping[int, Statement]
    statement: Statement | None = None
    line: int = 0
    is_recorded: bool = True
    made: list[int] = field(default_factory=list)  # by the statement that is running
    variables: dict[str, int] = field(default_factory=dict)  # those that hold no tensor
    conditions: dict[Statement, int] = field(default_factory=dict)

    @cached_property
    def has_own_backward(self) -> bool:
        """Whether it is the forward of an autograd `Function`, whose gradient is given apart."""
        return any(isinstance(each, FunctionCtx) for each in self.frame.f_locals.values())

    def value_of(self, name: str) -> Any:
        owner, _, attribute = name.partition(".")
        value = self.frame.f_locals.get(owner)
        if not attribute:
            return value
        # Looking in the dictionaries runs no property of the student's.
        own = getattr(value, "__dict__", {})
        stores = (own, own.get("_buffers", {}), own.get("_parameters", {}))
        return next((store[attribute] for store in stores if attribute in store), None)

    def settings(self, handed: Sequence[Any]) -> list[int]:
        """The nodes of the variables that are among `handed`, or that this line is now calling."""
        names = self.statement.reads if self.statement else []
        values = {self.variables[n]: self.value_of(n) for n in names if n in self.variables}
        if any(map(callable, values.values())):
            callee = sys._getframe()
            while callee.f_back and callee.f_back is not self.frame:
                callee = callee.f_back
            handed = [*handed, callee.f_code, callee.f_locals.get("self")]
        return [
            node
            for node, value in values.items()
            if any(each is value or each is getattr(value, "__code__", value) for each in handed)
        ]


class Recorder(Stepper, TorchFunctionMode):
    def __init__(self, sources: Mapping[str, str]) -> None:
        Stepper.__init__(self, sources, MOST_LINES)
        TorchFunctionMode.__init__(self)
        self.records: list[Record] = []
        self._sources = sources
        self._calls: list[Call] = []
        self._bindings: dict[int, Binding] = {}
        self._lasting: dict[str, int] = {}  # attributes, and the file's own constants
        self._arguments: dict[int, str] = {}  # of the outermost call, by their memory
        # This holds the last write in place to each piece of memory.
        self._last_writes: dict[int, int] = {}
        self._last_nodes: dict[Statement | None, int] = {}
        self._visits: Counter[Statement | None] = Counter()
        self._is_training = False
        # While a probe's stand-in for another task runs, this holds the nodes of its arguments.
        self._stand_in: list[int] | None = None
        self._error: BaseException | None = None

    def let_go(self) -> None:
        """Free the tensors now. Their hooks refer back to the recorder, which makes a cycle."""
        self._bindings.clear()

    # What torch tells us.

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if not self._calls or self._stand_in is not None:
            return function(*args, **kwargs)
        tracer = sys.gettrace()
        sys.settrace(None)  # Our own bookkeeping is far faster untraced.
        try:
            return self._operate(function, args, kwargs)
        finally:
            sys.settrace(tracer)

    def _operate(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        name = getattr(function, "__name__", "")
        name = function.__self__.__name__ if name == "__get__" else name.strip("_")
        operands = [*tensors_in((*args, *kwargs.values()), 3)]
        if name in ("shape", "size", "device", "dtype", "dim", "ndim", "requires_grad"):
            return function(*args, **kwargs)
        if "dropout" in name and self._is_training:
            # Dropout is right while training, but its noise would make every later value look
            # strange. So it is skipped.
            return operands[0]
        is_parameter = bool(operands) and isinstance(operands[0], nn.Parameter)
        is_building = bool(operands) and self._calls[0].frame.f_code.co_name == "__init__"
        if is_building and (is_parameter or isinstance(operands[0]._base, nn.Parameter)):
            # The probe overwrites the weights, so how they are initialised is not worth recording.
            return function(*args, **kwargs)
        call, version = self._calls[-1], operands[0]._version if operands else 0
        parents = [self._node_of(each) for each in operands] if call.is_recorded else []
        try:
            result = function(*args, **kwargs)
        except Exception as error:
            self._crash(name, error, [self._node_of(each) for each in operands])
            raise
        if name == HOOK:
            self._add(HOOK, parents)
        if name in UNSET:
            # `empty` leaves whatever the memory held, which would look like a fault.
            result.data.zero_()

        is_in_place = bool(operands) and operands[0]._version != version
        for tensor in operands[:1] if is_in_place else tensors_in(result):
            if not is_in_place and any(tensor is each for each in operands):
                continue
            if not call.is_recorded:
                self._bind(tensor, self._last_nodes.get(call.statement, 0), version=-1)
                continue
            node = self._add(name, [*parents, *self._read(is_in_place)], tensor)
            self.records[node]["constants"] = [each for each in args if type(each) is float]
            if any(each.has_own_backward for each in self._calls):
                self.records[node]["has_gradient"] = True
            self.records[node]["settings"] = call.settings([function, *args, *kwargs.values()])
            if is_in_place:
                self._last_writes[_memory(tensor)] = node
                self.records[node]["flags"].append("in place")
                if is_parameter:
                    self.records[node]["flags"].append("parameter")
                self.records[node]["changes"] = self._arguments.get(_memory(tensor), "")
        return result

    # What Python tells us.

    def is_followed(self, frame: FrameType) -> bool:
        return frame.f_code.co_filename in self._sources and not self._is_passed_over(frame)

    def _is_passed_over(self, frame: FrameType) -> bool:
        return self._stand_in is not None or frame.f_code.co_name.startswith(("<", "__torch"))

    def on_other_call(self, frame: FrameType) -> Any:
        if not self._calls or self._stand_in is not None:
            return None
        is_of_a_probe = frame.f_globals.get("__name__", "").startswith("_part_")
        if is_of_a_probe and not self._is_passed_over(frame):
            with torch._C.DisableTorchFunction():
                given = tensors_in(list(frame.f_locals.values()))
                self._stand_in = [self._node_of(each) for each in given]
            frame.f_trace_lines = False
            return self._on_stand_in
        return None

    def _on_stand_in(self, frame: FrameType, event: str, argument: Any) -> Any:
        parents = self._stand_in or []
        with torch._C.DisableTorchFunction():
            if event == "exception":
                self._crash(STAND_IN, argument[1], parents)
            elif event == "return":
                self._stand_in = None
                for tensor in tensors_in(argument):
                    self._add(STAND_IN, [*parents, *self._read()], tensor)
        return self._on_stand_in

    def on_enter(self, frame: FrameType) -> None:
        with torch._C.DisableTorchFunction():
            self._enter(frame)

    def on_line(self, frame: FrameType) -> None:
        call = self._calls[-1]
        statement = call.statements.get(frame.f_lineno)
        if statement is not call.statement:
            with torch._C.DisableTorchFunction():
                self._finish_statement()
            self._visits[statement] += 1
            has_room = len(self.records) < MOST_NODES
            call.is_recorded = has_room and self._visits[statement] <= MOST_VISITS
            call.statement, call.made = statement, []
        call.line = frame.f_lineno

    def on_error(self, frame: FrameType, error: BaseException) -> None:
        with torch._C.DisableTorchFunction():
            self._crash("", error, self._read_everything())
        self._calls[-1].statement = None

    def on_return(self, frame: FrameType, value: Any) -> None:
        with torch._C.DisableTorchFunction():
            self._leave(value)

    def _enter(self, frame: FrameType) -> None:
        call = Call(frame, statements_of(self._sources[frame.f_code.co_filename]))
        if not self._calls:
            self._arguments.clear()
            self._is_training = call.value_of("self.training") is True
            # Since the last call the probe may have overwritten parameters, without raising their
            # version. So what was recorded of them is forgotten.
            for key, binding in list(self._bindings.items()):
                if isinstance(binding.tensor, nn.Parameter) and not self._is_as_made(binding):
                    del self._bindings[key]
        passed = self._read() if self._calls else []
        arguments = frame.f_locals.items()
        for name, value in arguments if self._calls else _with_fields(arguments):
            if isinstance(value, Tensor) and not self._calls:
                self._arguments.setdefault(_memory(value), name)
                self._add(GIVEN, [], value, name=name)
            elif self._calls and not isinstance(value, Tensor):
                caller = self._calls[-1]
                names = caller.statement.reads if caller.statement else []
                own = [n for n in names if n in caller.variables and caller.value_of(n) is value]
                if own:
                    call.variables[name] = caller.variables[own[0]]
                elif passed and isinstance(value, int | float) and caller.is_recorded:
                    call.variables[name] = self._add(ASSIGN, passed, value, name=name)
        self._calls.append(call)

    def _leave(self, returned: Any) -> None:
        call = self._calls[-1]
        self._finish_statement()
        is_graded = len(self._calls) == 1 and call.frame.f_code.co_name != "__init__"
        if is_graded and self._error is None:
            parts = returned[:8] if isinstance(returned, tuple) else [returned]
            for part in parts:
                tensors = [self._node_of(each) for each in tensors_in(part)]
                if part is not returned and (stacked := _stacked(part)) is not None:
                    self._add(RETURN, [*tensors, *self._read()], stacked, flags=["list"])
                else:
                    flags = ["early"] if call.statement and call.statement.inside else []
                    self._add(RETURN, tensors or self._read_everything(), part, flags=flags)
        elif len(self._calls) > 1 and call.is_recorded and returned is not None:
            if not [self._node_of(each) for each in tensors_in(returned)]:
                self._calls[-2].made.append(self._add(ASSIGN, self._read_everything(), returned))
        self._calls.pop()

    def _finish_statement(self) -> None:
        call = self._calls[-1]
        statement = call.statement
        if statement is None:
            return
        self._error = None  # The code goes on, so it has caught any error.
        if not call.is_recorded:
            return
        if isinstance(statement.node, ast.Pass):
            self._add(IDLE, [])
        elif isinstance(statement.node, ast.If | ast.While | ast.For):
            flags = ["test" if isinstance(statement.node, ast.If) else "loop"]
            flags += ["choice"] * statement.chooses
            call.conditions[statement] = self._add(CONDITION, self._read_everything(), flags=flags)
        elif call.made and statement.bare_call:
            last = self.records[call.made[-1]]
            is_own = last["operation"] == STAND_IN and statement.bare_call not in CHANGING_METHODS
            if is_own or last["operation"] == statement.bare_call:
                last["flags"].append("discarded")
        for name in statement.writes:
            self._assign(name, call.value_of(name), statement.fills)

    def _assign(self, name: str, value: Any, is_filled: bool) -> None:
        call = self._calls[-1]
        variables = self._lasting if "." in name else call.variables
        if not isinstance(value, Tensor):
            if value is not None and not ("." in name and callable(value)):
                is_size = isinstance(value, int) and not call.made
                parents = self._read(True) if is_size else self._read_everything()
                operation = ASSIGN
                if isinstance(value, np.ndarray) and name in variables and is_filled:
                    operation, parents = FILL, [variables[name], *parents]
                variables[name] = self._add(operation, parents, value, name=name)
                if call.statement and call.statement.is_literal:
                    self.records[variables[name]]["flags"].append("literal")
            return
        variables.pop(name, None)
        if id(value) not in self._bindings:
            node = self._add(ASSIGN, self._read_everything(), value)
        elif (node := self._node_of(value)) not in call.made:
            # Giving a tensor a second name, as `a = b` does, gets a node, since a step may be
            # missing there.
            is_alias = call.statement is not None and not call.statement.calls
            is_alias |= self.records[node]["operation"] == GIVEN
            node = self._add(ASSIGN, [node], value) if is_alias else node
        self.records[node]["name"] = name

    # Making and finding nodes.

    def _add(self, operation: str, parents: Iterable[int], value: Any = None, **more: Any) -> int:
        node = len(self.records)
        record = {"operation": operation, "parents": list(dict.fromkeys(parents)), "flags": []}
        record["places"] = [] if operation == GIVEN else self._places()
        self.records.append(record | ({} if value is None else contents(value)) | more)
        if self._calls and operation != GIVEN:
            self._calls[-1].made.append(node)
            self._last_nodes[self._calls[-1].statement] = node
        if isinstance(value, Tensor) and operation != RETURN:
            self._bind(value, node, value._version)
            # A view that was changed under `no_grad` refuses even to be asked for its `grad_fn`.
            with suppress(RuntimeError):
                if value.grad_fn is not None or (operation == GIVEN and value.requires_grad):
                    value.register_hook(lambda gradient: self._on_gradient(node, gradient))
        return node

    def _on_gradient(self, node: int, gradient: Tensor | None) -> None:
        if gradient is None or gradient.is_sparse:
            return
        self.records[node]["gradient"] = gradient.norm().item()
        if self.records[node]["operation"] != GIVEN and not gradient.isfinite().all():
            self.records[node]["flags"].append("bad gradient")

    def _crash(self, operation: str, error: BaseException, parents: list[int]) -> None:
        if error is not self._error:
            self._error = error
            text = f"{type(error).__name__}: {error}"[:300]
            self._add(operation, [*parents, *self._read()], error=text)

    def _bind(self, tensor: Tensor, node: int, version: int) -> None:
        self._bindings[id(tensor)] = Binding(tensor, version, node)

    def _node_of(self, tensor: Tensor) -> int:
        binding = self._bindings.get(id(tensor))
        if binding is None:
            statement = self._calls[-1].statement if self._calls else None
            if statement and statement.converts and not isinstance(tensor, nn.Parameter):
                return self._add(ASSIGN, self._read_everything(), tensor)
            return self._add(GIVEN, [], tensor)
        if binding.version == tensor._version:
            return binding.node
        # It was changed through a view, or in a round of a loop that was not recorded.
        cause = self.records[self._last_writes.get(_memory(tensor), binding.node)]
        parents = [binding.node, *cause["parents"][1:]]
        operation = FILL if cause["operation"] == FILL else ASSIGN
        return self._add(operation, parents, tensor, places=cause["places"])

    def _is_as_made(self, binding: Binding) -> bool:
        record, now = self.records[binding.node], contents(binding.tensor).get("values")
        is_own = record["operation"] == ASSIGN and now is not None
        return is_own and bool((record["values"] == now).all())

    def _read(self, with_condition: bool = False) -> list[int]:
        """The nodes of the numbers, arrays and lists that the running statement reads."""
        call = self._calls[-1]
        if call.statement is None:
            return []
        found = (self._variable(call, name) for name in call.statement.reads)
        nodes = [node for node in found if node is not None]
        if with_condition and call.statement.inside in call.conditions:
            nodes.append(call.conditions[call.statement.inside])
        return nodes

    def _read_everything(self) -> list[int]:
        call = self._calls[-1]
        values = [call.value_of(name) for name in call.statement.reads] if call.statement else []
        known = [each for each in tensors_in(values) if id(each) in self._bindings]
        return [*map(self._node_of, known), *self._read(True), *call.made[-1:]]

    def _variable(self, call: Call, name: str) -> int | None:
        if name in call.variables:
            return call.variables[name]
        constant = call.frame.f_globals.get(name)
        if name not in self._lasting and isinstance(constant, int | float):
            for line, statement in call.statements.items():
                if statement.node.col_offset == 0 and name in statement.writes:
                    places = [(call.frame.f_code.co_filename, line)]
                    self._lasting[name] = self._add(ASSIGN, [], constant, name=name, places=places)
        return self._lasting.get(name)

    def _places(self) -> list[Place]:
        return [(call.frame.f_code.co_filename, call.line) for call in reversed(self._calls)]


def _with_fields(arguments: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    """Yield the arguments, with each named tuple's fields in its place."""
    for name, value in arguments:
        is_record = isinstance(value, tuple) and hasattr(value, "_fields")
        yield from zip(value._fields, value, strict=False) if is_record else [(name, value)]


def _stacked(value: Any) -> Tensor | None:
    """Give a list of tensors as one, so that it can be compared like any other result."""
    if not isinstance(value, list | tuple) or not all(isinstance(each, Tensor) for each in value):
        return None
    is_regular = len({each.shape for each in value}) == 1 and value[0].ndim > 0
    return torch.stack(list(value)) if is_regular else None


def _memory(tensor: Tensor) -> int:
    """Identify a tensor's storage, which it shares with all its views."""
    return tensor.untyped_storage().data_ptr()
