"""Reads a TOML file that a person has typed. Every error names the file and the line."""

import math
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from pa4.errors import UserError

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


@dataclass(frozen=True)
class Table:
    """One table of the file. Its errors name the line."""

    path: Path
    text: str
    values: Mapping[str, Any]
    prefix: str = ""

    def refuse(self, key: str, problem: str) -> NoReturn:
        start = max(self.text.find(f"[{self.prefix[:-1]}"), 0) if self.prefix else 0
        pattern = re.compile(rf"^[ \t]*(\[[\w.]*)?\"?{re.escape(key)}\"?[ \t]*[=\].]", re.MULTILINE)
        found = pattern.search(self.text, start)
        line = ", line " + str(self.text.count("\n", 0, found.start()) + 1) if found else ""
        raise UserError(f"{self.path}{line}: {self.prefix}{key} {problem}.")

    def allow_only(self, keys: Iterable[str]) -> None:
        known = list(keys)
        for key in self.values:
            if key not in known:
                self.refuse(key, f"is not a setting. Here they are: {', '.join(known)}")

    def get(self, key: str, default: Any = None) -> Any:
        if key not in self.values and default is None:
            for other in self.values:
                if other.lower() == key:
                    self.refuse(other, f"must be spelled {key}")
            self.refuse(key, "is missing")
        return self.values.get(key, default)

    def table(self, key: str) -> "Table":
        values = self.get(key, {})
        if not isinstance(values, dict):
            self.refuse(key, f"must be a table, as in [{self.prefix}{key}]")
        return Table(self.path, self.text, values, f"{self.prefix}{key}.")

    def words(self, key: str, default: str | None = None) -> str:
        """Text. A bare date, as in `due = 2027-03-01`, will do too."""
        value = self.get(key, default)
        if isinstance(value, list | dict | bool):
            self.refuse(key, "must be text in quotes")
        return str(value)

    def number(self, key: str, low: float, whole: bool = False, default: Any = None) -> Any:
        value = self.get(key, default)
        if type(value) not in ((int,) if whole else (int, float)) or not low <= value < math.inf:
            kind = "a whole number" if whole else "a number"
            self.refuse(key, f"must be {kind} from {low} up, not {value!r}")
        return value

    def list_of_words(self, key: str) -> tuple[str, ...]:
        values = self.get(key, [])
        if not isinstance(values, list) or not all(isinstance(each, str) for each in values):
            self.refuse(key, 'must be a list of ids in quotes, such as ["one", "another"]')
        return tuple(values)

    def truth(self, key: str, default: bool) -> bool:
        value = self.get(key, default)
        if not isinstance(value, bool):
            self.refuse(key, f"must be true or false, not {value!r}")
        return value


def read_toml(path: Path, latest_format: int | None = None) -> Table:
    """Read a file. If it is to have a `format`, refuse one that is later than `latest_format`."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        top = Table(path, text, tomllib.loads(text))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not TOML in UTF-8: {error}") from None
    if latest_format and top.number("format", low=1, whole=True) > latest_format:
        top.refuse("format", "is from a later version of pa4. Upgrade pa4")
    return top
