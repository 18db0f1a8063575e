"""How each known mistake behaves on its task's clues.

Working that out takes seconds, so `pa4 verify` stores it in the part's atlas/ folder. When what is
stored there is out of date, grading works it out again and keeps it in the user's cache.
"""

import gzip
import hashlib
import json
import os
import threading
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import platformdirs

from pa4.files import write_whole
from pa4.grading.catalogue import Variant
from pa4.grading.part import Part
from pa4.kit.code import Code
from pa4.kit.diagnosis import Behaviour, observe, sketch_clues
from pa4.kit.judging import code_for
from pa4.kit.replies import Runner
from pa4.kit.suite import module_name
from pa4.layout import PACKAGE


def cache_folder() -> Path:
    return Path(os.environ.get("PA4_CACHE") or platformdirs.user_cache_dir("pa4")) / "atlas"


class Atlas:
    def __init__(
        self, part: Part, runner_for: Callable[[Mapping[str, str]], Runner], reference: Runner
    ) -> None:
        self._part = part
        self._runner_for = runner_for
        self._reference = reference
        self._pages: dict[tuple[str, int], list[Behaviour]] = {}
        self._lock = threading.RLock()

    def page(self, task_id: str, mistakes: int) -> Sequence[Behaviour]:
        """Page 1 has the programs with at most one mistake, and page 2 those with two."""
        with self._lock:
            if (task_id, mistakes) not in self._pages:
                name = self._file_name(task_id, mistakes)
                page = _read(self._part.folder / "atlas" / name) or _read(cache_folder() / name)
                if page is None:
                    page = self._singles(task_id) if mistakes == 1 else self._pairs(task_id)
                    with suppress(OSError):  # Without a cache, grading is only slower.
                        write_whole(cache_folder() / name, _pack(page))
                self._pages[task_id, mistakes] = page
            return self._pages[task_id, mistakes]

    def files(self, task_id: str) -> dict[str, bytes]:
        """A task's pages, as they are stored."""
        counts = (1, 2) if self._part.suites[task_id].clues else ()
        return {self._file_name(task_id, n): _pack(self.page(task_id, n)) for n in counts}

    def store(self, task_id: str) -> None:
        folder, files = self._part.folder / "atlas", self.files(task_id)
        for path in folder.glob(f"{task_id}.*.json.gz"):
            if path.name not in files:
                path.unlink()
        for name, content in files.items():
            if not (folder / name).exists():
                write_whole(folder / name, content)

    def _file_name(self, task_id: str, mistakes: int) -> str:
        """The name holds a digest of all that the page depends on."""
        folder, catalogue = self._part.folder, self._part.catalogues[task_id]
        others = {f"{module_name(other)}.py" for other in self._part.suites if other != task_id}
        paths = [
            *(
                path
                for kind in ("cases", "clues", "probes")
                for path in folder.glob(f"{kind}/*.py")
            ),
            *(PACKAGE / f"kit/{name}.py" for name in ("diagnosis", "modules", "signs", "tensors")),
        ]
        inputs = [
            self._part.reference[catalogue.task.file],
            [(mistake.id, mistake.ways) for mistake in catalogue.mistakes],
            [way.edit for way in catalogue.right_ways if way.layout],
            sorted(path.read_text("utf-8-sig") for path in paths if path.name not in others),
        ]
        digest = hashlib.sha256(json.dumps(inputs).encode()).hexdigest()
        return f"{task_id}.{mistakes}.{digest[:12]}.json.gz"

    def _singles(self, task_id: str) -> list[Behaviour]:
        catalogue, clues = self._part.catalogues[task_id], self._part.suites[task_id].clues
        assert clues is not None
        page = []
        for variant in (*catalogue.combinations(0), *catalogue.combinations(1)):
            seen = observe(clues, self._code(task_id, variant))
            page.append(Behaviour(seen.sketches, seen.symptoms, variant.mistakes))
        return page

    def _pairs(self, task_id: str) -> list[Behaviour]:
        """Only mistakes that show in values are paired. The others are known by their symptoms."""
        catalogue, clues = self._part.catalogues[task_id], self._part.suites[task_id].clues
        assert clues is not None
        symptoms: dict[str, set[str]] = {}
        for single in self.page(task_id, 1):
            for mistake in single.mistakes:
                if mistake not in single.symptoms:
                    symptoms.setdefault(mistake, set()).update(single.symptoms)
        return [
            Behaviour(
                sketch_clues(clues, self._code(task_id, variant)),
                sorted(set().union(*(symptoms[mistake] for mistake in variant.mistakes))),
                variant.mistakes,
            )
            for variant in catalogue.combinations(2, symptoms)
        ]

    def _code(self, task_id: str, variant: Variant) -> Code:
        runner = self._runner_for(variant.sources)
        return code_for(self._part.suites[task_id], None, runner, self._reference)


def _pack(page: Sequence[Behaviour]) -> bytes:
    return gzip.compress(json.dumps([vars(behaviour) for behaviour in page]).encode(), mtime=0)


def _read(path: Path) -> list[Behaviour] | None:
    try:
        return [Behaviour(**fields) for fields in json.loads(gzip.decompress(path.read_bytes()))]
    except (OSError, EOFError, ValueError, TypeError, zlib.error):
        return None
