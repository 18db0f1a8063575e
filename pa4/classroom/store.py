"""The folder that a class's grades are kept in. Nothing in it is lost unless staff ask for that.

class.json         who handed in what, and the roster
work/KEY.json      the code of each upload, so that it can be graded again
reports/KEY.pdf    its report
results/KEY.json   its grade
history/KEY/       its earlier grades
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pa4.classroom.person import Entry, Person
from pa4.copies.migrations.grades import class_in_format_2
from pa4.errors import UserError
from pa4.files import write_whole
from pa4.grading.results import Results
from pa4.intake import Submission

FORMAT = 2


@dataclass(frozen=True)
class Store:
    folder: Path

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self.folder / ".lock", timeout=0):
                yield
        except Timeout:
            raise UserError(f"Another run is writing to {self.folder}.") from None

    def results_path(self, key: str) -> Path:
        return self.folder / "results" / f"{key}.json"

    def report_path(self, key: str) -> Path:
        return self.folder / "reports" / f"{key}.pdf"

    def results(self, key: str) -> Results | None:
        with suppress(KeyError, TypeError):
            results: Results = _read(self.results_path(key))
            return results if key and results["extra_data"]["fingerprint"] else None
        return None

    def save_results(self, key: str, results: Results) -> None:
        """Save a grade, and keep the one that it replaces in the history."""
        self._archive(key)
        write_whole(self.results_path(key), json.dumps(results, indent=2).encode())

    def history(self, key: str) -> list[Results]:
        """The upload's earlier grades, the oldest first."""
        return list(
            filter(None, map(_read, sorted((self.folder / "history" / key).glob("*.json"))))
        )

    def forget(self, key: str) -> None:
        self._archive(key)
        self.results_path(key).unlink(missing_ok=True)

    def _archive(self, key: str) -> None:
        if self.results_path(key).exists():
            folder = self.folder / "history" / key
            number = len(list(folder.glob("*.json"))) + 1
            write_whole(folder / f"{number:04}.json", self.results_path(key).read_bytes())

    def save_work(self, key: str, submission: Submission, run: int) -> None:
        work = {"format": FORMAT, "run": run, **asdict(submission)}
        write_whole(self.folder / "work" / f"{key}.json", json.dumps(work).encode())

    def work(self, key: str) -> tuple[Submission, int] | None:
        """The upload as it was taken in, and the number of the run that took it in."""
        with suppress(KeyError, TypeError, AttributeError):
            fields = _read(self.folder / "work" / f"{key}.json")
            _, run = fields.pop("format"), fields.pop("run")
            return Submission(**fields), run
        return None

    def sources(self, key: str) -> dict[str, str]:
        """The code that was graded, by the course's names for its files."""
        work = self.work(key)
        return dict(work[0].sources) if work else {}

    def save_class(
        self, part_id: str, entries: Sequence[Entry], roster: Sequence[Person] = ()
    ) -> None:
        listed = {
            "format": FORMAT,
            "part": part_id,
            "entries": [asdict(each) for each in entries],
            "roster": [asdict(each) for each in roster],
        }
        write_whole(self.folder / "class.json", json.dumps(listed, indent=2).encode())

    def has_class(self) -> bool:
        return (self.folder / "class.json").exists()

    def load_class(self) -> tuple[str, list[Entry]]:
        """Give the part that was graded here, and who was in the class."""
        with self._listed() as listed:
            return listed["part"], [
                Entry(**{**entry, "people": [Person(**person) for person in entry["people"]]})
                for entry in listed["entries"]
            ]

    def roster(self) -> list[Person]:
        """The roster that was last given, if any was."""
        if not self.has_class():
            return []
        with self._listed() as listed:
            return [Person(**person) for person in listed["roster"]]

    @contextmanager
    def _listed(self) -> Iterator[dict[str, Any]]:
        path = self.folder / "class.json"
        if not self.has_class():
            raise UserError(f"{self.folder} holds no grades. Run `pa4 grade-class` first.")
        try:
            listed = json.loads(path.read_bytes())
            if listed["format"] > FORMAT:
                raise UserError(f"{path} is from a later version of pa4. Upgrade pa4.")
            yield class_in_format_2(listed)
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{path} is damaged. Delete it, and grade the class again.") from None


def _read(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
