"""Reads GitHub Classroom's clones, which are called assignment-username or assignment-team."""

import os
from collections.abc import Sequence

from pa4.classroom.person import Entry


def is_clone(folder: str, names: Sequence[str]) -> bool:
    """Whether `gh classroom clone student-repos` made this folder."""
    prefix = folder.removesuffix("submissions")
    is_named_so = folder.endswith("-submissions")
    return is_named_so and 2 * sum(name.startswith(prefix) for name in names) > len(names)


def note_owners(entries: Sequence[Entry], folder: str) -> None:
    """Note whose each would be as a clone. Any folder may look so: only a roster confirms it."""
    keys = [entry.key for entry in entries]
    if is_clone(folder, keys):
        prefix = folder.removesuffix("submissions")
    else:
        shared = os.path.commonprefix(keys) if len(keys) > 1 else ""
        prefix = shared[: shared.rfind("-") + 1]
    for entry in entries:
        if prefix and entry.key.startswith(prefix):
            entry.origin["github"] = entry.key.removeprefix(prefix)
