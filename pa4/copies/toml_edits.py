"""Adds one thing to a TOML file, and leaves its comments and its layout as they are.

Each edit is tried at every likely place, and the parser says which place is right.
"""

import re
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pa4.errors import UserError

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

Settings = dict[tuple[str, ...], Any]


def settings_of(text: str) -> Settings:
    """Give each value under its whole path, such as ("points", PART, TASK)."""
    return _flattened(tomllib.loads(text))


def with_setting(path: Path, text: str, key: tuple[str, ...], value: float) -> str:
    """Add a setting at the end of its table."""
    text, line = text.removesuffix("\n") + "\n", f"{key[-1]} = {value:g}\n"
    ends = reversed([found.end() for found in re.finditer(r"(?m)^[ \t]*[^#\s].*\n", text)])
    attempts = (text[:end] + line + text[end:] for end in ends)
    return _first_that_gives(settings_of(text) | {key: float(f"{value:g}")}, attempts, path, key)


def with_table(path: Path, text: str, key: tuple[str, ...]) -> str:
    """Add an empty table at the end of the file."""
    attempt = f"{text.rstrip()}\n\n[{'.'.join(key)}]\n"
    return _first_that_gives(settings_of(text), [attempt], path, key)


def with_item(path: Path, text: str, key: str, item: str) -> str:
    """Add a word at the end of a list."""
    before = settings_of(text)
    if item in before.get((key,), ()):
        return text
    attempts = [f'{key} = ["{item}"]\n{text}']
    for found in re.finditer(r"""["'\[]""", text):
        added = f'"{item}"' if found[0] == "[" else f', "{item}"'
        attempts.append(text[: found.end()] + added + text[found.end() :])
    wanted = before | {(key,): [*before.get((key,), ()), item]}
    return _first_that_gives(wanted, attempts, path, (key,))


def _first_that_gives(
    wanted: Settings, attempts: Iterable[str], path: Path, key: tuple[str, ...]
) -> str:
    for attempt in attempts:
        with suppress(tomllib.TOMLDecodeError):
            if settings_of(attempt) == wanted:
                return attempt
    raise UserError(f"{path} has no place for {'.'.join(key)}. Give its table a [heading] there.")


def _flattened(table: Mapping[str, Any], *path: str) -> Settings:
    flat: Settings = {}
    for key, value in table.items():
        flat |= _flattened(value, *path, key) if isinstance(value, dict) else {(*path, key): value}
    return flat
