"""Makes a `.py` file from a notebook: the tasks' definitions and what they use, and no training."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import PurePosixPath

from ..runtime.quoting import FROM_STARTER, from_cell
from ..source.scopes import rename
from ..source.syntax import PastLimit
from .cells import Statement, statements_in_cells
from .needs import TaskNeeds

MOST_CODE_CHARS = 1_000_000
MOST_VALUES = 1_000_000  # of its JSON. Each takes about 100 bytes once it is read.
LAZY_ANNOTATIONS = "from __future__ import annotations"


def numbered_cells(text: str) -> list[str]:
    """Give the source of each code cell, and "" for each other, so that they count as in Jupyter.

    Raises:
        PastLimit: The notebook is too large.
        ValueError: It is not a notebook.
    """
    if sum(map(text.count, ",[{")) > MOST_VALUES:
        raise PastLimit(f"has more than {MOST_VALUES:,} lines and numbers, with its outputs")
    try:
        cells = json.loads(text)["cells"]
        sources = ["".join(c["source"]) if c["cell_type"] == "code" else "" for c in cells]
    except (KeyError, TypeError, RecursionError) as error:
        raise ValueError(f"not a notebook: {error}") from None
    if sum(map(len, sources)) > MOST_CODE_CHARS:
        raise PastLimit(f"has more than {MOST_CODE_CHARS:,} characters of code")
    return sources


def as_file(
    cells: Sequence[str], file: str, starter: str, names: Collection[str], notebook: str = ""
) -> str | None:
    """Give the starter with the notebook's definitions of `names`, or None if it changes none.

    Each is taken as it stood at its task's check cell. Given the `notebook`'s name, comments say
    which cell each statement is from.
    """
    statements = _own_statements(cells, names, PurePosixPath(file).stem)
    given = statements_in_cells((starter,))
    kept = _side_by_side(TaskNeeds(statements, names, starter), names)
    unchanged = {_without_gaps(each.text) for each in given}
    work = [each for each in kept if each.writes & set(names)]
    if all(_without_gaps(each.text) in unchanged for each in work):
        return None
    if not any(each.is_definition for each in kept):
        return None

    imports = {each.text for each in given if each.imported}
    rebound = {name for each in kept if not each.imported for name in each.binds}
    kept = [each for each in kept if each.text not in imports or each.binds & rebound]
    text = _merge(starter, names, kept, notebook)
    if any(each.text == LAZY_ANNOTATIONS for each in statements):
        text = f"{LAZY_ANNOTATIONS}\n{text}"
    return f"{FROM_STARTER}\n{text}" if notebook else text


def remarks(cells: Sequence[str], names: Collection[str], starter: str = "") -> list[str]:
    """Tell the student of each choice that `as_file` makes for them, and of each syntax error.

    The `starter` says which task a name belongs to. Without it, the next check cell does.
    """
    statements = _own_statements(cells, names)
    task_needs = TaskNeeds(statements, names, starter)
    said = []
    for name in sorted(names):
        needed = [task_needs.statements[index] for index in task_needs.needed_by(name)]
        graded = [each.cell for each in needed if name in each.binds]
        every = sorted({each.cell for each in statements if name in each.binds})
        if graded and set(every) - set(graded):
            said.append(
                f"{name} is defined in cells {_listed(every)}. The one in cell {graded[-1]} is "
                "graded. Delete or rename any other."
            )
        for check in task_needs.statements[task_needs.check_of(name) :][:1]:
            for each in (each for each in needed if each.cell > check.cell and each.binds):
                said.append(
                    f"{min(each.binds)} is in cell {each.cell}, below the check that needs it. It "
                    f"counts, but move it above cell {check.cell}, so that the cells run in order."
                )
        for each in needed:
            said += (broken.explanation for broken in each.breaks)
            if len(pieces := sorted({cell for cell, _ in each.places})) > 1:
                said.append(
                    f"{min(each.binds)} is split over cells {_listed(pieces)}. They are graded as "
                    "one, but merge them, since Jupyter runs them apart."
                )
    return list(dict.fromkeys(said))


def passed_over(cells: Sequence[str], names: Collection[str], starter: str) -> Iterator[str]:
    """Tell staff of each answer that stands below the graded one, and may be its correction."""
    task_needs = TaskNeeds(_own_statements(cells, names), names, starter)
    for name in sorted(names):
        needed = [task_needs.statements[index] for index in task_needs.needed_by(name)]
        graded = [each for each in needed if name in each.writes]
        later = (each for each in task_needs.statements if graded and each.cell > graded[-1].cell)
        for each in later:
            is_another = name in each.writes and each.text != graded[-1].text
            if is_another and not each.is_blank:
                cell = graded[-1].cell
                yield f"{name} was graded from cell {cell}, and cell {each.cell} changes it."
                break


def _listed(numbers: Sequence[int]) -> str:
    return f"{', '.join(map(str, numbers[:-1]))} and {numbers[-1]}"


def _own_statements(
    cells: Sequence[str], names: Collection[str], module: str = ""
) -> list[Statement]:
    """Leave out imports of the answers and from the file itself: the starter stands in for it."""
    statements = []
    for each in statements_in_cells(tuple(cells)):
        origin, _, name = each.imported.rpartition(".")
        if each.imported and each.binds & set(names):
            continue
        if not module or origin.rpartition(".")[2] != module:
            statements.append(each)
        elif name not in each.binds:
            (alias,) = statements_in_cells((f"{min(each.binds)} = {name}",))
            statements.append(replace(alias, places=each.places))
    return statements


def _side_by_side(task_needs: TaskNeeds, names: Collection[str]) -> list[Statement]:
    """Join what the tasks need. Where two need different things of one name, one is renamed."""
    tasks = sorted(names, key=lambda name: (task_needs.check_of(name), name))
    needs = {
        task: {i: task_needs.statements[i] for i in task_needs.needed_by(task)} for task in tasks
    }
    # Only names that are read later, or changed in place, can clash. Any other has served its
    # purpose before it is bound again.
    lasting = {
        name
        for needed in needs.values()
        for each in needed.values()
        for name in (each.reads_late | each.changes) - set(names)
    }
    meanings: dict[str, tuple[str, ...]] = {}
    kept: dict[tuple[int, str], Statement] = {}
    for task, needed in needs.items():
        own = _meanings(needed.values())
        shared = lasting & own.keys() & meanings.keys()
        clashes = {name for name in shared if own[name] not in ((), meanings[name])}
        # A shared helper that reads a renamed name is no longer shared.
        while more := {
            name
            for each in needed.values()
            if (each.reads | each.reads_late | each.writes) & clashes
            for name in each.writes - clashes - set(names)
            if name in meanings and own[name]
        }:
            clashes |= more
        meanings = own | meanings
        new = {name: f"{name}_for_{task}" for name in clashes}
        for index, each in needed.items():
            text = rename(each.text, new) if new else each.text
            kept[index, text] = replace(each, text=text)
    return [kept[key] for key in sorted(kept)]


def _meanings(needed: Iterable[Statement]) -> dict[str, tuple[str, ...]]:
    """Give, for each name, the code that makes it what it is: none, if it is given or built in."""
    meanings: dict[str, tuple[str, ...]] = {}
    for each in needed:
        for name in each.writes:
            meaning = meanings.get(name, ())
            if (meaning or name not in each.reads) and each.imported not in meaning:
                meanings[name] = (*meaning, each.imported or each.text)
        for name in each.reads | each.reads_late:
            meanings.setdefault(name, ())
    return meanings


def _merge(starter: str, names: Collection[str], kept: Sequence[Statement], notebook: str) -> str:
    """Put the statements, in their own order, where the starter's tasks end."""
    tasks = [each for each in statements_in_cells((starter,)) if each.binds & set(names)]
    head, last, tail = starter.partition(tasks[-1].text)
    head += last
    for task in tasks:
        first = next((each for each in kept if each.writes & task.binds), None)
        if first and not (first.reads | first.changes) & task.binds:
            head = re.sub(rf"{re.escape(task.text)}\n*", "", head, count=1)
    pieces = [head.rstrip()]
    for is_definition, run in groupby(kept, lambda each: each.is_definition):
        gap = "\n\n\n" if is_definition else "\n"
        pieces.append(gap.join("\n".join(_cited(each, notebook)) for each in run))
    return "\n\n\n".join([*pieces, tail.strip()]).rstrip() + "\n"


def _cited(statement: Statement, notebook: str) -> Iterator[str]:
    if not notebook:
        yield statement.text
        return
    lines = zip(statement.places, statement.text.split("\n"), strict=True)
    for cell, run in groupby(lines, lambda pair: pair[0][0]):
        places, code = zip(*run, strict=True)
        yield from_cell("\n".join(code), notebook, cell, places[0][1])


def _without_gaps(text: str) -> str:
    """The same for a starter's definition and for nbgrader's, whose gaps are worded otherwise."""
    return "".join(re.sub(r"#.*|NotImplementedError\([^)]*\)", "", text).split())
