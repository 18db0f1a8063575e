"""Works out an upgrade in full, without touching the course, and then makes it in one step."""

import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from pa4 import __version__
from pa4.copies import journal
from pa4.copies.contents import Files, as_text, differences, read_course, saved_like, write_changes
from pa4.copies.course_file import graded_work_on_offer, upgrade_course_file
from pa4.copies.draft import DRAFT, drop_draft, save_draft, with_draft_edits
from pa4.copies.merging import markers, merge_files, merge_texts
from pa4.copies.migrations.catalogues import convert_catalogues
from pa4.copies.migrations.courses import migrated, python_catalogues, with_given_tasks
from pa4.copies.migrations.first_release import first_release_origin
from pa4.copies.origin import RECORD, Snapshot, record_of
from pa4.copies.trial import faults
from pa4.errors import UserError
from pa4.spec.declaration import declared_parts
from pa4.spec.layout import COURSE_FILE, bundled_root
from pa4.spec.part import Part
from pa4.spec.report_template import as_set
from pa4.spec.settings import load_course, read_course_file
from pa4.spec.starter import SOLUTION_FOLDER, STARTER_FOLDER, starter_files

UNKNOWN = Snapshot("0", {}, {})


@dataclass
class Upgrade:
    root: Path
    origin: Snapshot
    yours: Files
    new: Files
    merged: Files  # with its conflicts, and without the starter
    result: dict[str, bytes]  # once the edits of the draft are in
    notes: dict[str, str]
    on_offer: list[str]

    @classmethod
    def plan(cls, root: Path, new: Files) -> "Upgrade":
        origin = _origin_of(root)
        if Version(origin.version) > Version(__version__):
            raise UserError(
                f"This course is from pa4 {origin.version}, and this is pa4 {__version__}. "
                "Install the newer one. Nothing was changed."
            )
        # A slip that the course already has is named now, since no edit of a draft could mend it.
        if read_course_file(root).points:
            starter_files(root)
        yours = read_course(root)
        merged = merge_files(origin, _without_starter(yours), _without_starter(new))
        convert_catalogues(origin, yours, new, merged)
        your_text, new_text = (as_text(files[COURSE_FILE]) or "" for files in (yours, new))
        settings = origin.texts.get(COURSE_FILE, new_text), your_text, new_text
        upgraded = upgrade_course_file(*settings)
        course_file = with_given_tasks(yours, upgraded)
        merged.files[COURSE_FILE] = saved_like(yours[COURSE_FILE], course_file)
        merged.notes.pop(COURSE_FILE, None)
        if course_file != upgraded:
            merged.notes[COURSE_FILE] = "now lists under `give` each task that you had given away"
        merged.files = migrated(merged.files)
        result = migrated(with_draft_edits(root, merged.files))
        on_offer = list(graded_work_on_offer(*settings))
        return cls(root, origin, yours, new, merged.files, result, merged.notes, on_offer)

    @property
    def is_needed(self) -> bool:
        is_recorded = (self.root / RECORD).exists() and self.origin == Snapshot.of(self.new)
        return (
            not is_recorded
            or migrated(self.yours) != self.yours
            or bool(python_catalogues(self.yours))
        )

    def conflicts(self) -> Iterator[str]:
        for name, content in self.result.items():
            if line := next(markers(content, self.yours.get(name, b"")), None):
                yield f"{DRAFT}/{name}, line {line}: your edit and ours conflict."

    def complete(self, with_trial: bool) -> list[str]:
        """Generate the starter and try the course, in a scratch folder. Give what is wrong."""
        ours = Snapshot.of(self.new)
        edited = [name for name, content in self.result.items() if not ours.holds(name, content)]
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary).resolve()
            write_changes(folder, self.result)
            try:
                has_tasks = bool(read_course_file(folder).points)
                if has_tasks and any(map(_is_starter, {*self.new, *self.yours})):
                    self._add_starter(folder)
                problems = list(faults(folder, edited)) if with_trial and has_tasks else []
            except UserError as error:
                problems = [str(error)]
        return [problem.replace(str(folder), DRAFT) for problem in problems]

    def put_off(self) -> None:
        save_draft(self.root, self.merged, _without_starter(self.result))

    def make(self) -> Path:
        """Change the course, and give the path of its backup."""
        if read_course(self.root) != self.yours:
            raise UserError("The course was edited during the upgrade. Run `pa4 upgrade` again.")
        journal.begin(self.root, differences(self.yours, self.result) | record_of(self.new))
        return finish(self.root)

    def _add_starter(self, folder: Path) -> None:
        """The starter follows the reference. Only a file that was edited by hand is merged."""
        part = Part(load_course(folder))
        plain = starter_files(self.root, part.given)
        in_variant = {
            name: as_set(name, part.read.apply(folder / SOLUTION_FOLDER / name, text), part.course)
            for name, text in plain.items()
        }
        before, after = _in_starter(in_variant), _in_starter(part.starter_texts())
        for name in {*after, *filter(_is_starter, self.yours)}:
            yours = self.yours.get(name, b"")
            text = as_text(yours)
            if name not in self.yours or text == before.get(name) or self.origin.holds(name, yours):
                if name in after:
                    self.result[name] = saved_like(yours, after[name])
                continue
            self.result[name] = yours
            if text is not None and name in after and after[name] != before.get(name):
                merged = merge_texts(before.get(name, ""), text, after[name], True)
                self.result[name] = saved_like(yours, merged)
                self.notes[name] = "was edited by hand, and keeps those edits. No build uses them"


def _origin_of(root: Path) -> Snapshot:
    if (root / RECORD).exists():
        return Snapshot.read(root / RECORD)
    return first_release_origin(root) or UNKNOWN


def began_empty(root: Path) -> bool:
    """Whether `pa4 init --empty` made a course. With no record, it has none of our parts."""
    ours = declared_parts(bundled_root())
    if (root / RECORD).exists():
        return not any(name.startswith(SOLUTION_FOLDER) for name in _origin_of(root).names)
    return not any((root / "autograder" / part).is_dir() for part in ours)


def finish(root: Path) -> Path:
    """Make the changes that the journal holds, and give the path of the backup."""
    drop_draft(root)
    return journal.finish(root)


def _in_starter(texts: Mapping[str, str]) -> dict[str, str]:
    return {f"{STARTER_FOLDER}/{name}": text for name, text in texts.items()}


def _is_starter(name: str) -> bool:
    return name.startswith(f"{STARTER_FOLDER}/")


def _without_starter(files: Files) -> dict[str, bytes]:
    return {name: content for name, content in files.items() if not _is_starter(name)}
