"""Reads a catalogue that is written as text. An entry starts at the margin, and is one of these:

    solution:              The task's classes and functions follow, indented.
    NAME = text            In the edits below, NAME stands for this text.
    wrong ID: hint         Each form of the mistake follows, as `- EDIT`.
    right NAME: EDIT       Or `layout NAME: EDIT`, if its values are not the reference's.

An EDIT is `OLD => NEW`. In NEW, `$` stands for OLD, and a further line is a further line of code.
`AND` joins edits that are made together, and each `OR NEW` gives one more form.
An OLD or a NEW between backticks is taken exactly, with a backslash before n, a backtick or itself.
"""

import itertools
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pa4.errors import UserError
from pa4.spec.entries import Edit, Mistake, PlacedEdit, RightWay

SUFFIX = ".txt"
ENTRY = re.compile(r"(wrong|right|layout) ([^:]+):(.*)")
PHRASE = re.compile(r"([A-Z][A-Z_\d]*) = (.+)")
ARROW = re.compile(r" =>[ \n]")
QUOTED = re.compile(r"(?:^|(?<==> )|(?<=AND )|(?<=OR ))`((?:[^`\\]|\\.)*)`(?=\s|$)")
NO_FORM = "none"  # for a mistake that is only ever known by its symptom


class Entries(NamedTuple):
    mistakes: list[Mistake]
    right_ways: list[RightWay]
    solution: str


class _Line(NamedTuple):
    path: Path
    number: int
    text: str

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.number}"

    def error(self, cause: str) -> UserError:
        return UserError(f"{self.place}: {cause}.")


def read_entries(text: str, path: Path, common_hints: Mapping[str, str]) -> Entries:
    """A mistake that is written with no hint takes the common hint of its id."""
    lines = [_Line(path, n, line.rstrip()) for n, line in enumerate(text.split("\n"), start=1)]
    mistakes: dict[str, Mistake] = {}
    right_ways: list[RightWay] = []
    phrases: dict[str, str] = {}
    solution = ""
    for head, *body in _groups([line for line in lines if not line.text.startswith("#")], r"\S"):
        entry, phrase = ENTRY.fullmatch(head.text), PHRASE.fullmatch(head.text)
        if head.text == "solution:" and not solution:
            # The blank lines make Python's errors give the line's number in this file.
            solution = "\n" * head.number + _code(body)
        elif phrase and not _code(body):
            phrases[phrase[1]] = _spelled_out(phrase[2], phrases)
        elif entry and entry[1] == "wrong":
            if entry[2] in mistakes:
                raise head.error(f"{entry[2]} is listed twice")
            own = [head._replace(text=entry[3]), *body]
            mistakes[entry[2]] = _mistake(entry[2], own, phrases, common_hints)
        elif entry:
            edits = list(_edits([head._replace(text=entry[3]), *body], phrases))
            for number, edit in enumerate(edits, start=1):
                name = f"{entry[2]} ({number})" if len(edits) > 1 else entry[2]
                right_ways.append(RightWay(name, edit, layout=entry[1] == "layout"))
        else:
            raise head.error(
                "expected `wrong ID: hint`, `right NAME: OLD => NEW`, `NAME = text` on one line, "
                "or the one `solution:`. Indent a line that goes on from the one above"
            )
    return Entries(list(mistakes.values()), right_ways, solution)


def _groups(lines: Sequence[_Line], opening: str) -> list[list[_Line]]:
    """Start a group at the first line that is not blank, and at each that matches `opening`."""
    groups: list[list[_Line]] = []
    for line in lines:
        if re.match(opening, line.text) or (line.text and not groups):
            groups.append([])
        if groups:
            groups[-1].append(line)
    return groups


def _code(lines: Sequence[_Line]) -> str:
    return textwrap.dedent("\n".join(line.text for line in lines)).rstrip()


def _mistake(
    id: str, lines: Sequence[_Line], phrases: Mapping[str, str], common_hints: Mapping[str, str]
) -> Mistake:
    bullet = r"\s+- "
    head, *body = lines
    words = list(itertools.takewhile(lambda line: not re.match(bullet, line.text), body))
    hint = " ".join(line.text for line in (head, *words)).strip() or common_hints.get(id)
    if not hint:
        raise head.error(f"{id} needs a hint, after the colon")
    ways: list[Edit] = []
    forms = _groups(body[len(words) :], bullet)
    for first, *more in forms:
        if (text := first.text.partition("- ")[2]) != NO_FORM:
            ways += _edits([first._replace(text=text), *more], phrases)
    if not forms:
        raise head.error(f"{id} needs a form, on an indented line such as `- OLD => NEW`")
    return Mistake(id, hint, *ways)


def _edits(lines: Sequence[_Line], phrases: Mapping[str, str]) -> Iterator[Edit]:
    """Yield one edit for each way to choose among the alternatives."""
    first, *more = lines
    exact: list[str] = []

    def set_aside(quoted: re.Match[str]) -> str:
        exact.append(re.sub(r"\\(.)", lambda found: found[1].replace("n", "\n"), quoted[1]))
        return f"\0{len(exact) - 1}"

    def meaning(text: str, old: str = "$") -> str:
        return exact[int(text[1:])] if text.startswith("\0") else text.replace("$", old)

    choices: dict[str, list[str]] = {}
    whole = QUOTED.sub(set_aside, f"{first.text}\n{_code(more)}".strip())
    for change in re.split(r"\s+AND\s+", whole):
        if len(ARROW.findall(change)) != 1:
            raise first.error(f"expected `OLD => NEW`, and AND between edits, but got `{change}`")
        before, after = ARROW.split(_spelled_out(change, phrases), maxsplit=1)
        if (old := meaning(before)) in choices:
            raise first.error(f"`{old}` is replaced twice")
        choices[old] = [meaning(each, old) for each in re.split(r"\s+OR\s+", after)]
    for chosen in itertools.product(*choices.values()):
        yield PlacedEdit(dict(zip(choices, chosen, strict=True)), first.place)


def _spelled_out(text: str, phrases: Mapping[str, str]) -> str:
    return re.sub(r"\w+", lambda word: phrases.get(word[0], word[0]), text)
