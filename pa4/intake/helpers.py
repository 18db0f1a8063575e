"""Finds the files that graded code imports, wherever the student's own run would find them."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from ..kit.runtime.loader import NAMESAKES, USUAL_PACKAGES
from .listing import MB, File, Refused
from .names import plain_path
from .outline import Import, outline

MOST_HELPERS = 100
MOST_HELPER_MB = 4  # in all
MOST_SETTINGS_MB = 0.1
MOST_NAMESAKES = 3
SETTINGS_FILE = re.compile(r"""["'/]([\w.-]{1,80}\.(?:json|ya?ml|toml|ini|cfg|txt|csv|tsv))["']""")


class Helpers:
    def __init__(
        self, files: Sequence[File], read: Callable[[File], str], given: Callable[[str], str]
    ) -> None:
        """`given` gives the starter's text of a file, for an import that the upload leaves out."""
        self._read = read
        self._given = given
        self._by_name: dict[str, list[File]] = {}
        self._settings: dict[str, list[File]] = {}
        for file in files:
            self._settings.setdefault(file.path.name.lower(), []).append(file)
            self._by_name.setdefault(plain_path(file).name, []).append(file)

    def add_to(self, sources: dict[str, str], origins: Mapping[str, File]) -> None:
        """Add each helper under the path at which the loader will look for it."""
        queue: list[tuple[str, File | None]] = [(key, origins.get(key)) for key in sources]
        size = 0
        for importer, origin in queue:
            for key, is_relative in _wanted(importer, outline(sources[importer]).imports):
                file = self._find(PurePosixPath(key), importer, origin, is_relative)
                if file and self._is_namesake_of_given(file, key, importer, origin):
                    file = None
                if key == importer and file is not origin:
                    key = f"{NAMESAKES}/{key}"  # work_final.py may import the real work.py.
                if key in sources:
                    continue
                if file or (text := self._given(key.removeprefix(f"{NAMESAKES}/"))):
                    sources[key] = self._read(file) if file else text
                    queue.append((key, file))
                    size += len(sources[key])
                if len(sources) > MOST_HELPERS or size > MOST_HELPER_MB * MB:
                    raise Refused(f"it imports over {MOST_HELPERS} files, or {MOST_HELPER_MB} MB")

    def add_settings(self, sources: dict[str, str], origins: Mapping[str, File]) -> None:
        """Add the small files that graded code names, such as config.json, beside that code."""
        for key, origin in origins.items():
            for name in set(SETTINGS_FILE.findall(sources[key].lower())):
                for file in self._settings.get(name, [])[:MOST_NAMESAKES]:
                    is_below = file.path.is_relative_to(origin.path.parent)
                    path = file.path.relative_to(origin.path.parent) if is_below else file.path.name
                    with suppress(Refused):
                        for folder in {PurePosixPath(key).parent, PurePosixPath()}:
                            if len(sources) < MOST_HELPERS:
                                sources.setdefault(str(folder / path), file.text(MOST_SETTINGS_MB))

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

    def _find(
        self, wanted: PurePosixPath, importer: str, origin: File | None, is_relative: bool
    ) -> File | None:
        """Find the file that an import means: the nearest one of that name.

        The path need not match, since Canvas flattens folders and students change `sys.path`.
        """
        here = origin.path.parent if origin else PurePosixPath()
        due = [part.lower() for part in wanted.parts]
        top = due[0].removesuffix(".py")
        is_library = not is_relative and (top in sys.stdlib_module_names or top in USUAL_PACKAGES)

        def fit(file: File) -> tuple[int, ...]:
            path = plain_path(file)
            return (
                _shared([part.lower() for part in path.parts[::-1]], due[::-1]),
                _shared(file.path.parent.parts, here.parts) - len(path.parts) + len(due),
                file.path.parent == here,
                file.uploaded,
                file.path.name == wanted.name,
            )

        files = self._by_name.get(due[-1], [])
        if is_library:
            files = [file for file in files if file.path == here / wanted]
        elif due[-1] == "__init__.py":
            files = [file for file in files if fit(file)[0] > 1]
        return max(files, key=fit, default=None)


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
