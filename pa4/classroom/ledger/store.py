"""The ledger on disk. All else in a folder of grades is a view of it, or an input to it.

ledger.sqlite       the facts
ledger-copy.sqlite  the same, as the last command to finish left them
files/              code, reports and results, each under the digest of its content
"""

import gzip
import hashlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from filelock import FileLock, Timeout

from pa4.classroom.ledger.facts import Fact, Facts, Setup
from pa4.classroom.ledger.records import decode, encode
from pa4.errors import UserError
from pa4.files import write_whole
from pa4.grading.result import Result
from pa4.grading.results_object import from_object
from pa4.intake import Submission
from pa4.kit.records import Figure

FORMAT = 3
LEDGER, COPY, FILES = "ledger.sqlite", "ledger-copy.sqlite", "files"
TABLE = "CREATE TABLE IF NOT EXISTS facts (id INTEGER PRIMARY KEY, kind TEXT, body TEXT)"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / ".lock", timeout=0):
            yield
    except Timeout:
        raise UserError(f"Another run is writing to {folder}.") from None


class Ledger:
    """A fact that is added counts at once, and is on disk after `commit`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.facts = Facts()
        self.run = 1
        self._new: list[Fact] = []
        for fact in self._read():
            self.facts.append(fact)
            self.run = max(self.run, fact.run + 1)
        if self.facts.latest(Setup) is None and (folder / COPY).exists():
            raise self._damaged("is missing or empty")

    @property
    def part(self) -> str:
        setup = self.facts.latest(Setup)
        return setup.part if setup else ""

    def add(self, fact: Fact) -> None:
        fact = replace(fact, run=fact.run or self.run)
        self.facts.append(fact)
        self._new.append(fact)

    def add_if_new(self, fact: Fact) -> None:
        if fact != self.facts.latest(type(fact)):
            self.add(fact)

    def commit(self) -> None:
        """Store all that was added, or none of it."""
        if self._new:
            with self._connected() as database, database:
                database.execute("BEGIN IMMEDIATE")
                database.execute(TABLE)
                database.execute(f"PRAGMA user_version = {FORMAT}")
                rows = map(encode, self._new)
                database.executemany("INSERT INTO facts (kind, body) VALUES (?, ?)", rows)
            self._new.clear()

    def finish(self) -> None:
        self.commit()
        write_whole(self.folder / COPY, (self.folder / LEDGER).read_bytes())

    def keep(self, content: bytes, suffix: str) -> str:
        """Store a file, and give its name. Threads may share this."""
        name = hashlib.sha256(content).hexdigest()[:32] + suffix
        if not (self.path_of(name).is_file() and self.path_of(name).read_bytes() == content):
            write_whole(self.path_of(name), content)
        return name

    def path_of(self, name: str) -> Path:
        return self.folder / FILES / name

    def content(self, name: str) -> bytes:
        path = self.path_of(name)
        content = path.read_bytes() if path.is_file() else b""
        if not name.startswith(hashlib.sha256(content).hexdigest()[:32]):
            raise UserError(
                f"{path} is missing or damaged. Put it back from a backup, or grade the export "
                "that it came in again."
            )
        return content

    def keep_submission(self, submission: Submission) -> str:
        return self.keep(json.dumps(asdict(submission), sort_keys=True).encode(), ".json")

    def submission(self, name: str) -> Submission:
        fields = json.loads(self.content(name))
        rivals = [Submission(**each) for each in fields.pop("rivals", ())]
        return Submission(**fields, rivals=rivals)

    def keep_figures(self, figures: Sequence[Figure]) -> str:
        """Give the name of their file, which is empty if there are none."""
        rows = [(each.value, each.name, each.near) for each in figures]
        return self.keep(gzip.compress(json.dumps(rows).encode(), mtime=0), ".gz") if rows else ""

    def figures(self, name: str) -> list[Figure]:
        rows = json.loads(gzip.decompress(self.content(name))) if name else []
        return [Figure(*row) for row in rows]

    def result(self, name: str) -> Result:
        return from_object(json.loads(self.content(name)))

    def _read(self) -> list[Fact]:
        if not (self.folder / LEDGER).exists():
            return []
        with self._connected() as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise UserError(f"{self.folder} is from a later version of pa4. Upgrade pa4.")
            rows = database.execute("SELECT kind, body FROM facts ORDER BY id") if version else []
            try:
                return [decode(kind, body) for kind, body in rows]
            except (ValueError, LookupError, TypeError, AttributeError):
                raise self._damaged("is damaged") from None

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.folder / LEDGER, isolation_level=None)) as database:
                yield database
        except sqlite3.OperationalError as error:  # such as a full disk
            raise UserError(f"{self.folder / LEDGER}: {error}. What it held is safe.") from None
        except sqlite3.DatabaseError:
            raise self._damaged("is damaged") from None

    def _damaged(self, how: str) -> UserError:
        advice = "Put it back from a backup."
        if (self.folder / COPY).exists():
            advice = (
                f"{COPY}, beside it, has every fact up to the last command that finished. Move "
                f"{LEDGER} aside, and copy that in its place."
            )
        return UserError(f"{self.folder / LEDGER} {how}. Nothing was changed. {advice}")
