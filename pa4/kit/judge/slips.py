"""Plain slips of Python, which need a line and one sentence, and no talk of tensors.

Each is known by an error together with what the code has on that line, so none is a guess.
"""

import ast
import difflib
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..runtime.quoting import is_seen
from ..source.changes import own_attributes
from ..source.edit import Place
from ..source.edits import Line, line_at, tree_of
from .mending import Run

# Python and torch call these by name. Each comes with the errors that its absence gives.
CALLED_BY_NAME = {
    "forward": r'missing the required "forward"',
    "__init__": r"__init__\(\) takes|takes no arguments",
    "__len__": r"has no len\(\)",
    "__getitem__": r"not subscriptable|should implement __getitem__",
}
NO_SUPER = re.compile(r"before Module.__init__|no attribute '_(modules|parameters|\w+_hooks)'")
NO_ATTRIBUTE = re.compile(
    r"(?:'(?P<owner>[\w.]+)' object|module '[\w.]+') has no attribute '(?P<name>\w+)'"
)
NO_NAME = re.compile(
    r"(?:name|local variable) '(\w+)' (?:is not defined|where it|referenced before)"
)
WRONG_WEIGHT = re.compile(r"self\.(?P<layer>\w+)\S* should be a weight")
IS_TUPLE = re.compile(
    r"not tuple|'tuple' object has no|and 'tuple'|'tuple' and|but got tuple|\(tuple"
)


class Slip(NamedTuple):
    place: Place
    words: str


def find_slip(sources: Mapping[str, str], file: str, run: Run, message: str) -> Slip | None:
    """`message` is what the code raised, or what the check said of its result."""
    line = line_at(sources, run.raised) if run.raised else None
    slips = [*_on_line(line, run.raised, message)] if line and run.raised else []
    slips += _in_classes(tree_of(sources[file]), file, run, message)
    slips += _of_a_weight(sources, run, message)
    slips += _without_return(sources, run, message)
    slips += () if run.raised else _shared_defaults(sources, run)
    return next((each for each in slips if is_seen(sources, *each.place)), None)


def _on_line(line: Line, place: Place, error: str) -> Iterator[Slip]:
    nodes = list(ast.walk(line.node))
    kept = own_attributes([line.owner] if line.owner else [], only_set=True)
    called = [each.func for each in nodes if isinstance(each, ast.Call)]
    bare = [each.id for each in called if isinstance(each, ast.Name) and each.id in kept]
    if (found := NO_NAME.search(error)) and found[1] in kept:
        yield Slip(place, f"`{found[1]}` is an attribute, so here it needs `self.` in front.")
    elif "object is not callable" in error and bare:
        yield Slip(
            place, f"`{bare[0]}` is a variable here. To call your layer, put `self.` in front."
        )
    elif "'builtin_function_or_method' object" in error and (method := _uncalled(nodes, called)):
        yield Slip(
            place, f"`{method}` is a method, so it needs round brackets, as in `{method}(...)`."
        )
    elif "'torch.Size' object is not callable" in error:
        yield Slip(
            place, "`shape` is no method. Pick from it with square brackets, as in `shape[0]`."
        )
    elif re.search(r"for \^|bitwise_xor", error) and any(isinstance(n, ast.BitXor) for n in nodes):
        yield Slip(place, "In Python `^` is exclusive or. A power is written `**`.")
    elif "Boolean value of Tensor" in error and _tests_a_name(line):
        yield Slip(
            place, "A tensor is neither true nor false. To ask if one was given, use `is not None`."
        )
    elif IS_TUPLE.search(error) and (source := _call_behind(line)):
        words = "This call gives a tuple of several results. Unpack it, or pick one of them."
        yield Slip((line.file, source.lineno), words)
    elif found := NO_ATTRIBUTE.search(error):
        yield from _no_attribute(line, place, found["owner"] or "", found["name"], kept)


def _no_attribute(
    line: Line, place: Place, owner: str, name: str, kept: list[str]
) -> Iterator[Slip]:
    if not any(isinstance(n, ast.Attribute) and n.attr == name for n in ast.walk(line.node)):
        return
    if line.owner and owner == line.owner.name:
        methods = [each for each in line.owner.body if isinstance(each, ast.FunctionDef)]
        inits = (node for each in methods if each.name == "__init__" for node in ast.walk(each))
        for node in inits:
            if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store):
                words = f"`{name}` is lost when `__init__` ends. Keep it as `self.{name}`."
                yield Slip((line.file, node.lineno), words)
        if name not in kept:
            known = [*kept, *(each.name for each in methods)]
            like = "".join(f" It has `{n}`." for n in difflib.get_close_matches(name, known, 1))
            yield Slip(place, f"Your class has nothing called `{name}`.{like}")
    elif owner in ("", "Tensor") and name not in (*dir(list), *dir(dict), *dir(str)):
        yield Slip(
            place,
            f"{'A tensor' if owner else 'That module'} has nothing called `{name}`.",
        )


def _uncalled(nodes: list[ast.AST], called: list[ast.expr]) -> str:
    methods = (each for each in nodes if isinstance(each, ast.Attribute) and each not in called)
    return next(
        (each.attr for each in methods if each.attr in ("size", "dim", "split", "lower")), ""
    )


def _tests_a_name(line: Line) -> bool:
    """Whether one of the function's own arguments is used as a condition."""
    tests = [line.node] if isinstance(line.statement, ast.If) else []
    tests += (each.test for each in ast.walk(line.node) if isinstance(each, ast.IfExp))
    tests += (each.operand for each in tests[:] if isinstance(each, ast.UnaryOp))
    arguments = {each.arg for each in line.function.args.args}
    return any(isinstance(each, ast.Name) and each.id in arguments for each in tests)


def _call_behind(line: Line) -> ast.Assign | None:
    """Give the one earlier statement that set a variable of this line from a layer's call."""
    used = {
        n.id for n in ast.walk(line.node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)
    }
    last = {}
    for node in sorted(
        (n for n in ast.walk(line.function) if isinstance(n, ast.Assign)), key=lambda n: n.lineno
    ):
        for name in (n for target in node.targets for n in ast.walk(target)):
            if isinstance(name, ast.Name) and name.id in used and node.lineno < line.place[1]:
                last[name.id] = node
    calls = [node for node in last.values() if _keeps_a_whole_call(node)]
    return calls[0] if len(calls) == 1 else None


def _keeps_a_whole_call(node: ast.Assign) -> bool:
    match node:
        case ast.Assign([ast.Name()], ast.Call(ast.Attribute(ast.Name("self")))):
            return True
    return False


def _in_classes(tree: ast.Module, file: str, run: Run, error: str) -> Iterator[Slip]:
    for owner in (each for each in tree.body if isinstance(each, ast.ClassDef)):
        methods = {each.name: each for each in owner.body if isinstance(each, ast.FunctionDef)}
        for name, sign in CALLED_BY_NAME.items():
            if name not in methods and re.search(sign, error):
                for like in difflib.get_close_matches(
                    name, methods.keys() - CALLED_BY_NAME, 1, 0.7
                ):
                    words = f"This method must be called `{name}`, or it is never found."
                    yield Slip((file, methods[like].lineno), words)
        init = methods.get("__init__")
        has_run = init and any(
            f == file and init.lineno < n <= (init.end_lineno or 0)
            for f, n in (*run.lines, *filter(None, [run.raised]))
        )
        if init and has_run and NO_SUPER.search(error):
            calls = (each.func for each in ast.walk(init) if isinstance(each, ast.Call))
            is_late = any(getattr(each, "attr", "") == "__init__" for each in calls)
            if not is_late or "before Module" in error:
                words = "This must call `super().__init__()` before anything else."
                yield Slip((file, init.lineno), words)


def _of_a_weight(sources: Mapping[str, str], run: Run, message: str) -> Iterator[Slip]:
    """The checks set each weight by its name, so a layer under another gives strange values."""
    if not (found := WRONG_WEIGHT.search(message)):
        return
    made: dict[str, Place] = {}
    for line in filter(None, (line_at(sources, place) for place in run.lines)):
        if line.function.name == "__init__":
            made |= dict.fromkeys(own_attributes([line.node], only_set=True), line.place)
    layer = found["layer"]
    if layer in made:
        yield Slip(made[layer], f"`self.{layer}` does not get the weights that the task names.")
    for like in difflib.get_close_matches(layer, made, 1) if layer not in made else ():
        words = f"The task needs a `self.{layer}`, and your class has none. It has `self.{like}`."
        yield Slip(made[like], words)


def _without_return(sources: Mapping[str, str], run: Run, message: str) -> Iterator[Slip]:
    lines = filter(None, (line_at(sources, place) for place in run.lines))
    for line in {each.function: each for each in lines}.values() if "None" in message else ():
        function = line.function
        gives = (n for n in ast.walk(function) if isinstance(n, ast.Return | ast.Yield))
        is_cut_short = (
            run.raised
            and line.file == run.raised[0]
            and function.lineno <= run.raised[1] <= (function.end_lineno or 0)
        )
        if not (
            any(each.value for each in gives)
            or is_cut_short
            or _is_only_run(function, sources[line.file])
        ):
            words = f"`{function.name}` ends here with no `return`, so it gives None."
            yield Slip((line.file, function.body[-1].lineno), words)


def _shared_defaults(sources: Mapping[str, str], run: Run) -> Iterator[Slip]:
    """A line that ran may have added to a list that is an argument's default."""
    for line in filter(None, (line_at(sources, place) for place in run.lines)):
        match line.statement:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append" | "extend"))):
                if _is_left_to_default(name, line.function, tree_of(sources[line.file])):
                    words = f"The default list of `{name}` is made once, and all calls add to it."
                    yield Slip((line.file, line.function.lineno), words)


def _is_left_to_default(name: str, function: ast.FunctionDef, tree: ast.Module) -> bool:
    """Whether an argument's default is a list that is used as it is, by some call that omits it."""
    names = [each.arg for each in function.args.args if each.arg != "self"]
    defaults = dict(zip(names[::-1], function.args.defaults[::-1], strict=False))
    stored = (n for n in ast.walk(function) if isinstance(getattr(n, "ctx", None), ast.Store))
    if not isinstance(defaults.get(name), ast.List) or name in map(ast.unparse, stored):
        return False
    return any(
        len(call.args) <= names.index(name) and name not in (each.arg for each in call.keywords)
        for call in ast.walk(tree)
        if isinstance(call, ast.Call) and ast.unparse(call.func).split(".")[-1] == function.name
    )


def _is_only_run(function: ast.FunctionDef, text: str) -> bool:
    """Whether nothing wants its result."""
    statements = (each.value for each in ast.walk(tree_of(text)) if isinstance(each, ast.Expr))
    calls = (each.func for each in statements if isinstance(each, ast.Call))
    names = {getattr(each, "attr", getattr(each, "id", "")) for each in calls}
    return function.name in (*names, "__init__")
