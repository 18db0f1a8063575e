"""Lists the other ways to read an upload that has several copies of its work."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from .listing import File
from .names import is_set_aside, plain_name


class Rival(NamedTuple):
    """A copy that was not chosen, and that differs from the one that was."""

    name: str  # under which it would be graded
    file: File
    gist: Hashable  # Copies that have the same one earn the same.
    place: PurePosixPath  # its notebook or folder, or itself if it lies beside the chosen copy
    is_tie: bool  # whether it may as well be the one that the student meant


def rival_of(
    name: str,
    chosen: File,
    file: File,
    gist: Hashable,
    is_as_whole: bool,
    is_notebook: bool = False,
) -> Rival:
    is_beside = file.path.parent == chosen.path.parent
    place = file.path if is_beside or is_notebook else file.path.parent
    is_replaced = file.uploaded < chosen.uploaded and plain_name(file) == plain_name(chosen)
    is_tie = is_as_whole and not is_replaced and is_set_aside(file) <= is_set_aside(chosen)
    return Rival(name, file, gist, place, is_tie)


def swaps(rivals: Sequence[Rival], most: int) -> list[list[Rival]]:
    """Give sets of rivals to grade in place of the chosen copies: one more than `most` at most.

    The rivals in one place go together, since they are one version of the work.
    """
    found: list[list[Rival]] = [[]]
    for version in _versions(rivals):
        names = {rival.name for rival in version}
        free = (each for each in found if names.isdisjoint(rival.name for rival in each))
        found += [[*each, *version] for each in free]
        found = sorted(found, key=lambda each: len({rival.place for rival in each}))[: most + 2]
    return found[1:]


def _versions(rivals: Sequence[Rival]) -> Iterator[list[Rival]]:
    so_far: Counter[object] = Counter()  # A folder may have several copies of one file.
    versions: defaultdict[object, list[Rival]] = defaultdict(list)
    for rival in rivals:
        so_far[rival.place, rival.name] += 1
        versions[rival.place, so_far[rival.place, rival.name]].append(rival)
    seen = set()
    for version in versions.values():
        gist = frozenset((rival.name, rival.gist) for rival in version)
        if gist not in seen:
            seen.add(gist)
            yield version


def code_of(text: str) -> tuple[str, ...]:
    """Give the lines that are neither blank nor comments. Indentation is code."""
    lines = (line.rstrip() for line in text.splitlines())
    return tuple(line for line in lines if line and not line.lstrip().startswith("#"))
