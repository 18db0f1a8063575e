"""Finds the files that graded code imports, wherever the student's own run would find them."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from ..kit.runtime.loader import NAMESAKES, USUAL_PACKAGES
from .listing import MB, File, Refused
from .names import may_be_renamed, plain_path
from .outline import Import, outline
from .rivals import Rival, code_of, rival_of

MOST_HELPERS = 100
MOST_HELPER_MB = 4  # in all
MOST_SETTINGS_MB = 0.1
MOST_NAMESAKES = 3
MOST_COPIES = 20  # of one helper, that are compared
SETTINGS_SUFFIX = r"\.(?:json|ya?ml|toml|ini|cfg|txt|csv|tsv)"
SETTINGS_FILE = re.compile(rf"""["'/]([\w.-]{{1,80}}{SETTINGS_SUFFIX})["']""", re.IGNORECASE)


class Helpers:
    def __init__(
        self,
        files: Sequence[File],
        read: Callable[[File], str],
        given: Callable[[str], str],
        preferred: Mapping[str, File],
    ) -> None:
        """`given` gives the starter's text of a file, for an import that the upload leaves out."""
        self.chosen: dict[str, File] = {}
        self.rivals: list[Rival] = []
        self.wanted: list[str] = []  # each file that the code names, whether it is there or not
        self._preferred = preferred
        self._read = read
        self._given = given
        self._by_name: dict[str, list[File]] = {}
        self._settings: dict[str, list[File]] = {}
        for file in sorted(files, key=lambda each: -each.attempt):
            self._settings.setdefault(file.path.name.lower(), []).append(file)
            self._by_name.setdefault(plain_path(file).name, []).append(file)

    def add_to(self, sources: dict[str, str], origins: Mapping[str, File]) -> None:
        """Add each helper under the path at which the loader will look for it."""
        queue: list[tuple[str, File | None]] = [(key, origins.get(key)) for key in sources]
        size = 0
        for importer, origin in queue:
            for key, is_relative in _wanted(importer, outline(sources[importer]).imports):
                copies = self._find(PurePosixPath(key), origin, is_relative)
                if copies and self._is_namesake_of_given(copies[0], key, importer, origin):
                    copies = []
                file = next(iter(copies), None)
                if key == importer and file is not origin:
                    key = f"{NAMESAKES}/{key}"  # work_final.py may import the real work.py.
                if key in sources:
                    continue
                if file:
                    file = self.chosen[key] = self._preferred.get(key, file)
                    self._note_rivals(key, copies)
                if file or (is_relative or not _is_library(key)):
                    self.wanted.append(key)
                if file or (text := self._given(key.removeprefix(f"{NAMESAKES}/"))):
                    sources[key] = self._read(file) if file else text
                    queue.append((key, file))
                    size += len(sources[key])
                if len(sources) > MOST_HELPERS or size > MOST_HELPER_MB * MB:
                    raise Refused(f"it imports over {MOST_HELPERS} files, or {MOST_HELPER_MB} MB")

    def add_settings(self, sources: dict[str, str], origins: Mapping[str, File]) -> None:
        """Add the small files that graded code names, such as config.json, beside that code."""
        for key, origin in origins.items():
            for name in sorted(set(SETTINGS_FILE.findall(sources[key]))):
                self.wanted += (str(PurePosixPath(key).with_name(name)), name)
                for file in self._settings.get(name.lower(), [])[:MOST_NAMESAKES]:
                    is_below = file.path.is_relative_to(origin.path.parent)
                    path = file.path.relative_to(origin.path.parent) if is_below else file.path.name
                    with suppress(Refused):
                        for folder in {PurePosixPath(key).parent, PurePosixPath()}:
                            if len(sources) < MOST_HELPERS:
                                sources.setdefault(str(folder / path), file.text(MOST_SETTINGS_MB))

    def _note_rivals(self, key: str, copies: Sequence[File]) -> None:
        chosen = self.chosen[key]
        for file in [*copies, *self._sent_later(copies[0])][:MOST_COPIES]:
            with suppress(Refused):
                if (code := code_of(self._read(file))) != code_of(self._read(chosen)):
                    self.rivals.append(
                        rival_of(key, chosen, file, code, is_as_whole=file in copies)
                    )

    def _sent_later(self, helper: File) -> Iterator[File]:
        """Yield the files of later attempts that may be it, under another name or folder."""
        for name, files in self._by_name.items():
            later = [file for file in files if file.attempt > helper.attempt]
            if later and may_be_renamed(name, plain_path(helper).name):
                yield from later

    def _is_namesake_of_given(
        self, file: File, key: str, importer: str, origin: File | None
    ) -> bool:
        """Whether `file` only shares its name with a given package's, as two settings.py may.

        It may also be that file, flattened, if what imports it is an upload of the same package.
        """
        package = PurePosixPath(key).parent
        if package.name in ("", file.path.parent.name.lower()):
            return False
        is_flattened = origin is not None and PurePosixPath(importer).parent == package
        return not is_flattened and bool(self._given(key))

    def _find(self, wanted: PurePosixPath, origin: File | None, is_relative: bool) -> list[File]:
        """Give the files that an import may mean, from the last attempt, the nearest first.

        The path need not match, since Canvas flattens folders and students change `sys.path`.
        """
        here = origin.path.parent if origin else PurePosixPath()
        names = [part.lower() for part in wanted.parts]

        def fit(file: File) -> tuple[int, ...]:
            path = plain_path(file)
            return (
                _shared([part.lower() for part in path.parts[::-1]], names[::-1]),
                file.attempt,
                _shared(file.path.parent.parts, here.parts) - len(path.parts) + len(names),
                file.path.parent == here,
                file.uploaded,
                file.path.name == wanted.name,
            )

        files = self._by_name.get(names[-1], [])
        if _is_library(str(wanted)) and not is_relative:
            files = [file for file in files if file.path == here / wanted]
        elif names[-1] == "__init__.py":
            files = [file for file in files if fit(file)[0] > 1]
        files = sorted(files, key=fit, reverse=True)
        return [file for file in files if fit(file)[:2] == fit(files[0])[:2]]


def _is_library(key: str) -> bool:
    top = PurePosixPath(key.lower()).parts[0].removesuffix(".py")
    return top in sys.stdlib_module_names or top in USUAL_PACKAGES


def _wanted(importer: str, imports: Sequence[Import]) -> Iterator[tuple[str, bool]]:
    """Yield the path of each file that an import may mean, and whether the import is relative."""
    for module, level, names in imports:
        folders = PurePosixPath(importer).parts[:-level] if level else ()
        paths = [module[:depth] for depth in range(1, len(module) + 1)]
        for path in (*paths, *((*module, name) for name in names if name != "*")):
            stem = "/".join((*folders, *path))
            yield f"{stem}/__init__.py", bool(level)
            if len(path) >= len(module):
                yield f"{stem}.py", bool(level)


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    """Count the items with which two sequences both begin."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((count for count, (a, b) in pairs if a != b), min(len(one), len(other)))
