"""Reads a folder of git clones, which are called assignment-username or assignment-team."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pa4.classroom.lms.items import Upload, shared_start


def is_clone(folder: str, names: Sequence[str]) -> bool:
    """Whether this folder is called assignment-submissions, and holds that assignment's clones."""
    prefix = folder.removesuffix("submissions")
    is_named_so = folder.endswith("-submissions")
    return is_named_so and 2 * sum(name.startswith(prefix) for name in names) > len(names)


def with_owners(uploads: Sequence[Upload], folder: str) -> Iterator[Upload]:
    """Note the GitHub user that each folder's name suggests.

    Any folder may be named like a clone, so the guess counts only if a roster confirms it.
    """
    keys = [upload.entry.key for upload in uploads]
    if is_clone(folder, keys):
        prefix = folder.removesuffix("submissions")
    else:
        prefix = shared_start(keys, "-") if len(keys) > 1 else ""
    for key, upload in zip(keys, uploads, strict=True):
        user = key.removeprefix(prefix) if prefix and key.startswith(prefix) else ""
        yield replace(upload, entry=replace(upload.entry, github=user))
