"""How each known mistake behaves on its task's clues. It is worked out once, and kept on disk."""

import json
import os
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import platformdirs

from pa4.grading.catalogue import Variant
from pa4.grading.part import Part
from pa4.kit.code import Code
from pa4.kit.diagnosis import Behaviour, observe, sketch_clues
from pa4.kit.judging import code_for
from pa4.kit.replies import Runner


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
                path = cache_folder() / f"{self._part.digest[:24]}-{task_id}-{mistakes}.json"
                try:
                    page = [Behaviour(**fields) for fields in json.loads(path.read_bytes())]
                except (OSError, ValueError, TypeError):
                    page = self._singles(task_id) if mistakes == 1 else self._pairs(task_id)
                    _store(path, page)
                self._pages[task_id, mistakes] = page
            return self._pages[task_id, mistakes]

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


def _store(path: Path, page: Sequence[Behaviour]) -> None:
    with suppress(OSError):  # Without a cache, grading is only slower.
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
            json.dump([vars(behaviour) for behaviour in page], file)
        Path(file.name).replace(path)
