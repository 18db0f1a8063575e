"""Reads who made each submission of a Gradescope export, and when."""

import re
from typing import Any

import yaml

from pa4.classroom.person import Entry, Person
from pa4.errors import UserError
from pa4.intake.listing import File, Refused
from pa4.spec.times import read_time

METADATA = "submission_metadata.yml"
MOST_MB = 1000
DOCUMENT_MARKER = re.compile(r"^(---|\.\.\.) *$", re.MULTILINE)
# These hold every earlier grade, and are nearly all of the file. Their lines are left empty.
UNNEEDED = re.compile(r"^  :(results|history):.*\n((   .*|  -.*| *|['\"])\n)*", re.MULTILINE)


def read_entries(file: File) -> dict[str, Entry]:
    try:
        text = DOCUMENT_MARKER.sub("", file.text(MOST_MB)) + "\n"
        text = UNNEEDED.sub(lambda found: "\n" * found[0].count("\n"), text)
        # The base loader builds only text, lists and maps, so an id keeps its leading zeros.
        records = yaml.load(text, yaml.BaseLoader)
        return {key: _entry(key, record) for key, record in records.items()}
    except (Refused, yaml.YAMLError, RecursionError) as error:
        raise UserError(f"{METADATA} cannot be read: {error}") from None
    except (AttributeError, KeyError, TypeError):
        raise UserError(f"{METADATA} does not list each submission's :submitters.") from None


def _entry(key: str, record: Any) -> Entry:
    people = tuple(
        Person(*(_text(submitter, field) for field in (":name", ":sid", ":email")))
        for submitter in record[":submitters"]
    )
    text = _text(record, ":created_at")
    created = read_time(text)
    if text and not created:
        raise UserError(f"In {METADATA}, the :created_at of {key!r} is {text[:60]!r}, not a time.")
    time = created.isoformat() if created else ""
    return Entry(key, people or (Person(key),), "gradescope", time=time)


def _text(record: Any, field: str) -> str:
    value: str = record.get(field, "").strip()
    return "" if value in ("~", "null") else value
