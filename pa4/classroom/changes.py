"""Says whose grade a regrade has changed, by how much, and why."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pa4.classroom.person import Entry
from pa4.classroom.store import Store
from pa4.classroom.tables import write_table
from pa4.grading.results import Results

FILE = "changes.csv"


class Change(NamedTuple):
    name: str
    upload: str
    when: str
    before: float | None
    after: float | None
    change: float | None
    why: str


def changes(entries: Sequence[Entry], store: Store) -> Iterator[Change]:
    for entry in entries:
        earlier = store.history(entry.key) if entry.key else []
        latest = store.results(entry.key) if earlier else None
        for old, new in pairwise([*earlier, *filter(None, [latest])]):
            before, after = old["score"], new["score"]
            if tasks := _tasks_changed(old, new):
                size = None if None in (before, after) else round(after - before, 2)
                why, when = f"{_cause(old, new)}: {tasks}", new["extra_data"].get("graded_at", "")
                for person in entry.people:
                    yield Change(person.name, entry.key, when, before, after, size, why)


def write_changes(found: Sequence[Change], store: Store) -> None:
    if found:
        write_table(store.folder / FILE, Change._fields, sorted(found, key=lambda row: row.when))


def _tasks_changed(old: Results, new: Results) -> str:
    before, after = (
        {task["id"]: f"{task['score']:g}" for task in each["extra_data"].get("tasks", ())}
        for each in (old, new)
    )
    differing = (task for task in before | after if before.get(task) != after.get(task))
    return ", ".join(f"{t} {before.get(t, 'none')} to {after.get(t, 'none')}" for t in differing)


def _cause(old: Results, new: Results) -> str:
    before, after = old["extra_data"], new["extra_data"]
    if "work" not in before:
        return "graded again"
    causes = {"work": "a new upload", "content": "the course changed"}
    found = [cause for field, cause in causes.items() if before.get(field) != after.get(field)]
    return " and ".join(found) or "graded again, with the same code and course"
