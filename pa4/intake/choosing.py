"""Decides which of an upload's files are graded, and says so wherever there was a choice.

A file is known by what it defines. Its name, its depth and its age only settle ties. The grader
and the students' pack.py both use these rules, so this package's modules import only the kit.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import dropwhile
from pathlib import PurePosixPath
from typing import Protocol

from ..kit.source.syntax import MOST_TOKENS, count_tokens, mend
from ..kit.student import notebook
from ..kit.student.cells import statements_in_cells
from ..kit.student.saved import is_as_saved
from .archives import is_archive, list_archive
from .helpers import SETTINGS_SUFFIX, Helpers
from .listing import MB, MOST_FILES, File, Refused
from .names import copy_number, is_set_aside, plain_name
from .outline import defined_in, outline
from .reading import Reader
from .rivals import Rival, code_of, rival_of

MOST_OTHER_FILE_MB = 0.1
MOST_SPARE = 10
MOST_ZIP_DEPTH = 3
MOST_INNER_ZIPS = 20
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

    @property
    def all_parts(self) -> Sequence["PartDescription"]: ...


class Chooser:
    """Chooses among the files of one upload. Its lists are filled in by `sources`."""

    def __init__(
        self, files: Sequence[File], part: PartDescription, reader: Reader | None = None
    ) -> None:
        """Given the `reader` of another chooser, take the files as that one has listed them."""
        self.files = list(files)
        self.chosen: dict[str, File] = {}  # where each graded file was found
        self.rivals: list[Rival] = []  # the other copies of those, where they differ
        self.wants: list[str] = []  # the helpers and settings that the code names
        self.lacks: list[str] = []  # each definition that has no work, as "FILE:NAME"
        self.notes: list[str] = []  # for the student
        self.review: list[str] = []  # flags: why a person should look
        self.doubts: list[str] = []  # why a lost point may not be the student's fault
        self._part = part
        self._reader = reader or Reader()
        if reader is None:
            self._open_archives()

    def again(self) -> "Chooser":
        """Give a chooser that can make another choice among these files."""
        return Chooser(self.files, self._part, self._reader)

    def sources(
        self, script: str | None = None, preferred: Mapping[str, File] | None = None
    ) -> dict[str, str]:
        """Give the text to grade for each file, with the helpers that it imports.

        `preferred` has any rivals that are to take the place of the likeliest copies.
        """
        sources: dict[str, str] = {}
        chosen, preferred = self.chosen, preferred or {}
        for name in self._part.files:
            if texts := self._work(name):
                chosen[name] = preferred.get(name) or self._ranked(name, texts)[0]
                sources[name] = {**self._candidates(name), **texts}[chosen[name]]
                self._borrow(name, sources, chosen, {**texts, **self._from_notebooks(name)})
                self._note_lacking(name, sources[name])
                continue
            if reason := self._why_unread(name):
                raise Refused(reason)
            self._note_lacking(name, "")
            if untouched := self._copies(name) or self._merely_named(name):
                chosen[name], sources[name] = untouched[0], self._reader.code(untouched[0])
        for name in self._part.files:
            if name in chosen:
                self._tell(name, chosen[name], sources[name])
        self._explain_what_is_missing(sources)

        scripts = [file for file in self.files if plain_name(file) == script]
        if script and scripts:
            chosen[script] = min(scripts, key=lambda file: len(file.path.parts))
            sources[script] = self._reader.code(chosen[script])
        own = [file for file in self.files if not GIVEN_FOLDER.search(str(file.path))]
        files = [*own, *self._reader.written_by_cells()]
        helpers = Helpers(files, self._reader.code, self._part.starter_of, preferred)
        helpers.add_to(sources, chosen)
        chosen |= helpers.chosen
        helpers.add_settings(sources, chosen)
        for name in filter(self._work, self._part.files):
            self._note_rivals(name)
        self.rivals += helpers.rivals
        self.wants = [key for key in dict.fromkeys(helpers.wanted) if key not in self._part.files]
        if (
            sum(count_tokens(sources[key]) for key in sources if key.endswith(".py"))
            > 2 * MOST_TOKENS
        ):
            raise Refused(f"its files have more than {2 * MOST_TOKENS:,} words, numbers and signs")
        if any(map(self._is_notebook, chosen.values())):
            sources = {**self._part.starter, **sources}  # A notebook may import what is given.
        return sources

    def choice(self, names: Collection[str]) -> list[str]:
        """Say which copies were chosen for these files. A notebook may supply only some."""
        files = {name: self.chosen[name] for name in self.chosen if name in names}
        if len(set(files.values())) == 1:
            return [str(file.path) for file in set(files.values())]
        return [
            f"{file.path}:{name}" if self._is_notebook(file) else str(file.path)
            for name, file in files.items()
        ]

    def spare(self) -> dict[str, str]:
        """Give the small files that this code has no use for. An earlier upload's may have."""
        texts: dict[str, str] = {}
        unused = (file for file in self.files if file not in self.chosen.values())
        for file in sorted(unused, key=lambda each: (-each.uploaded, len(each.path.parts))):
            is_code = self._is_python(file) or re.fullmatch(SETTINGS_SUFFIX, file.suffix)
            if is_code and file.size < MOST_OTHER_FILE_MB * MB and len(texts) < MOST_SPARE:
                text = self._reader.text(file)
                if text and text != self._part.starter_of(str(file.path)):
                    texts.setdefault(plain_name(file), text)
        return texts

    def _note_lacking(self, name: str, text: str) -> None:
        imported = {each for line in outline(text).imports for each in line.names}
        there = self._done(name, text) | self._imports(name, text) | imported
        self.lacks += (f"{name}:{each}" for each in sorted(self._part.written_names[name] - there))

    def _open_archives(self) -> None:
        """Add the files of inner archives to the upload's own.

        The loose work is read first, so that a huge or broken zip of data beside it does no harm.
        """
        waiting = list(filter(is_archive, self.files))
        for depth in range(MOST_ZIP_DEPTH + 1):
            for name in self._part.files if waiting else ():
                self._candidates(name)
            if waiting and (depth > MOST_ZIP_DEPTH - 1 or len(waiting) > MOST_INNER_ZIPS):
                limits = f"over {MOST_ZIP_DEPTH} deep, or over {MOST_INNER_ZIPS} wide"
                self._reader.unread[waiting[0]] = f"archives are {limits}"
                return
            inner: list[File] = []
            for archive in sorted(waiting, key=lambda file: file.size):
                try:
                    self._reader.spend(archive.size)
                    listed = list_archive(archive)
                    if len(self.files) + len(inner) + len(listed) > MOST_FILES:
                        raise Refused(f"with {archive.path}, it has more than {MOST_FILES:,} files")
                    inner += listed
                except Refused as refusal:
                    self._reader.unread[archive] = str(refusal)
            self.files += inner
            waiting = list(filter(is_archive, inner))

    def _is_python(self, file: File) -> bool:
        is_named_so = plain_name(file).endswith(".py") and not GIVEN_FOLDER.search(str(file.path))
        return is_named_so and not self._is_notebook(file)

    def _is_notebook(self, file: File) -> bool:
        """A file with any other name is looked into only where no work is found without it."""
        if plain_name(file).endswith(".py"):
            return self._reader.begins_as_a_notebook(file)
        return plain_name(file).endswith(".ipynb") or file in self._reader.notebooks

    # Choosing.

    def _candidates(self, name: str) -> dict[File, str]:
        """Give the code and notebooks with work on `name`, from the last attempt that has any."""
        texts = {**self._edited(name), **self._from_notebooks(name)}
        last = max((file.attempt for file in texts), default=0)
        return {file: text for file, text in texts.items() if file.attempt == last}

    def _work(self, name: str) -> dict[File, str]:
        """Give the likeliest kind of file to be graded as `name`, each with its text.

        A file that the student edited wins over a notebook, and a notebook over a file that was
        only saved from one. Files of other kinds are looked at last.
        """
        texts = self._candidates(name)
        books = {file: text for file, text in texts.items() if self._is_notebook(file)}
        edited = {file: text for file, text in texts.items() if file not in books}
        if edited and not is_as_saved(edited[self._ranked(name, edited)[0]]):
            return edited
        return books or edited or self._in_other_files(name)

    def _in_other_files(self, name: str) -> dict[File, str]:
        """Find the work in notebooks and in small files of Python, whatever their names."""
        texts = {}
        for file in self.files:
            is_known = self._is_python(file) or self._is_notebook(file) or is_archive(file)
            if is_known or GIVEN_FOLDER.search(str(file.path)):
                continue
            if self._reader.begins_as_a_notebook(file):
                self._reader.cells(file)  # From here on, it counts as one.
                continue
            if file.size > MOST_OTHER_FILE_MB * MB:
                continue
            with suppress(Refused):
                text = self._reader.text(file)
                if self._part.written_names[name] & defined_in(text):
                    if self._done(name, self._reader.code(file)) and not mend(text).breaks:
                        texts[file] = text
        return self._from_notebooks(name) or texts

    def _copies(self, name: str) -> list[File]:
        """The files that define some of what `name` should, or that have its name and import it."""
        names = self._part.written_names[name]
        mention = re.compile(rf"\b({'|'.join(names)})\b|import \*")
        copies = []
        for file in self.files:
            is_bare = file.suffix in ("", ".txt") and file.size < MOST_OTHER_FILE_MB * MB
            if self._is_python(file) or (is_bare and not self._is_notebook(file)):
                text, is_named = (
                    self._reader.text(file),
                    plain_name(file) == PurePosixPath(name).name,
                )
                # A given file beside it may have a function of the same name, for another job.
                neighbour = str(PurePosixPath(name).with_name(plain_name(file) or "_"))
                given = "" if is_named else self._part.starter_of(neighbour)
                own = defined_in(text) - defined_in(given)
                defines = not names.isdisjoint(own)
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
        return [file for file in named if foreign.isdisjoint(defined_in(self._reader.text(file)))]

    def _done(self, name: str, text: str) -> set[str]:
        """The tasks' classes and functions in which some TODO is gone."""
        gaps, given = outline(text).gaps, outline(self._part.starter[name]).gaps
        return {each for each in self._part.written_names[name] if gaps.get(each, 99) < given[each]}

    def _edited(self, name: str) -> dict[File, str]:
        texts = {file: self._reader.code(file) for file in self._copies(name)}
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
        texts = {
            file: self._in_notebook(file, name) for file in filter(self._is_notebook, self.files)
        }
        return {file: text for file, text in texts.items() if text}

    def _in_notebook(self, file: File, name: str) -> str:
        return self._reader.as_file(
            file, name, self._part.starter[name], self._part.written_names[name]
        )

    def _note_rivals(self, name: str) -> None:
        """Note each other copy that might earn other points."""
        texts, chosen = {**self._candidates(name), **self._work(name)}, self.chosen[name]
        done = self._done(name, texts[chosen])
        for file in sorted(texts, key=lambda each: self._rank(name, each, texts[each])):
            code, own = code_of(texts[file]), self._done(name, texts[file])
            is_only_borrowed = file in self.chosen.values() and done.isdisjoint(own)
            if code != code_of(texts[chosen]) and not is_only_borrowed:
                is_as_whole = own >= done and not is_as_saved(texts[file])
                is_notebook = self._is_notebook(file)
                self.rivals.append(rival_of(name, chosen, file, code, is_as_whole, is_notebook))

    def _ranked(self, name: str, texts: Mapping[File, str]) -> list[File]:
        """Of files with one name, only the latest upload competes."""
        latest: dict[str, int] = {}
        for file in texts:
            latest[plain_name(file)] = max(file.uploaded, latest.get(plain_name(file), 0))
        current = (file for file in texts if file.uploaded == latest[plain_name(file)])

        def order(file: File) -> tuple[object, ...]:
            is_a_copy = file.path.name.lower() != plain_name(file)
            is_renamed = file.path.name != PurePosixPath(name).name
            return self._rank(name, file, texts[file]), -copy_number(file), is_renamed, is_a_copy

        return sorted(current, key=order)

    def _rank(self, name: str, file: File, text: str) -> tuple[int, ...]:
        """The most tasks done come first, and then what is not called old.

        After those come the expected name and folder, the least depth, and the notebook that has
        more of the whole part.
        """
        done = self._done(name, text) | self._imports(name, text)
        is_renamed = plain_name(file) != PurePosixPath(name).name
        folder = PurePosixPath(name).parent.name
        is_moved = folder not in ("", file.path.parent.name)
        files = self._part.files if self._is_notebook(file) else ()
        in_all = sum(len(self._done(each, self._in_notebook(file, each))) for each in files)
        return -len(done), is_set_aside(file), is_renamed, is_moved, len(file.path.parts), -in_all

    def _borrow(
        self, name: str, sources: dict[str, str], chosen: dict[str, File], texts: Mapping[File, str]
    ) -> None:
        """Where the tasks of one file are spread over several, import each from where it is."""
        names, text = self._part.written_names[name], sources[name]
        missing = names - self._done(name, text) - self._imports(name, text)
        left_blank: dict[str, set[str]] = {}  # by the module that is made from a notebook
        for file, other in texts.items():
            module = re.sub(r"\W|^(?=\d)", "_", plain_name(file).removesuffix(".py"))
            if self._is_notebook(file):
                module += f"_{PurePosixPath(name).stem}"
            elif not self._is_python(file):
                continue
            found = sorted(missing & self._done(name, other))
            is_another = plain_name(file) != plain_name(chosen[name])
            if found and is_another and f"{module}.py" not in (*sources, *self._part.files):
                sources[f"{module}.py"], chosen[f"{module}.py"] = other, file
                sources[name] += f"\nfrom {module} import {', '.join(found)}\n"
                self.notes.append(f"Took {', '.join(found)} from {file.path}.")
                missing -= set(found)
                if self._is_notebook(file):
                    left_blank[module] = names - self._done(name, other)
        # A borrowed task may use the others, which its notebook has only as the starter's gaps.
        for module, blanks in left_blank.items():
            for each in sorted(blanks - missing):
                sources[name] += f"import {module}\n{module}.{each} = {each}\n"

    # Saying what was chosen.

    def _tell(self, name: str, graded: File, text: str) -> None:
        books = self._from_notebooks(name)
        others = [file for file in (*self._copies(name), *books) if file is not graded]
        if others or str(graded.path) != name:
            passed_over = ", ".join(str(each.path) for each in others[:4])
            ending = f", and not the upload's {passed_over}." if others else "."
            self.notes.append(f"Graded {graded.path} as {name}{ending}")
        if self._may_be_newer(graded, text):
            self.doubts.append(
                f"{graded.path} may be written for a newer Python than the grader's."
            )
        if self._is_notebook(graded):
            names, starter = self._part.written_names[name], self._part.starter[name]
            self.notes += notebook.remarks(self._reader.cells(graded), names, starter)
            self.doubts += notebook.passed_over(self._reader.cells(graded), names, starter)

    def _may_be_newer(self, graded: File, text: str) -> bool:
        """Whether the code has a syntax error that a later Python may not see as one."""
        if self._is_notebook(graded):
            statements = statements_in_cells(tuple(self._reader.cells(graded)))
            return any(broken.may_be_newer for each in statements for broken in each.breaks)
        return outline(text).may_be_newer

    def _why_unread(self, name: str) -> str:
        """Say why a file that may hold the missing work was not read, or give an empty text.

        Such an upload is refused, since a score of 0 would blame the student for what nobody saw.
        """
        # Beside an untouched starter and other work, an archive is likelier to hold data.
        is_left_undone = self._copies(name) and any(map(self._edited, self._part.files))
        for file, reason in self._reader.unread.items():
            is_code = file.suffix in (".py", ".ipynb") and file.size > 0
            if is_code or plain_name(file) == PurePosixPath(name).name:
                return reason
            if self._may_hold_work(file) and not is_left_undone:
                return reason
        return ""

    def _may_hold_work(self, file: File) -> bool:
        return self._is_python(file) or self._is_notebook(file) or is_archive(file)

    def _explain_what_is_missing(self, sources: dict[str, str]) -> None:
        for file, reason in self._reader.unread.items():
            if self._may_hold_work(file):
                self.notes.append(f"Not read: {reason}.")
                self.doubts.append(self.notes[-1])
        self._look_for_other_parts()
        cells = "\n".join(cell for each in self._reader.notebooks.values() for cell in each)
        for name in (name for name in self._part.files if name not in sources):
            if not self._part.written_names[name].isdisjoint(defined_in(cells)):
                sources[name] = self._part.starter[name]  # The notebook's tasks are not started.
        if missing := [name for name in self._part.files if name not in sources]:
            self.review.append(f"Found no {' or '.join(missing)}, under any name or in a notebook.")
            self.notes.append(f"{self.review[-1]} Upload the files, or a zip of them.")

    def _look_for_other_parts(self) -> None:
        """Say so if the upload has work for another part, since it may be in the wrong place."""
        part = self._part
        parts = list(part.all_parts)
        has_own_work = self._has_work()
        if has_own_work:  # An earlier part's work is in most uploads, and says nothing.
            parts = list(dropwhile(lambda each: each.id != part.id, parts))
        others = (Chooser(self.files, each, self._reader) for each in parts if each.id != part.id)
        worked_on = [other._part.id for other in others if other._has_written_work()]
        if worked_on and not has_own_work:
            latest = worked_on[-1]
            raise Refused(f"it is work for part {latest}, and this grade is of {part.id}", latest)
        for other in worked_on:
            self.notes.append(
                f"This grade is of part {part.id}. The upload has work for {other} too."
            )

    def _has_work(self) -> bool:
        return any(map(self._work, self._part.files))

    def _has_written_work(self) -> bool:
        """An `import *` may bring in anything, so it does not show which part a file is for."""
        texts = ((name, text) for name in self._part.files for text in self._work(name).values())
        return any(self._done(name, text) for name, text in texts)
