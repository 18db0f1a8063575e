"""Reads and writes the CSV files that staff open in a spreadsheet."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pa4.errors import UserError
from pa4.files import write_whole

SEPARATORS = ",;\t|"
MOST_BYTES = 20 * 2**20
MOST_LINES_ABOVE_HEADER = 10
# A spreadsheet takes these for the start of a formula. Ours get an apostrophe in front.
FORMULA = re.compile(r"'*(\s*[=+\-@＝＋－＠]|[\t\r])")
NEGATIVE = re.compile(r"-\d+([.,]\d+)?%?")
NUMBER = re.compile(r"[-+]?(\d+|\d*[.,]\d\d?|\d+\.\d\d0*)")


class NoHeaderError(UserError):
    """The file is not the kind of table that was asked for."""


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]  # by `heading` of the column's name
    written: dict[str, str]  # by the name as it was written
    is_cut: bool = False  # whether the file ends within it, before its last cell


def heading(name: str) -> str:
    """Make "SIS User ID" and "sis_user_id" the same."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", name).casefold()))


def read_number(name: str, text: str, least: float, most: float) -> float | None:
    """Give None for an empty cell. The message of a ValueError begins with `name`."""
    text = text.replace("−", "-")
    if not text:
        return None
    if not NUMBER.fullmatch(text):
        raise ValueError(f"{name} is {text!r}, not a number with up to two decimals")
    if not least <= (number := float(text.replace(",", "."))) <= most:
        raise ValueError(f"{name} is {text}, which is not from {least:g} to {most:g}")
    return number


def is_same_cell(first: str, second: str) -> bool:
    """A spreadsheet may save 12.50 as 12,5, and change the ends of lines."""
    if NUMBER.fullmatch(first) and NUMBER.fullmatch(second):
        return float(first.replace(",", ".")) == float(second.replace(",", "."))
    return first.split() == second.split()


def quoted(cell: str) -> str:
    return repr(cell[:60]) if cell else "blank"


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows([_cell(value) for value in row] for row in (header, *rows))
    write_whole(path, text.getvalue().encode("utf-8-sig", "replace"))  # Excel needs the mark.


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, str) and FORMULA.match(value) and not NEGATIVE.fullmatch(value):
        return f"'{value}"
    return "" if value is None else str(value)


def read_table(
    path: Path,
    is_header: Callable[[Collection[str]], bool],
    wanted: str,
    used: Collection[str] | None = None,
) -> list[Row]:
    """Give the rows below the header. `wanted` says, for an error, what a header holds.

    If `used` names the columns that are read, any column may repeat, and only these must agree.
    """
    if path.stat().st_size > MOST_BYTES:
        raise UserError(f"{path} is larger than {MOST_BYTES // 2**20} MB.")
    content = path.read_bytes()
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # as Blackboard's is
    try:
        lines = io.StringIO(
            content.decode("utf-16" if is_wide else "utf-8-sig"), newline=""
        ).readlines()
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise UserError(f'{path}, line {line}, is not UTF-8. Save it as "CSV UTF-8".') from None

    filled = [number for number, line in enumerate(lines) if line.strip()]
    for start in filled[:MOST_LINES_ABOVE_HEADER]:
        separator = max(SEPARATORS, key=lines[start].count)
        names = [heading(name) for name in lines[start].split(separator)]
        if is_header(names):
            return _rows(path, lines, start, separator, used)
    raise NoHeaderError(f"{path} has no header row with {wanted}.")


def _rows(
    path: Path, lines: Sequence[str], start: int, separator: str, used: Collection[str] | None
) -> list[Row]:
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    rows, line = [], start + 1
    try:
        header = [name.strip() for name in next(reader)]
        names = [heading(name) for name in header]
        twice = [name for name in names if name and names.count(name) > 1]
        if twice and used is None:
            raise csv.Error(f"the column {twice[0]} is there twice")
        line = start + reader.line_num + 1
        for cells in reader:
            cells = [_text(cell) for cell in cells]
            if any(cells) and [heading(cell) for cell in cells] != names:
                if any(cells[len(names) :]):
                    raise csv.Error(f"it has {len(cells)} cells, and the header has {len(names)}")
                is_open = not lines[start + reader.line_num - 1].endswith(("\n", "\r"))
                is_cut = is_open and len(cells) < len(names)
                cells = (cells + [""] * len(names))[: len(names)]
                by_heading, written = (dict(zip(n, cells, strict=True)) for n in (names, header))
                for name in (name for name in twice if name in (used or ())):
                    by_heading[name] = _agreed(name, names, cells)
                rows.append(Row(line, by_heading, written, is_cut))
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{path}, line {line}: {error}.") from None
    return rows


def _agreed(name: str, names: Sequence[str], cells: Sequence[str]) -> str:
    values = {cell for each, cell in zip(names, cells, strict=True) if each == name and cell}
    if len(values) > 1:
        raise csv.Error(f"the column {name} is there twice, with {' and '.join(sorted(values))}")
    return "".join(values)


def _text(cell: str) -> str:
    return (cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell).strip()
