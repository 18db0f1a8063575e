"""Reads part.toml, in which a part says what it is."""

import math
from dataclasses import dataclass, fields
from fnmatch import fnmatchcase
from pathlib import Path

from pa4.errors import UserError
from pa4.spec.layout import PART_FILE
from pa4.spec.toml_file import Table, read_toml

FORMAT = 1


@dataclass(frozen=True)
class Corpus:
    name: str
    source: str  # what `pa4 data` calls it
    folder: str  # below data/
    apart: bool = False  # whether it gets a zip of its own, beside student.zip


@dataclass(frozen=True)
class Declaration:
    order: float = math.inf
    tasks: tuple[str, ...] = ()
    files: tuple[str, ...] = ()  # patterns, below solution_src/
    outputs: tuple[str, ...] = ()  # patterns of the reports and run records in its zip
    report: str = ""
    corpus: Corpus | None = None

    def has(self, file: str) -> bool:
        return any(fnmatchcase(file, pattern) for pattern in self.files)


def read_declaration(folder: Path) -> Declaration:
    path = folder / PART_FILE
    if not path.is_file():
        raise UserError(
            f"{path} is missing. If an earlier pa4 made this course, run `pa4 upgrade` in it."
        )
    return _read(read_toml(path, FORMAT))


def declared_parts(root: Path) -> dict[str, Declaration]:
    """Give every part that the course has a folder for, whether it is graded or left out."""
    paths = sorted(root.glob(f"autograder/*/{PART_FILE}"))
    return {path.parent.name: read_declaration(path.parent) for path in paths}


def _read(top: Table) -> Declaration:
    top.allow_only(["format", *(each.name for each in fields(Declaration))])
    return Declaration(
        order=top.number("order", low=0) if "order" in top.values else Declaration.order,
        tasks=top.list_of_words("tasks"),
        files=top.list_of_words("files"),
        outputs=top.list_of_words("outputs"),
        report=top.words("report", default=""),
        corpus=_read_corpus(top.table("corpus")) if "corpus" in top.values else None,
    )


def _read_corpus(table: Table) -> Corpus:
    table.allow_only(each.name for each in fields(Corpus))
    name, source, folder = map(table.words, ("name", "source", "folder"))
    return Corpus(name, source, folder, table.truth("apart", default=False))
