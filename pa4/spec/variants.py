"""A term's variant: the settings that last term's answers depend on.

On disk a course is always in its default variant, so that it runs and upgrades as it is. A part's
variants.py says which phrases spell each setting. As a file is read, the default's phrases are
replaced by the variant's. So the reference, its docstrings, the checks and the handout all agree.
"""

import ast
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from pa4.errors import UserError
from pa4.kit.runtime.importing import import_from
from pa4.spec.layout import COURSE_FILE
from pa4.spec.settings import Course
from pa4.spec.toml_file import read_toml

FILE = "variants.py"


@dataclass(frozen=True)
class Setting:
    """One line of the course file's `[variant]` table."""

    name: str
    task: str
    about: str  # for students, as in "the base of the wavelengths"
    default: Any
    others: Sequence[Any]  # the values that an upload is also tried against
    spell: Callable[[Any], Sequence[str]]  # It raises ValueError for a value that will not do.
    files: Sequence[str]  # patterns, below the course's folder
    find: Callable[[Any], str]  # a regular expression for the student's line that has a value


def number(value: Any, low: float, high: float, whole: bool = False) -> Any:
    """For a setting's `spell`: give back a value that is a number in this range."""
    if type(value) not in ((int,) if whole else (int, float)) or not low <= value <= high:
        kind = "a whole number" if whole else "a number"
        raise ValueError(f"must be {kind} from {low} to {high}, not {value!r}")
    return value


def settings_in(folder: Path) -> Sequence[Setting]:
    return import_from(folder, Path(FILE).stem).SETTINGS if (folder / FILE).is_file() else ()


class Respelling:
    """Reads the files of a course as they are in its variant."""

    def __init__(self, course: Course) -> None:
        self._root = course.root.resolve()
        self.changes: list[tuple[Setting, Mapping[str, str]]] = list(_changes(course))
        self.key = repr([phrases for _, phrases in self.changes]) if self.changes else ""

    def __call__(self, path: Path) -> str:
        return self.apply(path, path.read_text(encoding="utf-8-sig"))

    def apply(self, path: Path, text: str) -> str:
        for setting, phrases in self.changes:
            if any(fnmatchcase(str(path.resolve()), str(self._root / p)) for p in setting.files):
                text = _replace(text, phrases)
        return text

    def check_reaches(self, task: str, path: Path) -> None:
        """Refuse a setting that would change the task's docstring and leave its code as it is."""
        text = path.read_text(encoding="utf-8-sig")
        for setting, phrases in self.changes:
            if setting.task == task and _code_of(_replace(text, phrases)) == _code_of(text):
                raise UserError(
                    f"variant.{setting.name} changes no code in {path}, which has none of these "
                    f"phrases: {', '.join(map(repr, phrases))}. Put its own in the part's {FILE}."
                )


def _changes(course: Course) -> Iterator[tuple[Setting, Mapping[str, str]]]:
    folders = sorted(course.root.glob("autograder/*")) if course.variant else []
    known = {setting.name: setting for folder in folders for setting in settings_in(folder)}
    for name, value in course.variant.items():
        try:
            if name not in known:
                here = ", ".join(sorted(known)) or "none. `pa4 upgrade` brings them"
                raise ValueError(f"is not a setting. Here they are: {here}")
            old, new = map(known[name].spell, (known[name].default, value))
        except ValueError as error:
            read_toml(course.root / COURSE_FILE).table("variant").refuse(name, str(error))
        if phrases := {was: now for was, now in zip(old, new, strict=True) if was != now}:
            yield known[name], phrases


def _replace(text: str, phrases: Mapping[str, str]) -> str:
    """Replace whole phrases in one pass, so that 100 is not found in 1000 or in 0.100.

    A line may break wherever a phrase has a space.
    """
    patterns = map(_pattern_of, sorted(phrases, key=len, reverse=True))
    by_words = {tuple(old.split()): new for old, new in phrases.items()}
    return re.sub("|".join(patterns), lambda found: by_words[tuple(found[0].split())], text)


def _code_of(text: str) -> str:
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    return ast.dump(tree)


def _pattern_of(phrase: str) -> str:
    """Match a phrase with any white space in it, and not inside a longer word or number."""
    start = r"(?<![\w.])" if phrase[0].isalnum() else ""
    end = r"(?!\w)" if phrase[-1].isalnum() else ""
    return start + r"\s+".join(map(re.escape, phrase.split(" "))) + end
