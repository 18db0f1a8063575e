"""What a student's machine knows about a part. Staff have `Part`, which reads the course itself."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from ..judge.recorded import FILE, read_recording


class RecordedPart:
    """A part as it was when the release was built. `folder` is the part's own, below checks/."""

    def __init__(self, folder: Path) -> None:
        recording = read_recording(folder)
        self.id = folder.name
        self.place: int = recording["place"]  # The part in place 0 is the default.
        self.tasks: Sequence[str] = recording["tasks"]
        self.starter: Mapping[str, str] = recording["starter"]
        self.files = list(self.starter)
        self.written_names = {file: set(names) for file, names in recording["names"].items()}
        self.hand_in: Mapping[str, str] = recording["hand_in"]
        self.least_epochs: int = recording["least_epochs"]
        self._outputs: Sequence[str] = recording["outputs"]
        self._namesakes: Mapping[str, Sequence[str]] = recording["namesakes"]
        self._folder = folder

    def declares(self, output: str) -> bool:
        """Whether the part's part.toml claims a report or a run record, given by its path."""
        return any(fnmatchcase(output.lower(), pattern.lower()) for pattern in self._outputs)

    def namesakes(self, file: str) -> set[str]:
        return set(self._namesakes.get(file, ()))

    def starter_of(self, file: str) -> str:
        """Only the files with tasks are recorded, since a student has the others beside them."""
        return self.starter.get(file, "")

    @property
    def all_parts(self) -> list["RecordedPart"]:
        return recorded_parts(self._folder.parent)


def recorded_parts(checks: Path) -> list[RecordedPart]:
    """Give the parts of a release, in the course's order."""
    parts = (RecordedPart(path.parent) for path in sorted(checks.glob(f"*/{FILE}")))
    return sorted(parts, key=lambda part: part.place)
