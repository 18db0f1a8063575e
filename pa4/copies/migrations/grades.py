"""Reads a class's folder of format 1 or 2, which versions 0.1.0 and 0.2.0 wrote."""

import ast
import csv
import hashlib
import json
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pa4.errors import UserError
from pa4.files import replacing
from pa4.kit.runtime.replies import Trouble
from pa4.spec.part import Part

LISTING, BACKUP = "class.json", "before-the-ledger.zip"
REFUSED = "The upload was refused"
# These notes were worked out afresh in each run.
PASSING = re.compile(
    r"in the roster\.$|more than one upload\.$|^The grader failed|give its members\.$"
)
# These formats say "not found" of a file that does not load too. Only the message tells them apart.
FAILED_IMPORT = re.compile(r"On import|on import|being imported| syntax error|git merge")
Json = dict[str, Any]


@dataclass(frozen=True)
class OldUpload:
    entry: Json  # the fields of today's `Entry`
    run: int
    source: str
    given_time: str
    work: Json | None  # the fields of a `Submission`; format 1 kept none
    report: Path | None
    results: Json | None
    history: list[Json]


@dataclass(frozen=True)
class OldFolder:
    path: Path
    part: str
    roster: list[Json]
    entries: list[Json]

    def uploads(self) -> Iterator[OldUpload]:
        return (self._upload(entry) for entry in self.entries if entry["key"])

    def forgotten(self) -> Iterator[tuple[str, Json]]:
        """Yield the earlier grades of uploads that staff have dropped, each after its key."""
        keys = {entry["key"] for entry in self.entries}
        for folder in sorted(self.path.glob("history/*")):
            if folder.name not in keys:
                yield from ((folder.name, results) for results in self._history(folder.name))

    def totals(self) -> dict[tuple[str, str], float]:
        """Give the totals of the last merge, by name and upload."""
        with suppress(OSError, ValueError, KeyError, csv.Error):
            with (self.path / "final.csv").open(encoding="utf-8-sig", newline="") as file:
                rows = [row for row in csv.DictReader(file) if row["part"] == self.part]
            return {(r["name"], r.get("upload", "")): float(r["total"]) for r in rows if r["total"]}
        return {}

    def seeds(self) -> set[int]:
        grades = (upload.results for upload in self.uploads())
        return {results["extra_data"]["seed"] for results in grades if results}

    def back_up(self) -> None:
        """The ledger's views take the places of these files."""
        patterns = (LISTING, "*.csv", "results/*", "work/*", "history/*/*")
        with (
            replacing(self.path / BACKUP) as file,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as backup,
        ):
            for path in (path for pattern in patterns for path in self.path.glob(pattern)):
                backup.write(path, path.relative_to(self.path))

    def _history(self, key: str) -> list[Json]:
        paths = sorted((self.path / "history" / key).glob("*.json"))
        return list(filter(None, map(_results, paths)))

    def _upload(self, old: Json) -> OldUpload:
        key, time = old["key"], old.get("time", "")
        entry = _entry(old)
        results, history = _results(self.path / "results" / f"{key}.json"), self._history(key)
        work = _read(self.path / "work" / f"{key}.json")
        if work:
            _, run = work.pop("format"), work.pop("run")
            if run != old["run"]:
                raise UserError(
                    f"The last run of an earlier pa4 in {self.path} was interrupted, before it "
                    f"took in {key}. Finish it with that version, or grade into a new folder."
                )
            graded = results and results["extra_data"].get("work")
            if results and graded != _digest([work["sources"], work["is_unread"]]):
                history.append(results)
                results = None
        # One key stood for all of a student's uploads, and `run` is when it was last read.
        versions = {each["extra_data"].get("work") for each in (*history, results) if each}
        run = old.get("run" if len(versions) > 1 else "first_run", 0) + 1
        report = self.path / "reports" / f"{key}.pdf"
        return OldUpload(
            entry,
            run,
            old.get("source", ""),
            "" if entry["time"] else time,
            work,
            report if report.is_file() else None,
            results,
            history,
        )


def _entry(old: Json) -> Json:
    key, origin = old["key"], old.get("origin", {})
    system = origin.get("system", "")
    if key.endswith("-by-hand"):
        system = "by hand"
    elif re.fullmatch(r"submission_\d+", key):
        system = "gradescope"
    elif any(key.endswith(f"_{person['canvas_id']}") for person in old["people"]):
        system = system or "canvas"
    time = old.get("time", "") if system in ("gradescope", "blackboard", "brightspace") else ""
    return {
        "key": key,
        "people": old["people"],
        "system": system,
        "account": origin.get("id", ""),
        "label": origin.get("name", ""),
        "upload_id": int(origin.get("upload", 0)),
        "time": time,
        "is_late": old["late"] if system in ("canvas", "gradescope") and not time else None,
        "github": origin.get("github", ""),
        "review": tuple(note for note in old["review"] if not PASSING.search(note)),
    }


def old_folder(path: Path) -> OldFolder | None:
    """Give None for a folder that has no class, or whose class.json is a view of a ledger."""
    if not (path / LISTING).exists():
        return None
    try:
        listed = json.loads((path / LISTING).read_bytes())
        if listed["format"] > 2:
            return None
        roster, entries = listed.get("roster", []), listed["entries"]
        if not roster and not all(entry["key"] for entry in entries):  # Format 1 kept no roster.
            people = (person for entry in entries for person in entry["people"])
            roster = list({json.dumps(person): person for person in people}.values())
        for entry in entries:
            _entry(entry)
        return OldFolder(path, listed["part"], roster, entries)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise UserError(
            f"{path / LISTING} is damaged. It is this folder's only record of who handed in what "
            "and when, so keep it, and mend it or put it back from a backup. Nothing was changed."
        ) from None


def _read(path: Path) -> Any:
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    return None


def _results(path: Path) -> Json | None:
    """Give a results object with all of today's fields."""
    results: Json | None = _read(path)
    if not results or "fingerprint" not in results.get("extra_data", ()):
        return None
    extra = results["extra_data"]
    if any(flag.startswith(REFUSED) for flag in extra["review"]):
        results["score"] = None  # Format 1 gave it a 0, and only the flag said why.
    extra["tasks"] = [{"functions": [], "forgiven": [], **task} for task in extra["tasks"]]
    for task in extra["tasks"]:
        outputs = [test["output"] for test in results["tests"] if task["id"] in test["tags"]]
        if task["trouble"] == Trouble.MISSING and any(map(FAILED_IMPORT.search, outputs)):
            task["trouble"] = Trouble.UNLOADED.value
    return results


def stands(part: Part, content: str, results: Mapping[str, Any]) -> bool:
    """Say whether an old grade is that of this course, whose `old_content_digest` is given."""
    extra, course = results["extra_data"], part.course
    if "content" in extra:
        return bool(extra["content"] == content)
    # Format 1 has no digest, so only the points, the seed and the mistakes can be compared.
    points = {task["id"]: task["max_score"] for task in extra["tasks"]}
    forgiven = {name for task in extra["tasks"] for name in task["forgiven"]}
    charged = {name for task in extra["tasks"] for name in task["mistakes"]} - forgiven
    is_same = points in ({}, course.points[part.id]) and extra["seed"] == course.seed
    return is_same and forgiven <= set(course.forgive) and charged.isdisjoint(course.forgive)


def old_content_digest(part: Part) -> str:
    course = part.course
    kinds = ("test_*.py", "cases/*.py", "probes/*.py")
    paths = sorted(path for kind in kinds for path in part.folder.glob(kind))
    texts = [part.reference[file] for file in part.files]
    texts += (path.read_text("utf-8-sig") for path in paths)
    settings = [course.points[part.id], course.seed, sorted(course.forgive), asdict(course.limits)]
    return _digest([settings, [ast.unparse(ast.parse(text)) for text in texts]])


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
