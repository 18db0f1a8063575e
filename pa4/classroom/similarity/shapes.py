"""Reduces code to shapes: what is left once names, comments, layout and order are gone."""

import ast
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress

from pa4.kit.source.syntax import parse_mended

Shape = int  # a hash, which means nothing outside this process
Span = tuple[str, int, int]  # a file, and a statement's first and last line
UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
NOT_WORK = (ast.Import, ast.ImportFrom, ast.Pass, ast.Global, ast.Nonlocal)
BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
IGNORED_FIELDS = frozenset((*BLOCKS, "ctx", "kind", "annotation", "type_comment"))
PHRASES = (ast.Call, ast.BinOp, ast.Subscript, ast.Compare, ast.comprehension)
# Any other name is the student's choice, and so says nothing.
LIBRARY_NAMES = frozenset(("self", "torch", "nn", "F", "np", "math", "einops", "rearrange"))
ANY_NAME = hash("a name")


class Reader:
    """Finds the shapes of the code that students added to one starter."""

    def __init__(self, starter: Mapping[str, str], tasks: Mapping[tuple[str, str], str]) -> None:
        """`tasks` has the task of each class and function that students write, by file and name."""
        self._tasks = tasks
        self.tasks = list(dict.fromkeys(tasks.values()))
        self._texts: Sequence[str] = ()
        self._given: frozenset[Shape] = frozenset()
        trees = [ast.parse(text) for text in starter.values()]
        nodes = [node for tree in trees for node in ast.walk(tree)]
        self._attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        self._given_names = {node.name for node in nodes if isinstance(node, DEFINITIONS)}
        self._lines = {line.strip() for text in starter.values() for line in text.split("\n")}
        self._given = frozenset(self.shapes(starter))
        self._texts = list(starter.values())

    def shapes(self, sources: Mapping[str, str]) -> dict[Shape, list[Span]]:
        """Give each shape that the starter lacks, with the statements that have it."""
        places = defaultdict(list)
        for file, text in sources.items():
            statements = _parse(text, self._lines)
            for shape, first, last in self._in_block(statements, text.split("\n"), {}):
                if shape not in self._given:
                    places[shape].append((file, first, last))
        return places

    def by_task(self, sources: Mapping[str, str]) -> dict[str, list[Shape]]:
        """Give the shapes of each task's answer, with those of the helpers that it names."""
        found: defaultdict[str, dict[Shape, None]] = defaultdict(dict)
        for file, text in sources.items():
            lines, statements = text.split("\n"), _parse(text, self._lines)
            definitions = {n.name: n for n in statements if isinstance(n, DEFINITIONS)}
            helpers = {name: n for name, n in definitions.items() if name not in self._given_names}
            for name in (each for each in definitions if (file, each) in self._tasks):
                block = _with_helpers(definitions[name], helpers)
                for shape, _, _ in self._in_block(block, lines, {}):
                    if shape not in self._given:
                        found[self._tasks[file, name]][shape] = None
        return {task: list(shapes) for task, shapes in found.items()}

    def outline(self, line: str) -> tuple[Shape, ...]:
        """What one line looks like, with nothing known of the lines around it."""
        return tuple(self.shapes({"": line.strip()}))

    def _in_block(
        self, block: Sequence[ast.AST], lines: Sequence[str], origins: dict[str, Shape]
    ) -> Iterator[tuple[Shape, int, int]]:
        """`origins` holds, for each variable, the shape of the statement that last set it."""
        for node in block:
            if isinstance(node, DEFINITIONS):
                if not self._is_untouched(node, lines):
                    yield from self._in_block(node.body, lines, _parameters(node))
                continue
            inner = [each for name in BLOCKS for each in getattr(node, name, ())]
            if isinstance(node, ast.stmt) and _is_work(node):
                last = node.lineno if inner else node.end_lineno or node.lineno
                with suppress(RecursionError):
                    for shape in self._in_statement(node, origins):
                        yield shape, node.lineno, last
            with suppress(RecursionError):  # A long chain of `elif` nests deeply.
                yield from self._in_block(inner, lines, origins)

    def _is_untouched(self, node: ast.stmt, lines: Sequence[str]) -> bool:
        """Most of an upload is the starter's text, and skipping that saves most of the time."""
        text = "\n".join(lines[node.lineno - 1 : node.end_lineno])
        return any(text in given for given in self._texts)

    def _in_statement(self, statement: ast.stmt, origins: dict[str, Shape]) -> list[Shape]:
        """Find the shapes of a statement's parts, of its whole, and of that with its origins."""
        found: list[Shape] = []
        names: list[ast.Name] = []
        whole = self._shape(statement, found, names)
        read = [origins.get(name.id, 0) for name in names if isinstance(name.ctx, ast.Load)]
        origins.update((name.id, whole) for name in names if isinstance(name.ctx, ast.Store))
        return [*found, whole, hash((whole, *read))]

    def _shape(self, node: object, found: list[Shape], names: list[ast.Name]) -> Shape:
        if isinstance(node, list):
            return hash(tuple(self._shape(each, found, names) for each in node))
        if not isinstance(node, ast.AST):
            return hash(repr(node) if not isinstance(node, int) else hex(node))
        if isinstance(node, ast.Name):
            names.append(node)
            return hash(node.id) if node.id in LIBRARY_NAMES else ANY_NAME
        if isinstance(node, ast.arg) or self._is_own_attribute(node):
            return ANY_NAME
        is_expression = isinstance(node, ast.expr)  # The `body` of a lambda is no block.
        parts = [
            self._shape(value, found, names)
            for name, value in ast.iter_fields(node)
            if name not in IGNORED_FIELDS or (is_expression and name in BLOCKS)
        ]
        shape = hash((type(node).__name__, *parts))
        if isinstance(node, PHRASES):
            found.append(shape)
        return shape

    def _is_own_attribute(self, node: ast.AST) -> bool:
        match node:
            case ast.Attribute(value=ast.Name(id="self"), attr=name):
                return name not in self._attributes
        return False


def _with_helpers(definition: ast.stmt, helpers: Mapping[str, ast.stmt]) -> list[ast.stmt]:
    block, unused = [definition], dict(helpers)
    for node in block:  # It grows, since helpers use helpers.
        for name in (each.id for each in ast.walk(node) if isinstance(each, ast.Name)):
            if name in unused:
                block.append(unused.pop(name))
        if not unused:
            break
    return block


def _parameters(node: ast.stmt) -> dict[str, Shape]:
    arguments = node.args.args if isinstance(node, ast.FunctionDef) else []
    return {argument.arg: place for place, argument in enumerate(arguments, start=1)}


def _is_work(statement: ast.stmt) -> bool:
    is_prose = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return not is_prose and not isinstance(statement, NOT_WORK)


def _parse(text: str, given_lines: Set[str]) -> list[ast.stmt]:
    """A syntax error must not hide a file, so then each new line is read alone."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        with suppress(*UNPARSABLE):
            tree, mended = parse_mended(text)
            if not mended.breaks:
                return tree.body
        statements = []
        for before, line in enumerate(map(str.strip, text.split("\n"))):
            if line in given_lines:
                continue
            with suppress(*UNPARSABLE):
                tree = ast.parse(f"{line} pass" if line.endswith(":") else line)
                statements += ast.increment_lineno(tree, before).body
        return statements
