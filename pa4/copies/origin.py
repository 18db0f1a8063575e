"""Records a course as it was shipped, since only that tells an instructor's edits from ours."""

import hashlib
import json
import lzma
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from pa4 import __version__
from pa4.copies.contents import GITIGNORE, Files, as_text
from pa4.errors import UserError
from pa4.spec.layout import STATE_FOLDER

FORMAT = 1
RECORD = f"{STATE_FOLDER}/origin.json.xz"
ONLY_THE_RECORD_IN_GIT = b"*\n!.gitignore\n!origin.json.xz\n"


def digest(content: bytes | None) -> str | None:
    """Two files have the same digest if they differ only in how an editor saved them."""
    if content is None:
        return None
    text = as_text(content)
    return hashlib.sha256(content if text is None else text.encode()).hexdigest()


def is_corpus(name: str) -> bool:
    """A corpus is never merged by its lines, since a mix of two would fit neither's counts."""
    return name.startswith("data/") and name.endswith(".json")


@dataclass(frozen=True)
class Snapshot:
    """What a merge needs of a course: each text, and a digest of each picture or corpus."""

    version: str
    texts: Mapping[str, str]
    binaries: Mapping[str, str | None]

    @classmethod
    def of(cls, files: Files, version: str = __version__) -> "Snapshot":
        mergeable = (name for name in files if not is_corpus(name))
        texts = {name: text for name in mergeable if (text := as_text(files[name])) is not None}
        binaries = {name: digest(files[name]) for name in files if name not in texts}
        return cls(version, texts, binaries)

    @classmethod
    def read(cls, path: Path) -> "Snapshot":
        try:
            saved = json.loads(lzma.decompress(path.read_bytes()))
            if saved["format"] > FORMAT:
                raise UserError(f"{path} is from a later version of pa4. Upgrade pa4 first.")
            version = str(Version(saved["version"]))
            return cls(version, dict(saved["texts"]), dict(saved["binaries"]))
        except (lzma.LZMAError, ValueError, KeyError, TypeError):
            raise UserError(f"{path} is damaged. Restore it from a backup, or delete it.") from None

    def encode(self) -> bytes:
        return lzma.compress(json.dumps({"format": FORMAT, **vars(self)}, sort_keys=True).encode())

    @property
    def names(self) -> set[str]:
        return {*self.texts, *self.binaries}

    def digest(self, name: str) -> str | None:
        return digest(self.texts[name].encode()) if name in self.texts else self.binaries.get(name)

    def holds(self, name: str, content: bytes | None) -> bool:
        """Whether the file is as it was. One that was absent, and is, counts."""
        return self.digest(name) == digest(content)


def record_of(shipped: Files) -> dict[str, bytes]:
    """Give the files that mark a course as coming from `shipped`."""
    return {
        f"{STATE_FOLDER}/{GITIGNORE}": ONLY_THE_RECORD_IN_GIT,
        RECORD: Snapshot.of(shipped).encode(),
    }


def recorded_version(root: Path) -> str | None:
    """Give the version of pa4 that made or last upgraded a course, if that is known."""
    with suppress(UserError, OSError):
        return Snapshot.read(root / RECORD).version
    return None
