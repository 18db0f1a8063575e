"""Reads GitHub Classroom's clones, which are called assignment-username or assignment-team."""

from collections.abc import Sequence

from pa4.classroom.items import shared_start
from pa4.classroom.person import Entry


def is_clone(folder: str, names: Sequence[str]) -> bool:
    """Whether `gh classroom clone student-repos` made this folder."""
    prefix = folder.removesuffix("submissions")
    is_named_so = folder.endswith("-submissions")
    return is_named_so and 2 * sum(name.startswith(prefix) for name in names) > len(names)


def note_owners(entries: Sequence[Entry], folder: str) -> None:
    """Note the GitHub user that each folder's name suggests.

    Any folder may be named like a clone, so the guess counts only if a roster confirms it.
    """
    keys = [entry.key for entry in entries]
    if is_clone(folder, keys):
        prefix = folder.removesuffix("submissions")
    else:
        prefix = shared_start(keys, "-") if len(keys) > 1 else ""
    for entry in entries:
        if prefix and entry.key.startswith(prefix):
            entry.origin["github"] = entry.key.removeprefix(prefix)
