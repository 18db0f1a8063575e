"""The folder that a class's grades are kept in."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from pa4.classroom.people import Entry, Person
from pa4.errors import UserError
from pa4.files import write_whole
from pa4.grading.results import Results

FORMAT = 1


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

    def results(self, key: str) -> Results | None:
        try:
            results: Results = json.loads(self.results_path(key).read_bytes())
            return results if key and results["extra_data"]["fingerprint"] else None
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def save_results(self, key: str, results: Results) -> None:
        write_whole(self.results_path(key), json.dumps(results, indent=2).encode())

    def sources(self, key: str) -> dict[str, str]:
        """The code that was graded, by the course's names for its files."""
        try:
            return dict(json.loads((self.folder / "work" / f"{key}.json").read_bytes())["sources"])
        except (OSError, ValueError, KeyError, TypeError):
            return {}

    def save_class(self, part_id: str, entries: Sequence[Entry]) -> None:
        listed = {"format": FORMAT, "part": part_id, "entries": [asdict(each) for each in entries]}
        write_whole(self.folder / "class.json", json.dumps(listed, indent=2).encode())

    def has_class(self) -> bool:
        return (self.folder / "class.json").exists()

    def load_class(self) -> tuple[str, list[Entry]]:
        """Give the part that was graded here, and who was in the class."""
        path = self.folder / "class.json"
        if not self.has_class():
            raise UserError(f"{self.folder} holds no grades. Run `pa4 grade-class` first.")
        try:
            listed = json.loads(path.read_bytes())
            if listed["format"] > FORMAT:
                raise UserError(f"{path} is from a later version of pa4. Upgrade pa4.")
            return listed["part"], [
                Entry(**{**entry, "people": [Person(**person) for person in entry["people"]]})
                for entry in listed["entries"]
            ]
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{path} is damaged. Delete it, and grade the class again.") from None
