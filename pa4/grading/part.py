"""One part of the course: its points, its suites and its reference."""

import difflib
import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType

from pa4.errors import UserError
from pa4.grading.catalogue import Catalogue, load_catalogue, refuse_stale
from pa4.kit.checks import Check
from pa4.kit.suite import Suite, SuiteError, import_from, load_suites, module_name
from pa4.layout import COURSE_FILE, DEFAULT_PART, PACKAGE
from pa4.settings import Course
from pa4.starter import regions, strip_solutions, written_names


@dataclass(frozen=True)
class Part:
    course: Course
    id: str = DEFAULT_PART

    def __post_init__(self) -> None:
        if self.id not in self.course.points:
            parts = ", ".join(self.course.points)
            raise UserError(f"There is no part {self.id!r}. {COURSE_FILE} has: {parts}.")
        if not self.folder.is_dir():
            raise UserError(f"{COURSE_FILE} has a part {self.id}, but {self.folder} is missing.")

    @property
    def folder(self) -> Path:
        return self.course.root / "autograder" / self.id

    @property
    def total(self) -> float:
        return round(sum(self.course.points[self.id].values()), 2)

    @cached_property
    def suites(self) -> dict[str, Suite]:
        try:
            return load_suites(self.folder, self.course.points[self.id])
        except SuiteError as error:
            raise UserError(str(error)) from None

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
        folder = self.course.root / "solution_src"
        return {
            path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8-sig")
            for path in sorted(folder.rglob("*.py"))
        }

    @cached_property
    def given(self) -> dict[str, str]:
        """The file of each task that the course does not grade. Students get its solution."""
        return {
            region.task: file
            for file, text in self.reference.items()
            for region in regions(text.splitlines(True), file)
            if region.task
            and not any(region.task in tasks for tasks in self.course.points.values())
            and (self.folder / f"test_{module_name(region.task)}.py").is_file()
        }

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

    @cached_property
    def report(self) -> ModuleType | None:
        """The part's report.py, which reads run records, if the course has a report for it."""
        has_report = self.id in self.course.report and (self.folder / "report.py").is_file()
        return import_from(self.folder, "report") if has_report else None

    @cached_property
    def catalogues(self) -> dict[str, Catalogue]:
        return {
            task_id: load_catalogue(self.folder, suite.task, self.reference)
            for task_id, suite in self.suites.items()
        }

    def check_forgiven(self) -> None:
        """Refuse a misspelt id or a stale edit, either of which would silently forgive nothing."""
        if not self.course.forgive:
            return
        parts = (Part(self.course, part_id) for part_id in self.course.points)
        catalogues = (catalogue for part in parts for catalogue in part.catalogues.values())
        known = {mistake.id for catalogue in catalogues for mistake in catalogue.mistakes}
        for name in set(self.course.forgive) - known:
            near = "".join(f" Is it {id!r}?" for id in difflib.get_close_matches(name, known, 1))
            raise UserError(f"{COURSE_FILE} forgives {name!r}, which is no mistake's id.{near}")
        refuse_stale(self.catalogues.values(), self.course.forgive)

    @cached_property
    def digest(self) -> str:
        """Changes with the reference, the suites and the code that runs them."""
        digest = hashlib.sha256(repr(self.reference).encode())
        for folder in (self.folder, PACKAGE / "kit", PACKAGE / "sandbox", PACKAGE / "grading"):
            for path in sorted(folder.rglob("*.py")):
                digest.update(hashlib.sha256(path.read_bytes()).digest())
        return digest.hexdigest()
