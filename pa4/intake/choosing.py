"""Decides which of an upload's files are graded, and says so wherever there was a choice."""

import re
from collections.abc import Sequence, Set
from pathlib import PurePosixPath

from pa4.grading.part import Part
from pa4.intake.listing import MB, MOST_FILES, MOST_INNER_ZIP_MB, File, Refused, list_inner_zip
from pa4.kit import notebook

MOST_SOURCE_MB = 1
MOST_NOTEBOOK_MB = 50
MOST_READ_MB = 150  # in all
MOST_ZIP_DEPTH = 3
MOST_INNER_ZIPS = 20
MOST_HELPERS = 100
MOST_HELPER_MB = 4  # in all
# What browsers, Finder and Canvas add to the name of a second copy.
COPY_MARKS = re.compile(r"^copy of |( ?\(\d+\)|-\d+|( -)? copy( \d+)?| \d+)+(?=\.py$)|\.txt$")
IMPORT = re.compile(r"\b(?:from +[\w.]{1,200} +)?import +(?:\([\w\s,]{0,2000}|.*)")
WORD = re.compile(r"\w+")


def plain_name(file: File) -> str:
    return COPY_MARKS.sub("", file.path.name[-100:].lower())


def _is_same_code(one: str, other: str) -> bool:
    return one.split() == other.split()


def _imported_words(text: str) -> set[str]:
    return set(WORD.findall(" ".join(IMPORT.findall(text))))


class Chooser:
    def __init__(self, files: Sequence[File], part: Part) -> None:
        self.files = list(files)
        self.notes: list[str] = []
        self.review: list[str] = []
        self._part = part
        self._texts: dict[File, str] = {}
        self._bytes_read = 0
        self._open_inner_zips()

    def sources(self, script: str | None = None) -> dict[str, str]:
        """An edited file wins over a notebook, and a notebook over an untouched starter."""
        sources: dict[str, str] = {}
        chosen: dict[str, File] = {}
        for name in self._part.files:
            edited, cells = self._edited(name), self._from_notebooks(name)
            if edited:
                file = self._shallowest(name, edited)
                chosen[name], sources[name] = file, edited[file]
            elif cells:
                file = self._shallowest(name, cells)
                chosen[name], sources[name] = file, cells[file]
            elif copies := self._copies(name):
                file = copies[0]
                chosen[name], sources[name] = file, self._text(file)
            else:
                continue
            others = [each for each in (*self._copies(name), *cells) if each is not file]
            if others or str(file.path) != name:
                passed_over = ", ".join(str(each.path) for each in others[:4])
                self.notes.append(
                    f"Graded {file.path} as {name}" + (f", not {passed_over}." if others else ".")
                )
        if not chosen:
            self.review.append(f"Found no {' or '.join(self._part.files)}, and no notebook.")
            self.notes.append(f"{self.review[-1]} Upload the files, or a zip of them.")
        scripts = [file for file in self.files if plain_name(file) == script]
        if script and scripts:
            chosen[script] = min(scripts, key=lambda file: len(file.path.parts))
            sources[script] = self._text(chosen[script])
        self._add_helpers(sources, chosen)
        if any(file.suffix == ".ipynb" for file in chosen.values()):
            sources = {**self._part.starter, **sources}  # A notebook may import what is given.
        return sources

    def _open_inner_zips(self) -> None:
        """Look inside zips only while work is missing, so that a zip of data does no harm."""
        waiting = [file for file in self.files if file.suffix == ".zip"]
        problems = []
        for depth in range(MOST_ZIP_DEPTH + 1):
            if not waiting or all(self._edited(name) for name in self._part.files):
                break
            if depth == MOST_ZIP_DEPTH or len(waiting) > MOST_INNER_ZIPS:
                problems.append(
                    f"zips are over {MOST_ZIP_DEPTH} deep, or over {MOST_INNER_ZIPS} wide"
                )
                break
            found = []
            for archive in sorted(waiting, key=lambda file: file.size):
                try:
                    self._spend(archive, MOST_INNER_ZIP_MB)
                    found += list_inner_zip(archive)
                except Refused as refusal:
                    problems.append(str(refusal))
                if len(self.files) + len(found) > MOST_FILES:
                    raise Refused(f"it has more than {MOST_FILES:,} files")
            self.files += found
            waiting = [file for file in found if file.suffix == ".zip"]
        if problems and not any(
            self._edited(n) or self._from_notebooks(n) for n in self._part.files
        ):
            raise Refused(problems[0])
        self.notes += [f"Not opened: {problem}." for problem in problems]

    def _spend(self, file: File, most_mb: int) -> None:
        if file.size > most_mb * MB:
            raise Refused(f"{file.path} is larger than {most_mb} MB")
        if self._bytes_read + file.size > MOST_READ_MB * MB:
            raise Refused(f"its code, notebooks and inner zips exceed {MOST_READ_MB} MB")
        self._bytes_read += file.size

    def _text(self, file: File) -> str:
        """A file that cannot be read counts as empty, and a person is asked to look."""
        if file not in self._texts:
            most_mb = MOST_NOTEBOOK_MB if file.suffix == ".ipynb" else MOST_SOURCE_MB
            try:
                self._spend(file, most_mb)
                self._texts[file] = file.text(most_mb)
            except Refused as refusal:
                self._texts[file] = ""
                self.notes.append(f"Not read: {refusal}.")
                self.review.append(self.notes[-1])
        return self._texts[file]

    def _copies(self, name: str) -> list[File]:
        """The files that could be `name`, less those that only share its name."""
        base = PurePosixPath(name).name
        own = self._part.written_names[name]
        foreign = self._part.namesakes(name)

        def mentions(file: File, names: Set[str]) -> bool:
            return not names.isdisjoint(WORD.findall(self._text(file)))

        given = f"/checks/{self._part.id}/"  # The checks at home name their files after tasks.
        copies = [f for f in self.files if plain_name(f) == base and given not in f"/{f.path}"]
        with_tasks = [file for file in copies if mentions(file, own)]
        return with_tasks or [file for file in copies if not mentions(file, foreign)]

    def _edited(self, name: str) -> dict[File, str]:
        texts = {file: self._text(file) for file in self._copies(name)}
        starter = self._part.starter[name]
        return {f: text for f, text in texts.items() if text and not _is_same_code(text, starter)}

    def _from_notebooks(self, name: str) -> dict[File, str]:
        found = {}
        for file in (file for file in self.files if file.suffix == ".ipynb"):
            try:
                cells = notebook.numbered_cells(self._text(file))
            except ValueError:
                self.notes.append(f"{file.path} is not a notebook that can be read.")
                continue
            starter, names = self._part.starter[name], self._part.written_names[name]
            if text := notebook.as_file(cells, name, starter, names, file.path.name):
                found[file] = text
        return found

    def _shallowest(self, name: str, texts: dict[File, str]) -> File:
        base = PurePosixPath(name).name
        ranked = sorted(texts, key=lambda file: (len(file.path.parts), file.path.name != base))
        first = ranked[0]
        for other in ranked[1:]:
            is_level = len(other.path.parts) == len(first.path.parts)
            if is_level and not _is_same_code(texts[first], texts[other]):
                self.review.append(f"{first.path} and {other.path} differ. The first was graded.")
        return first

    def _add_helpers(self, sources: dict[str, str], chosen: dict[str, File]) -> None:
        """Add the files that graded ones import, under the paths that they would import."""
        available: dict[str, File] = {}
        python_files = [file for file in self.files if file.suffix == ".py"]
        for name, graded in chosen.items():
            # Beside the file first, then beside each folder above it.
            for height, folder in enumerate(graded.path.parents):
                prefix = PurePosixPath(name).parent if height == 0 else PurePosixPath()
                for file in python_files:
                    if file.path.is_relative_to(folder):
                        available.setdefault(str(prefix / file.path.relative_to(folder)), file)

        words = {"__init__"}.union(*map(_imported_words, sources.values()))
        size = 0
        while found := [
            path
            for path in available
            if path not in sources and words.issuperset(path.removesuffix(".py").split("/"))
        ]:
            for path in found:
                size += available[path].size
                if len(sources) > MOST_HELPERS or size > MOST_HELPER_MB * MB:
                    self.notes.append(f"Not read: {path} and more, since there is too much code.")
                    return
                sources[path] = self._text(available[path])
                words |= _imported_words(sources[path])
