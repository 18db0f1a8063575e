"""How each known mistake behaves on its task's clues, and the marks that it leaves in a trace.

Working that out takes seconds, so each table is made when it is first needed, and kept in the
user's cache. A Gradescope zip brings its tables along, in the part's cache/ folder.
"""

import hashlib
import itertools
import json
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from pa4.grading.cache import cache_folder, pack, read_packed, remember
from pa4.grading.pools import Pools
from pa4.kit.code import Code
from pa4.kit.judge.diagnosis import Behaviour, observe, summarise_clues
from pa4.kit.judge.examining import study_cases
from pa4.kit.judge.recorded import case_key
from pa4.kit.judge.tracing.locating import Untraceable, take_trace
from pa4.kit.judge.tracing.naming import MarkedForm, marks_of
from pa4.kit.judge.tracing.search import Search
from pa4.kit.runtime.replies import Runner
from pa4.kit.suite import code_for, module_name
from pa4.spec.catalogue import Variant
from pa4.spec.layout import PACKAGE
from pa4.spec.part import Part

# A task's three tables: its programs with at most one mistake, those with two, and the marks.
SINGLES, PAIRS, MARKS = "singles", "pairs", "marks"
SHIPPED_FOLDER = "cache"
# A table is worked out again when one of these modules of the kit changes.
SUMMARISING = ("judge/diagnosis", "layers", "modules", "signs", "tensors")
MARKING = "judge/tracing/naming"


class KnownMistakes:
    def __init__(
        self,
        part: Part,
        runner_for: Callable[[Mapping[str, str]], Runner],
        reference: Runner,
        pools: Pools,
    ) -> None:
        self._part = part
        self._runner_for = runner_for
        self._reference = reference
        self._pools = pools
        self._tables: dict[tuple[str, str], Any] = {}
        self._behaviours: dict[tuple[str, str], list[Behaviour]] = {}
        every_table = itertools.product(part.suites, (SINGLES, PAIRS, MARKS))
        self._locks = {table: threading.Lock() for table in every_table}

    def behaviours(self, task_id: str, mistakes: int) -> Sequence[Behaviour]:
        """Give those of the programs with at most one mistake, or of those with two."""
        kind = SINGLES if mistakes == 1 else PAIRS
        if (task_id, kind) not in self._behaviours:
            rows = self._table(task_id, kind)
            self._behaviours[task_id, kind] = [Behaviour(**fields) for fields in rows]
        return self._behaviours[task_id, kind]

    def marks(self, task_id: str) -> Mapping[str, Sequence[MarkedForm]]:
        """Give the marks that each mistake leaves in a trace, by the key of the case."""
        marks: Mapping[str, Sequence[MarkedForm]] = self._table(task_id, MARKS)
        return marks

    def files(self, task_id: str) -> dict[str, bytes]:
        """Give a task's tables, as they are stored."""
        kinds = (SINGLES, PAIRS, MARKS) if self._part.suites[task_id].clues else (MARKS,)
        return {self._file_name(task_id, kind): pack(self._table(task_id, kind)) for kind in kinds}

    def store(self, task_id: str) -> None:
        """Put all of a task's tables in the user's cache, so that no grade has to wait for one."""
        self.files(task_id)

    def load(self) -> None:
        """Read the tables that are stored. It costs nothing while torch is being imported."""
        for task_id, kind in itertools.product(self._part.suites, (SINGLES, MARKS)):
            if (cache_folder() / self._file_name(task_id, kind)).exists():
                self._table(task_id, kind)

    def _table(self, task_id: str, kind: str) -> Any:
        with self._locks[task_id, kind]:
            if (task_id, kind) not in self._tables:
                name = self._file_name(task_id, kind)
                table = read_packed(self._part.folder / SHIPPED_FOLDER / name)
                if table is None:
                    table = remember(name, lambda: self._work_out(task_id, kind))
                self._tables[task_id, kind] = table
            return self._tables[task_id, kind]

    def _work_out(self, task_id: str, kind: str) -> Any:
        if self._part.catalogues[task_id].mistakes:
            _explain_the_wait()
        makers = {SINGLES: self._singles, PAIRS: self._pairs, MARKS: self._marks}
        return makers[kind](task_id)

    def _file_name(self, task_id: str, kind: str) -> str:
        """The name holds a digest of all that the table depends on."""
        folder, catalogue = self._part.folder, self._part.catalogues[task_id]
        suite = self._part.suites[task_id]
        others = {f"{module_name(other)}.py" for other in self._part.suites if other != task_id}
        paths = [
            *(
                path
                for kind in ("cases", "clues", "probes")
                for path in folder.glob(f"{kind}/*.py")
            ),
            *folder.parent.glob("shared/*.py"),
            *(PACKAGE / f"kit/{name}.py" for name in SUMMARISING),
            *PACKAGE.glob("kit/standard/*.py"),
            *([PACKAGE / f"kit/{MARKING}.py"] if kind == MARKS else []),
            *([] if hasattr(suite.clues, "__file__") else [suite.path]),
        ]
        inputs = [
            self._part.reference[catalogue.task.file],
            catalogue.solution,
            [(mistake.id, mistake.ways) for mistake in catalogue.mistakes],
            [way.edit for way in catalogue.right_ways if way.layout or kind == MARKS],
            sorted(self._part.read(path) for path in paths if path.name not in others),
        ]
        digest = hashlib.sha256(json.dumps(inputs).encode()).hexdigest()
        return f"{task_id}.{kind}.{digest[:12]}.json.gz"

    def _singles(self, task_id: str) -> list[dict[str, Any]]:
        catalogue, clues = self._part.catalogues[task_id], self._part.suites[task_id].clues
        assert clues is not None
        table = []
        for variant in (*catalogue.combinations(0), *catalogue.combinations(1)):
            seen = observe(clues, self._code(task_id, variant))
            table.append(vars(Behaviour(seen.summaries, seen.symptoms, variant.mistakes)))
        return table

    def _pairs(self, task_id: str) -> list[dict[str, Any]]:
        """Only mistakes that show in values are paired. The others are known by their symptoms."""
        catalogue, clues = self._part.catalogues[task_id], self._part.suites[task_id].clues
        assert clues is not None
        symptoms: dict[str, set[str]] = {}
        right, *singles = self.behaviours(task_id, 1)
        for single in singles:
            for mistake in single.mistakes:
                if mistake not in single.symptoms and single.summaries != right.summaries:
                    symptoms.setdefault(mistake, set()).update(single.symptoms)
        pairs = (
            Behaviour(
                summarise_clues(clues, self._code(task_id, variant)),
                sorted(set().union(*(symptoms[mistake] for mistake in variant.mistakes))),
                variant.mistakes,
            )
            for variant in catalogue.combinations(2, symptoms)
        )
        return [vars(pair) for pair in pairs if pair.summaries[0] is not None]

    def _marks(self, task_id: str) -> dict[str, list[MarkedForm]]:
        suite, catalogue = self._part.suites[task_id], self._part.catalogues[task_id]
        cases = study_cases(suite, self._reference) if suite.task.traced else []
        table: dict[str, list[MarkedForm]] = {case_key(case): [] for case in cases}
        for variant in catalogue.combinations(1):
            runner = self._runner_for(variant.sources)
            for case in cases:
                with suppress(Untraceable):
                    nodes = take_trace(runner, suite.task.file, case, variant.sources)
                    pool = self._pools.pool(task_id, case)
                    if pool and (marks := marks_of(Search(nodes, pool))):
                        table[case_key(case)].append((variant.name, marks))
        return table

    def _code(self, task_id: str, variant: Variant) -> Code:
        runner = self._runner_for(variant.sources)
        return code_for(self._part.suites[task_id], None, runner, self._reference)


@cache
def _explain_the_wait() -> None:
    """Say this only once, and never on stdout, which may be carrying JSON."""
    print(
        f"Working out how known mistakes behave. It is kept for next time, in {cache_folder()}",
        file=sys.stderr,
    )
