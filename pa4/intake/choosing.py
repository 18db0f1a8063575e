"""Decides which of an upload's files are graded, and says so wherever there was a choice.

A file is known by what it defines. Its name, its depth and its age only settle ties. The grader
and the students' pack.py both use these rules, so this package's modules import only the kit.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from io import BytesIO
from pathlib import PurePosixPath
from typing import Protocol

from ..kit.student import notebook
from .archives import is_archive, list_archive
from .helpers import Helpers
from .listing import MB, MOST_FILES, File, Refused
from .names import copy_number, plain_name
from .outline import DEFINITION, outline

MOST_SOURCE_MB = 1
MOST_NOTEBOOK_MB = 50
MOST_READ_MB = 150  # in all
MOST_ZIP_DEPTH = 3
MOST_INNER_ZIPS = 20
WRITES_FILE = re.compile(r"\s*%%(?:write)?file +(\w[\w/]*\.\w+)\s*?\n")
GIVEN_FOLDER = re.compile(r"(^|/)checks/[\w-]+/")  # The checks at home name files after tasks.


class PartDescription(Protocol):
    """What choosing needs to know of a part. Staff pass a `Part`, and students a `RecordedPart`."""

    @property
    def id(self) -> str: ...

    @property
    def files(self) -> Sequence[str]: ...

    @property
    def starter(self) -> Mapping[str, str]: ...

    @property
    def written_names(self) -> Mapping[str, set[str]]: ...

    def namesakes(self, file: str) -> set[str]: ...

    def starter_of(self, file: str) -> str: ...

    def all_parts(self) -> Iterable["PartDescription"]: ...


class Chooser:
    """Chooses among the files of one upload. Its lists are filled in by `sources`."""

    def __init__(self, files: Sequence[File], part: PartDescription) -> None:
        self.files = list(files)
        self.chosen: dict[str, File] = {}  # where each graded file was found
        self.notes: list[str] = []  # for the student
        self.review: list[str] = []  # flags: why a person should look
        self.doubts: list[str] = []  # flags that are raised only if a point is lost
        self._part = part
        self._texts: dict[File, str] = {}
        self._unread: dict[File, str] = {}  # with the reason
        self._cells: dict[File, list[str]] = {}
        self._bytes_read = 0
        self._open_archives()

    def sources(self, script: str | None = None) -> dict[str, str]:
        """Give the text to grade for each file, with the helpers that it imports.

        An edited file wins over a notebook, and a notebook over an untouched starter.
        """
        sources: dict[str, str] = {}
        chosen = self.chosen = {}
        for name in self._part.files:
            if texts := self._edited(name) or self._from_notebooks(name):
                chosen[name] = self._best(name, texts)
                sources[name] = texts[chosen[name]]
                self._borrow(name, sources, chosen, texts)
            elif reason := self._why_unread(name):
                raise Refused(reason)
            elif untouched := self._copies(name) or self._merely_named(name):
                chosen[name], sources[name] = untouched[0], self._text(untouched[0])
        for name in self._part.files:
            if name in chosen:
                self._tell(name, chosen[name])
        self._explain_what_is_missing(sources)

        scripts = [file for file in self.files if plain_name(file) == script]
        if script and scripts:
            chosen[script] = min(scripts, key=lambda file: len(file.path.parts))
            sources[script] = self._text(chosen[script])
        own = [file for file in self.files if not GIVEN_FOLDER.search(str(file.path))]
        helpers = Helpers(
            [*own, *self._written_by_cells()], self._helper_text, self._part.starter_of
        )
        helpers.add_to(sources, chosen)
        helpers.add_settings(sources, chosen)
        if any(file.suffix == ".ipynb" for file in chosen.values()):
            sources = {**self._part.starter, **sources}  # A notebook may import what is given.
        return sources

    # Reading.

    def _open_archives(self) -> None:
        """Add the files of inner archives to the upload's own.

        An archive is opened only if some work is missing or is older than it. A huge or broken zip
        of data beside the code then does no harm.
        """
        waiting = list(filter(is_archive, self.files))
        for depth in range(MOST_ZIP_DEPTH + 2):
            found = [self._edited(name) for name in self._part.files] if waiting else []
            if all(found):
                newest = max((file.uploaded for each in found for file in each), default=0)
                waiting = [archive for archive in waiting if archive.uploaded > newest]
            if waiting and (depth > MOST_ZIP_DEPTH - 1 or len(waiting) > MOST_INNER_ZIPS):
                limits = f"over {MOST_ZIP_DEPTH} deep, or over {MOST_INNER_ZIPS} wide"
                self._unread[waiting[0]] = f"archives are {limits}"
                return
            inner = []
            for archive in sorted(waiting, key=lambda file: file.size):
                try:
                    self._spend(archive, MOST_READ_MB)
                    inner += list_archive(archive)
                except Refused as refusal:
                    self._unread[archive] = str(refusal)
                if len(self.files) + len(inner) > MOST_FILES:
                    raise Refused(f"it has more than {MOST_FILES:,} files")
            self.files += inner
            waiting = list(filter(is_archive, inner))

    def _spend(self, file: File, most_mb: int) -> None:
        """Count a file against the limits that keep an upload from filling the memory."""
        if file.size > most_mb * MB:
            raise Refused(f"{file.path} is larger than {most_mb} MB")
        if self._bytes_read + file.size > MOST_READ_MB * MB:
            raise Refused(f"its code, notebooks and inner zips exceed {MOST_READ_MB} MB")
        self._bytes_read += file.size

    def _text(self, file: File) -> str:
        """Read a file. One that cannot be read counts as empty, and the reason is kept."""
        if file not in self._texts:
            most_mb = MOST_NOTEBOOK_MB if self._is_notebook(file) else MOST_SOURCE_MB
            try:
                self._spend(file, most_mb)
                self._texts[file] = file.text(most_mb)
            except Refused as refusal:
                self._texts[file], self._unread[file] = "", str(refusal)
        return self._texts[file]

    def _helper_text(self, file: File) -> str:
        text = self._text(file)
        if file in self._unread:
            raise Refused(self._unread[file])
        return text

    def _cells_of(self, file: File) -> list[str]:
        if file not in self._cells:
            try:
                self._cells[file] = notebook.numbered_cells(self._text(file))
            except ValueError:
                self._cells[file] = []
                self._unread.setdefault(file, f"{file.path} is not a whole notebook")
        return self._cells[file]

    def _written_by_cells(self) -> Iterator[File]:
        """A cell that begins `%%writefile helpers.py` makes that file beside its notebook."""
        for book, cells in self._cells.items():
            for found in filter(None, map(WRITES_FILE.match, reversed(cells))):
                content = found.string[found.end() :].encode(errors="replace")
                yield File(book.path.parent / found[1], len(content), partial(BytesIO, content))

    def _is_python(self, file: File) -> bool:
        return plain_name(file).endswith(".py") and not GIVEN_FOLDER.search(str(file.path))

    def _is_notebook(self, file: File) -> bool:
        return plain_name(file).removesuffix(".json").endswith(".ipynb")

    # Choosing.

    def _copies(self, name: str) -> list[File]:
        """The files that define some of what `name` should, or that have its name and import it."""
        names = self._part.written_names[name]
        mention = re.compile(rf"\b({'|'.join(names)})\b|import \*")
        copies = []
        for file in self.files:
            is_bare = file.suffix in ("", ".txt") and file.size < MB // 10
            if self._is_python(file) or (is_bare and not self._is_notebook(file)):
                text, is_named = self._text(file), plain_name(file) == PurePosixPath(name).name
                defines = not names.isdisjoint(DEFINITION.findall(text))
                if defines or (is_named and mention.search(text)):
                    copies.append(file)
        return copies

    def _merely_named(self, name: str) -> list[File]:
        """The files that have this name and nothing of its tasks, nor of another part's."""
        foreign = self._part.namesakes(name)
        named = (
            f
            for f in self.files
            if self._is_python(f) and plain_name(f) == PurePosixPath(name).name
        )
        return [file for file in named if foreign.isdisjoint(DEFINITION.findall(self._text(file)))]

    def _done(self, name: str, text: str) -> set[str]:
        """The tasks' classes and functions in which some TODO is gone."""
        gaps, given = outline(text).gaps, outline(self._part.starter[name]).gaps
        return {each for each in self._part.written_names[name] if gaps.get(each, 99) < given[each]}

    def _edited(self, name: str) -> dict[File, str]:
        texts = {file: self._text(file) for file in self._copies(name)}
        return {
            f: text
            for f, text in texts.items()
            if self._done(name, text) or self._imports(name, text)
        }

    def _imports(self, name: str, text: str) -> set[str]:
        """The tasks' classes and functions that a file takes from another one, or renames."""
        names, found = self._part.written_names[name], outline(text)
        taken = {each for line in found.imports for each in line.names}
        if "*" in taken and names.isdisjoint(found.gaps):
            return names
        return (names - found.gaps.keys()) & (
            taken | set(re.findall(r"(?:^|as )(\w+)", text, re.M))
        )

    def _from_notebooks(self, name: str) -> dict[File, str]:
        starter, names = self._part.starter[name], self._part.written_names[name]
        texts = {
            file: notebook.as_file(self._cells_of(file), name, starter, names, file.path.name)
            for file in filter(self._is_notebook, self.files)
        }
        return {file: text for file, text in texts.items() if text}

    def _best(self, name: str, texts: Mapping[File, str]) -> File:
        """Choose among several files that hold the same tasks.

        Of files with one name, only the latest upload competes. The one with most tasks done then
        wins, then the one with the due name, then the one in the fewest folders.
        """
        latest: dict[str, int] = {}
        for file in texts:
            latest[plain_name(file)] = max(file.uploaded, latest.get(plain_name(file), 0))
        base = PurePosixPath(name).name

        def rank(file: File) -> tuple[int, ...]:
            done = self._done(name, texts[file]) | self._imports(name, texts[file])
            return -len(done), plain_name(file) != base, len(file.path.parts)

        current = (file for file in texts if file.uploaded == latest[plain_name(file)])
        first, *others = sorted(
            current, key=lambda f: (rank(f), -copy_number(f), f.path.name != base)
        )
        for other in others:
            if _code_of(texts[other]) != _code_of(texts[first]):
                reasons = self.review if rank(other) == rank(first) else self.doubts
                reasons.append(f"{first.path} and {other.path} differ. The first was graded.")
        return first

    def _borrow(
        self, name: str, sources: dict[str, str], chosen: dict[str, File], texts: Mapping[File, str]
    ) -> None:
        """Where the tasks of one file are spread over several, import each from where it is."""
        text = sources[name]
        missing = (
            self._part.written_names[name] - self._done(name, text) - self._imports(name, text)
        )
        for file, other in texts.items():
            is_another = plain_name(file) != plain_name(chosen[name]) and file.suffix == ".py"
            if is_another and (found := sorted(missing & self._done(name, other))):
                module = re.sub(r"\W|^(?=\d)", "_", plain_name(file).removesuffix(".py"))
                if (key := f"{module}.py") not in (*sources, *self._part.files):
                    sources[key], chosen[key] = other, file
                    sources[name] += f"\nfrom {module} import {', '.join(found)}\n"
                    self.notes.append(f"Took {', '.join(found)} from {file.path}.")
                    missing -= set(found)

    # Telling.

    def _tell(self, name: str, graded: File) -> None:
        others = [f for f in (*self._copies(name), *self._from_notebooks(name)) if f is not graded]
        if others or str(graded.path) != name:
            passed_over = ", ".join(str(each.path) for each in others[:4])
            ending = f", not {passed_over}." if others else "."
            self.notes.append(f"Graded {graded.path} as {name}{ending}")
        if self._is_notebook(graded):
            names, starter = self._part.written_names[name], self._part.starter[name]
            self.notes += notebook.remarks(self._cells_of(graded), names, starter)
            return
        for book, text in self._from_notebooks(name).items():
            if _code_of(text) != _code_of(self._text(graded)):
                self.doubts.append(f"{graded.path} was graded, and {book.path} has answers too.")
                return

    def _why_unread(self, name: str) -> str:
        """Say why a file that may hold the missing work was not read, or give an empty text.

        Such an upload is refused, since a score of 0 would blame the student for what nobody saw.
        """
        # Beside its untouched starter and other work, it is likelier that a task is not started.
        is_left_undone = self._copies(name) and any(map(self._edited, self._part.files))
        for file, reason in self._unread.items():
            may_hold_it = self._may_hold_work(file) and not is_left_undone
            if may_hold_it or plain_name(file) == PurePosixPath(name).name:
                return reason
        return ""

    def _may_hold_work(self, file: File) -> bool:
        return self._is_python(file) or self._is_notebook(file) or is_archive(file)

    def _explain_what_is_missing(self, sources: dict[str, str]) -> None:
        for file, reason in self._unread.items():
            if self._may_hold_work(file):
                self.notes.append(f"Not read: {reason}.")
                self.doubts.append(self.notes[-1])
        missing = [name for name in self._part.files if name not in sources]
        if not any(self._edited(n) or self._from_notebooks(n) for n in self._part.files):
            if other := self._other_part():
                raise Refused(
                    f"it is work for part {other}, and this grade is of {self._part.id}", other
                )
        cells = "\n".join(cell for each in self._cells.values() for cell in each)
        for name in missing:
            if not self._part.written_names[name].isdisjoint(DEFINITION.findall(cells)):
                sources[name] = self._part.starter[name]  # The notebook's tasks are not started.
        missing = [name for name in missing if name not in sources]
        if missing:
            self.review.append(f"Found no {' or '.join(missing)}, under any name or in a notebook.")
            self.notes.append(f"{self.review[-1]} Upload the files, or a zip of them.")

    def _other_part(self) -> str:
        """Name the part whose tasks these files do, if they do none of this one's."""
        texts = [*self._texts.values(), *("\n".join(each) for each in self._cells.values())]
        defined = {name for text in texts for name in DEFINITION.findall(text)}
        if any(self._part.written_names[name] & defined for name in self._part.files):
            return ""
        for other in self._part.all_parts():
            if any(other.written_names[name] & defined for name in other.files):
                return other.id
        return ""


def _code_of(text: str) -> list[str]:
    return re.sub(r"#.*", "", text).split()
