"""Known mistakes and known right ways, each a small edit of the catalogue's own solution.

An entry therefore holds however the reference is spelled. A catalogue that has no solution of its
own edits the reference instead.
"""

import ast
import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pa4.errors import UserError
from pa4.kit.checks import Task
from pa4.kit.runtime.importing import SHARED, Importer, import_from
from pa4.kit.suite import import_for_task, module_name
from pa4.spec import hints
from pa4.spec.catalogue_file import SUFFIX, read_entries
from pa4.spec.entries import Edit, Mistake, PlacedEdit, RightWay

PAIRED_WAYS = 2
OWN_SOLUTION = "the catalogue's own solution"


class EditError(UserError):
    """An edit that does not match the solution exactly once."""


@dataclass(frozen=True)
class Variant:
    """A whole program: the reference, with one task written in another way."""

    name: str
    mistakes: tuple[str, ...]
    sources: Mapping[str, str]


def apply_edit(text: str, edit: Edit) -> str:
    for old, new in edit.items():
        if text.count(old) != 1:
            raise EditError(f"{old!r} is in the solution {text.count(old)} times, not once")
        line = text[text.rfind("\n", 0, text.index(old)) + 1 :]
        indent = " " * (len(line) - len(line.lstrip(" ")))
        text = text.replace(old, new.replace("\n", "\n" + indent))
    return text


@dataclass(frozen=True)
class Catalogue:
    """The entries of one task."""

    task: Task
    reference: Mapping[str, str]
    mistakes: Sequence[Mistake]
    right_ways: Sequence[RightWay]
    solution: str = ""  # whole classes and functions, which replace the reference's

    @cached_property
    def _frame(self) -> tuple[str, str, str]:
        """The task's file in three pieces: what entries edit, between what they leave alone."""
        text = self.reference[self.task.file]
        if not self.solution:
            return "", text, ""
        what = f"The solution in the catalogue of {self.task.id}"
        try:
            own = _definitions(self.solution)
        except SyntaxError as error:
            raise EditError(f"{what} is not Python: line {error.lineno}, {error.msg}.") from None
        places = {name: lines for name, lines in _definitions(text).items() if name in own}
        missing = [name for name in own if name not in places and not name.startswith("_")]
        if missing or not places:
            names = ", ".join(missing) or "nothing"
            raise EditError(f"{what} defines {names}, which must be a name in {self.task.file}.")
        # It takes the first one's place, so that whatever stands between them can use that one.
        replaced = {number for lines in places.values() for number in lines}
        lines = ["" if n in replaced else line for n, line in enumerate(text.splitlines(True))]
        before, after = "".join(lines[: min(replaced)]), "".join(lines[min(replaced) :])
        return before, self.solution.strip() + "\n", after

    def variant(self, name: str, mistakes: Sequence[str], *edits: Edit) -> Variant:
        before, text, after = self._frame
        for edit in edits:
            try:
                text = apply_edit(text, edit)
            except EditError as error:
                where = edit.place if isinstance(edit, PlacedEdit) else self.task.id
                raise EditError(f"The catalogue's entry {name}, of {where}: {error}.") from None
        program = before + text + after
        return Variant(name, tuple(mistakes), {**self.reference, self.task.file: program})

    def right_programs(self) -> Iterator[Variant]:
        """Yield the catalogue's own solution, if it has one, and then each right way."""
        if self.solution:
            yield self.variant(OWN_SOLUTION, [])
        for way in self.right_ways:
            yield self.variant(way.name, [], way.edit)

    def stale(self, among: Collection[str] | None = None) -> Iterator[str]:
        """Say what is wrong with each entry whose edit no longer matches the solution."""
        edits = [(mistake.id, way) for mistake in self.mistakes for way in mistake.ways]
        edits += [(way.name, way.edit) for way in self.right_ways]
        for name, edit in (*edits, (OWN_SOLUTION, {})):
            try:
                if among is None or name in among:
                    self.variant(name, [], edit)
            except EditError as error:
                yield str(error)

    def combinations(self, count: int, among: Collection[str] | None = None) -> Iterator[Variant]:
        """Yield the programs with `count` mistakes, in each layout, whose edits do not clash."""
        forms = [
            (mistake.id, way)
            for mistake in self.mistakes
            if among is None or mistake.id in among
            for way in (mistake.ways if count == 1 else mistake.ways[:PAIRED_WAYS])
        ]
        layouts = [{}, *(way.edit for way in self.right_ways if way.layout)]
        for chosen, layout in itertools.product(itertools.combinations(forms, count), layouts):
            ids = [mistake_id for mistake_id, _ in chosen]
            if len(set(ids)) < count:
                continue
            for ordered in itertools.permutations(chosen):
                with suppress(EditError):
                    yield self.variant(" + ".join(ids), ids, *(way for _, way in ordered), layout)
                    break


def _definitions(text: str) -> dict[str, range]:
    """Give the lines, counted from 0, of each class and function at the top level."""
    return {
        node.name: range(
            min(each.lineno for each in (node, *node.decorator_list)) - 1, node.end_lineno or 0
        )
        for node in ast.parse(text).body
        if isinstance(node, ast.ClassDef | ast.FunctionDef)
    }


def refuse_stale(catalogues: Iterable[Catalogue], among: Collection[str] | None = None) -> None:
    """List every stale edit at once, so that one pass can mend them all."""
    if problems := [problem for catalogue in catalogues for problem in catalogue.stale(among)]:
        advice = "Mend these in autograder/PART/catalogue/, so that they match the solution again."
        raise EditError("\n".join([*dict.fromkeys(problems), advice]))


def load_catalogue(
    folder: Path,
    task: Task,
    reference: Mapping[str, str],
    importer: Importer = import_from,
    read: Callable[[Path], str] = lambda path: path.read_text(encoding="utf-8-sig"),
) -> Catalogue:
    """A task may have no catalogue."""
    path = folder / "catalogue" / (module_name(task.id) + SUFFIX)
    if path.with_suffix(".py").is_file():
        raise UserError(
            f"{path.with_suffix('.py')} is Python, and a catalogue is text, in {path.name}. "
            "`pa4 upgrade` rewrites it, and keeps your entries."
        )
    if not path.is_file():
        return Catalogue(task, reference, (), ())
    try:
        text = read(path)
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text.") from None
    return Catalogue(task, reference, *read_entries(text, path, common_hints(folder, importer)))


def common_hints(folder: Path, importer: Importer = import_from) -> dict[str, str]:
    """Give the hints that several tasks use, by id. The part's own come before the course's."""
    shared = folder.with_name(SHARED)
    modules = [
        hints,
        importer(shared, "hints") if (shared / "hints.py").is_file() else None,
        import_for_task(folder, "catalogue", "hints", importer),
    ]
    return {
        name.lower().replace("_", "-"): hint
        for module in filter(None, modules)
        for name, hint in vars(module).items()
        if name.isupper()
    }
