"""One part of the course: its points, its suites and its reference."""

import difflib
import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from pa4.errors import UserError
from pa4.kit.checks import Check
from pa4.kit.runtime.importing import SHARED
from pa4.kit.suite import Suite, SuiteError, load_suites
from pa4.spec.catalogue import Catalogue, load_catalogue, refuse_stale
from pa4.spec.catalogue_file import SUFFIX
from pa4.spec.declaration import Declaration, read_declaration
from pa4.spec.layout import COURSE_FILE, PACKAGE
from pa4.spec.report_template import as_set
from pa4.spec.respelled_imports import import_respelled
from pa4.spec.settings import Course
from pa4.spec.starter import (
    SOLUTION_FOLDER,
    read_sources,
    regions,
    starter_files,
    strip_solutions,
    written_names,
)
from pa4.spec.variants import Respelling, Setting, settings_in


@dataclass(frozen=True)
class Part:
    course: Course
    id: str = ""  # by default, the course's first part

    def __post_init__(self) -> None:
        object.__setattr__(self, "id", self.id or self.course.first_part)
        if self.id in self.course.unfilled:
            raise UserError(
                f"Part {self.id} has no tasks yet. Run `pa4 new-task ID --part {self.id}`."
            )
        if self.id not in self.course.points:
            parts = ", ".join(self.course.points)
            raise UserError(f"There is no part {self.id!r}. {COURSE_FILE} has: {parts}.")

    @property
    def folder(self) -> Path:
        return self.course.root / "autograder" / self.id

    @property
    def total(self) -> float:
        return round(sum(self.course.points[self.id].values()), 2)

    @cached_property
    def declared(self) -> Declaration:
        return read_declaration(self.folder)

    @cached_property
    def settings(self) -> Sequence[Setting]:
        """What a variant can change in this part."""
        return settings_in(self.folder)

    @property
    def variant(self) -> dict[str, Any]:
        return {
            each.name: self.course.variant.get(each.name, each.default) for each in self.settings
        }

    @cached_property
    def read(self) -> Respelling:
        """`part.read(path)` gives the text of a file of the course, in the course's variant."""
        return Respelling(self.course)

    def import_from(self, folder: Path, name: str) -> ModuleType:
        """Import a module of the course, in the course's variant."""
        return import_respelled(self.read, folder, name)

    @cached_property
    def suites(self) -> dict[str, Suite]:
        try:
            suites = load_suites(self.folder, self.course.points[self.id], self.import_from)
        except SuiteError as error:
            raise UserError(str(error)) from None
        for task_id, suite in suites.items():
            path = self.course.root / SOLUTION_FOLDER / suite.task.file
            if not path.is_file():
                raise UserError(f"{suite.path} is about {path}, which does not exist.")
            self.read.check_reaches(task_id, path)
        return suites

    @cached_property
    def files(self) -> list[str]:
        """The files that hold the tasks."""
        return list(dict.fromkeys(suite.task.file for suite in self.suites.values()))

    @cached_property
    def checks(self) -> list[tuple[Suite, Check]]:
        """Every check, in the order to run them: no public one comes after a hidden one."""
        every = [(suite, check) for suite in self.suites.values() for check in suite.checks]
        return sorted(every, key=lambda pair: not pair[1].public)

    @cached_property
    def points(self) -> dict[Check, float]:
        """Each check's share of its task, in hundredths that add up exactly."""
        points = {}
        for task_id, suite in self.suites.items():
            hundredths = round(100 * self.course.points[self.id][task_id])
            weight = sum(check.weight for check in suite.checks)
            weight_so_far, given = 0.0, 0
            for check in suite.checks:
                weight_so_far += check.weight
                share = round(hundredths * weight_so_far / weight) - given
                points[check] = share / 100
                given += share
        return points

    @cached_property
    def reference(self) -> dict[str, str]:
        folder = self.course.root / SOLUTION_FOLDER
        return {
            path.relative_to(folder).as_posix(): self.read(path)
            for path in sorted(folder.rglob("*.py"))
        }

    @cached_property
    def given(self) -> dict[str, str]:
        """The file of each task whose solution students get, since the course file says so."""
        files = {
            region.task: file
            for file, text in self.reference.items()
            for region in regions(text.splitlines(True), file)
            if region.task
        }
        for task in self.course.give:
            if task not in files:
                raise UserError(f"{COURSE_FILE} gives {task!r}, which is no task's id.")
        return {task: files[task] for task in self.course.give}

    @cached_property
    def ungraded(self) -> list[str]:
        """The part's own tasks that have no points."""
        return [task for task in self.declared.tasks if task not in self.course.points[self.id]]

    @cached_property
    def dropped(self) -> dict[str, str]:
        """The file of each of the part's own tasks that is given."""
        return {task: self.given[task] for task in self.ungraded if task in self.given}

    @cached_property
    def starter(self) -> dict[str, str]:
        """The files that hold the tasks, as students get them."""
        return {
            file: strip_solutions(self.reference[file], file, self.given) for file in self.files
        }

    @cached_property
    def written_names(self) -> dict[str, set[str]]:
        """What students write in each file, by the path of any part's file of the same name."""
        names = {Path(file).name for file in self.files}
        files = (file for file in self.reference if Path(file).name in names)
        return {file: written_names(self.reference[file], file) for file in files}

    def namesakes(self, file: str) -> set[str]:
        """What students write in the other files that are called as this one is."""
        others = (other for other in self.written_names if Path(other).name == Path(file).name)
        return {name for other in others if other != file for name in self.written_names[other]}

    def starter_of(self, file: str) -> str:
        """Any Python file as students get it, or "" if they get none of that name."""
        text = self.reference.get(file)
        return strip_solutions(text, file, self.given) if text else ""

    def starter_texts(self) -> dict[str, str]:
        """The starter of the whole course, in its variant, with the given tasks solved."""
        folder = self.course.root / SOLUTION_FOLDER
        files = starter_files(self.course.root, self.given)
        texts = {name: self.read.apply(folder / name, text) for name, text in files.items()}
        return {name: as_set(name, text, self.course) for name, text in texts.items()}

    def solution_texts(self) -> dict[str, str]:
        """The reference and its notes, in the course's variant."""
        folder = self.course.root / SOLUTION_FOLDER
        return {name: self.read(folder / name) for name in read_sources(folder)}

    @cached_property
    def all_parts(self) -> Sequence["Part"]:
        """The course's parts that can be loaded. A fault in one must not stop another's grades."""
        parts = []
        for part_id in self.course.points:
            with suppress(UserError):
                if (part := Part(self.course, part_id)).written_names:
                    parts.append(part)
        return parts

    @cached_property
    def report(self) -> ModuleType | None:
        """The module that reads the part's run records, if the course has a report for it."""
        path = self.folder / self.declared.report
        has_report = self.id in self.course.report and path.is_file()
        return self.import_from(self.folder, path.stem) if has_report else None

    @cached_property
    def catalogues(self) -> dict[str, Catalogue]:
        return {
            task_id: load_catalogue(
                self.folder, suite.task, self.reference, self.import_from, self.read
            )
            for task_id, suite in self.suites.items()
        }

    def check_catalogues(self) -> None:
        """Refuse one that cannot be read, and anything that would silently forgive nothing."""
        own = self.catalogues.values()
        if not self.course.forgive:
            return
        parts = (Part(self.course, part_id) for part_id in self.course.points)
        catalogues = (catalogue for part in parts for catalogue in part.catalogues.values())
        known = {mistake.id for catalogue in catalogues for mistake in catalogue.mistakes}
        for name in set(self.course.forgive) - known:
            near = "".join(f" Is it {id!r}?" for id in difflib.get_close_matches(name, known, 1))
            raise UserError(f"{COURSE_FILE} forgives {name!r}, which is no mistake's id.{near}")
        refuse_stale(own, self.course.forgive)

    @cached_property
    def digest(self) -> str:
        """Changes with the reference, the suites and the code that runs them."""
        digest = hashlib.sha256(repr(self.reference).encode())
        engine = (PACKAGE / name for name in ("kit", "sandbox", "spec", "grading"))
        for folder in (self.folder, self.folder.with_name(SHARED), *engine):
            for path in sorted([*folder.rglob("*.py"), *folder.glob(f"catalogue/*{SUFFIX}")]):
                digest.update(hashlib.sha256(path.read_bytes()).digest())
        return digest.hexdigest()
