"""Writes a build into its folder, so that the build's own files there are exactly this build's.

The folder also gains what people put there: submissions, a gradebook, runs, edits. A record says
which files a build wrote. No other file is removed, and one that was edited is never lost.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import count
from pathlib import Path, PurePosixPath

from pa4.copies.migrations.builds import files_of_unrecorded_build
from pa4.errors import UserError
from pa4.files import write_whole
from pa4.spec.settings import Course

FORMAT = 1
RECORD = ".pa4-build.json"
SET_ASIDE = "set-aside"
CONFIG = "nbgrader/nbgrader_config.py"
SOURCES = "nbgrader/source/"
# nbgrader copies an assignment's sources to these, from where students get them.
COPIES_OF_SOURCES = ("nbgrader/release", "nbgrader/exchange/*/outbound")

# The digests that each file may have, if it is as a build left it.
Digests = Mapping[str, Sequence[str]]


def publish(
    out: Path, files: Mapping[str, bytes], course: Course, kept: Sequence[str] = ()
) -> Iterator[str]:
    """Yield what the instructor should know of their own files.

    `kept` are patterns of the files that an earlier build wrote for other parts. Those stay.
    """
    recorded, files = _read_record(out, files, course), dict(files)
    staying = {
        name: digests
        for name, digests in recorded.items()
        if name not in files and any(fnmatchcase(name, pattern) for pattern in kept)
    }
    before = {name: digests for name, digests in recorded.items() if name not in staying}
    keeps_config = _is_edited(out, CONFIG, before, files)
    if keeps_config:
        files[f"{CONFIG}.new"] = files[CONFIG]
        yield f"Kept your edited {out / CONFIG}. Ours is beside it, as nbgrader_config.py.new."
        if _digest(files[CONFIG]) not in before.get(CONFIG, ()):
            yield "Warning: ours has changed since you edited yours. Carry the changes over."
    digests = {name: [_digest(content)] for name, content in files.items()}

    others = [name for name in {**before, **files} if name != CONFIG]
    edited = [name for name in others if _is_edited(out, name, before, files)]
    if edited:
        folder = set_aside(out, edited)
        yield f"Moved what may hold your edits to {folder}, such as {edited[0]}."

    # Until all is written, a file may be the old build's or the new one's.
    either = {name: [*before.get(name, ()), *digests.get(name, ())] for name in {**before, **files}}
    _write_record(out, {**staying, **either})
    for name in before.keys() - files.keys():
        _remove(out, name)
    for name, content in files.items():
        if name != CONFIG or not keeps_config:
            write_whole(out / name, content)
    _write_record(out, {**staying, **digests})


def _is_edited(out: Path, name: str, before: Digests, files: Mapping[str, bytes]) -> bool:
    if not (out / name).is_file():
        return False
    content = (out / name).read_bytes()
    return content != files.get(name) and _digest(content) not in before.get(name, ())


def set_aside(out: Path, names: Sequence[str]) -> Path:
    folders = (out / SET_ASIDE / str(number) for number in count(1))
    folder = next(each for each in folders if not each.exists())
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).rename(folder / name)
    return folder


def _remove(out: Path, name: str) -> None:
    """A released notebook stays, since the submissions of it are graded against it."""
    paths = [out / name]
    if name.startswith(SOURCES) and not name.endswith(".ipynb"):
        folders = (folder for pattern in COPIES_OF_SOURCES for folder in out.glob(pattern))
        paths += (folder / name.removeprefix(SOURCES) for folder in folders)
    for path in paths:
        path.unlink(missing_ok=True)
        for folder in path.parents:
            if folder == out or not folder.is_dir() or any(folder.iterdir()):
                break
            folder.rmdir()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _read_record(out: Path, files: Mapping[str, bytes], course: Course) -> Digests:
    path = out / RECORD
    if not path.exists():
        found = files_of_unrecorded_build(out, files, course)
        return {
            name: [_digest((out / name).read_bytes())] if is_ours else [] for name, is_ours in found
        }
    try:
        record = json.loads(path.read_bytes())
        if record["format"] > FORMAT:
            raise UserError(f"{path} is from a later version of pa4. Upgrade pa4.")
        return {name: list(each) for name, each in record["files"].items() if _is_inside(name)}
    except (ValueError, LookupError, TypeError, AttributeError):
        raise UserError(f"{path} is damaged. Delete it, and build again.") from None


def _is_inside(name: str) -> bool:
    return not PurePosixPath(name).is_absolute() and ".." not in PurePosixPath(name).parts


def _write_record(out: Path, digests: Digests) -> None:
    record = {"format": FORMAT, "files": dict(sorted(digests.items()))}
    write_whole(out / RECORD, json.dumps(record, indent=0).encode())
