"""Makes a student's text into Python that parses, so that an error costs only what it breaks.

A broken function, method or class becomes one that raises the error when it is called. Any other
broken statement is left out, unless it is only indented. Every line keeps its number.
"""

import ast
import io
import platform
import re
import sys
import tokenize
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

# Parsing takes up to 2 KB of memory for each token, and a file of the starter has under 3,000.
MOST_TOKENS = 100_000
# Each error is found by parsing again. This bounds the time that it all takes.
MOST_PASSES, MOST_PARSED_CHARS = 400, 5_000_000
UNPARSED = (SyntaxError, ValueError, RecursionError, MemoryError)

TOKEN = re.compile(r"\w+|[^\w \t]")
NOTEBOOK_COMMAND = re.compile(r"(!|%{1,2})[A-Za-z./]")
TIMED = re.compile(r"%time +")
MERGE_MARKER = re.compile(r"(<{7}|>{7})( |$)|={7}$")
DEFINITION = re.compile(r"\s*(?:async +)?(?:def|class) +(\w+)")
# Such a line belongs to the statement above it, however it is indented.
CARRIES_ON = re.compile(r"\s*($|[#)\]}]|(else|elif|except|finally)\b)")
NEWER_SYNTAX = re.compile(r"""\bf["']|^\s*(def|class) +\w+\[|^\s*type +\w+|except\*""")


class PastLimit(ValueError):
    """Code that is too large to read. The message continues a sentence about its file."""


@dataclass(frozen=True)
class Break:
    """A statement with a syntax error."""

    first_line: int
    explanation: str
    may_be_newer: bool  # whether a later Python than this one may accept it


@dataclass
class Mended:
    text: str
    breaks: list[Break] = field(default_factory=list)
    commands: list[int] = field(default_factory=list)  # where lines such as `!pip` were skipped


def count_tokens(text: str) -> int:
    """Count words, signs and line ends, and raise if there are too many to parse."""
    count = sum(1 for _ in islice(TOKEN.finditer(text), MOST_TOKENS + 1))
    if count > MOST_TOKENS:
        raise PastLimit(f"has more than {MOST_TOKENS:,} words, numbers and signs of code")
    return count


def parse_file(text: str) -> ast.Module:
    """Parse all of a file that can be parsed."""
    return parse_mended(text)[0]


def parse_mended(
    text: str,
    place_of: Callable[[int], str] = "line {}".format,
    command: re.Pattern[str] = NOTEBOOK_COMMAND,
) -> tuple[ast.Module, Mended]:
    if len(text) > MOST_TOKENS:
        count_tokens(text)
    try:
        return ast.parse(text), Mended(text)
    except UNPARSED:
        mended = mend(text, place_of, command)
    return ast.parse(mended.text), mended


def mend(
    text: str,
    place_of: Callable[[int], str] = "line {}".format,
    command: re.Pattern[str] = NOTEBOOK_COMMAND,
    parse: Callable[[str], object] | None = None,
) -> Mended:
    """`place_of` names a line for the student. A stricter `parse` may compile the text too."""
    if len(text) > MOST_TOKENS:
        count_tokens(text)
    return _Mender(text, place_of, command, parse or ast.parse).mend()


class _Mender:
    """Lines are counted from 0 here, and from 1 in what Python and the student see."""

    def __init__(
        self,
        text: str,
        place_of: Callable[[int], str],
        command: re.Pattern[str],
        parse: Callable[[str], object],
    ) -> None:
        self._lines = text.split("\n")
        self._place_of = place_of
        self._command = command
        self._parse = parse
        self._chars_left = min(MOST_PASSES * (len(text) + 100), MOST_PARSED_CHARS)
        self._settled = 0  # All the statements above this line are known to parse.

    def mend(self) -> Mended:
        mended = Mended("")
        while error := self._error_in(len(self._lines)):
            line = min(getattr(error, "lineno", None) or len(self._lines), len(self._lines)) - 1
            if "unicodeescape" in str(error) and _make_prose_raw(self._lines):
                continue
            if self._command.match(self._lines[line].strip()):
                mended.commands.append(line + 1)
                line = self._skip_command(line)
                while line < len(self._lines) and NOTEBOOK_COMMAND.match(self._lines[line].strip()):
                    line = self._skip_command(line)
            elif isinstance(error, IndentationError) and self._belongs_at_margin(line):
                explanation = self._explain(error, line + 1, range(0))
                mended.breaks.append(Break(line + 1, explanation, may_be_newer=False))
                self._lines[line] = self._lines[line].lstrip()
            else:
                mended.breaks.append(self._take_out(*self._broken_statement(line)))
        mended.text = "\n".join(self._lines)
        mended.breaks.sort(key=lambda each: each.first_line)
        return mended

    def _error_in(self, stop: int, then: str = "") -> BaseException | None:
        """Parse the unsettled lines above `stop`, with `then` below them."""
        source = "\n" * self._settled + "\n".join([*self._lines[self._settled : stop], then])
        self._chars_left -= len(source)
        if self._chars_left < 0:
            raise PastLimit("has too many syntax errors and notebook commands to read")
        try:
            self._parse(source)
        except UNPARSED as error:
            return error
        return None

    def _skip_command(self, number: int) -> int:
        """Give the number of the line that follows the command."""
        line = self._lines[number]
        is_timed = TIMED.match(line.lstrip())
        self._lines[number] = TIMED.sub("", line, count=1) if is_timed else f"{_indent(line)}pass"
        while line.endswith("\\") and not is_timed and number + 1 < len(self._lines):
            number += 1
            line, self._lines[number] = self._lines[number], ""
        return number + 1

    def _belongs_at_margin(self, number: int) -> bool:
        """Whether a line that is indented for no reason is no part of the statement above it."""
        line = self._lines[number]
        if not _indent(line) or DEFINITION.match(line) or self._error_in(number):
            return False
        above = ast.parse("\n".join(self._lines[self._settled : number])).body[-1:]
        if not any(isinstance(each, ast.FunctionDef | ast.ClassDef) for each in above):
            return True
        # After a definition, only a line that stands apart and left of its body is outside it.
        is_apart = not self._lines[number - 1].strip()
        return is_apart and len(_indent(line)) < vars(above[0])["body"][0].col_offset

    def _broken_statement(self, line: int) -> tuple[int, int, BaseException | None]:
        """Find the innermost definition, or else the top-level statement, that holds the error.

        Python may report an error far below its cause. So this is the statement that fails while
        all above it parses. Give its first line, the line after it, and its error.
        """
        for start in self._starts(line):
            in_its_place = f"{_indent(self._lines[start])}pass"
            if start == self._settled or not self._error_in(start, then=in_its_place):
                stop = self._end_of(start)
                if error := self._error_in(stop):
                    return start, stop, error
        return self._settled, len(self._lines), self._error_in(len(self._lines))

    def _starts(self, last: int) -> Iterator[int]:
        """Yield the lines that may begin a definition or a top-level statement, from `last` up."""
        for number in range(last, self._settled - 1, -1):
            line = self._lines[number]
            is_definition = DEFINITION.match(line) or line.lstrip().startswith("@")
            is_at_margin = not _indent(line) and not self._carries_on(number)
            is_stray_bracket = line.rstrip() in (")", "]", "}")
            if is_definition or is_at_margin or is_stray_bracket or number == self._settled:
                yield number

    def _carries_on(self, number: int) -> bool:
        """A marker from a git merge is never indented, so the next line says where it belongs."""
        line, below = self._lines[number], "".join(self._lines[number + 1 : number + 2])
        return bool(CARRIES_ON.match(line) or (MERGE_MARKER.match(line) and _indent(below)))

    def _end_of(self, start: int) -> int:
        depth = len(_indent(self._lines[start]))
        is_decorator = self._lines[start].lstrip().startswith("@")
        for number in range(start + 1, len(self._lines)):
            line = self._lines[number]
            if len(_indent(line)) <= depth and not self._carries_on(number):
                if not is_decorator:
                    return number
                is_decorator = line.lstrip().startswith("@")
        return len(self._lines)

    def _take_out(self, start: int, stop: int, error: BaseException | None) -> Break:
        lines, indent = self._lines[start:stop], _indent(self._lines[start])
        number = min(max(getattr(error, "lineno", None) or 0, start + 1), stop)
        explanation = self._explain(error, number, range(start + 1, stop + 1))
        may_be_newer = sys.version_info < (3, 12) and bool(
            NEWER_SYNTAX.search(self._lines[number - 1])
        )
        if may_be_newer:
            explanation += f"\nThis is Python {platform.python_version()}, and yours may be newer."

        headers = (line for line in lines if _indent(line) == indent)
        stub = f"{indent}pass"
        if name := next(filter(None, map(DEFINITION.match, headers)), None):
            stub = f"{indent}def {name[1]}(*args, **kwargs): raise SyntaxError({explanation!r})"
        self._lines[start:stop] = [stub, *[""] * (len(lines) - 1)]
        if not indent:
            self._settled = start
        if self._error_in(stop):  # Not even its name is Python, or it is indented for no reason.
            self._lines[start] = f"{indent}pass" if start > self._settled else ""
        return Break(start + 1, explanation, may_be_newer)

    def _explain(self, error: BaseException | None, number: int, span: range) -> str:
        for each in span:
            if MERGE_MARKER.match(self._lines[each - 1]):
                return f"{self._place_of(each)}, holds a marker from a git merge. Finish the merge."
        if not isinstance(error, SyntaxError):
            cause = error if isinstance(error, ValueError) else "it is nested too deeply"
            return f"{self._place_of(number)}, cannot be read as Python: {cause}."
        return (
            f"{self._place_of(number)}, has a syntax error: {error.msg}\n"
            f"    {self._lines[number - 1].strip()[:120]}"
        )


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _make_prose_raw(lines: list[str]) -> bool:
    """Make top-level strings raw, and say whether there were any.

    Colab exports text cells as plain strings, in which LaTeX with a backslash is a syntax error.
    """
    starts = []
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO("\n".join(lines)).readline):
            if token.string.startswith('"""') and token.start[1] == 0 and "\\" in token.string:
                starts.append(token.start[0])
    for number in starts:
        lines[number - 1] = "r" + lines[number - 1]
    return bool(starts)
