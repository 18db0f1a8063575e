"""Makes a case's pool, by tracing the reference and every known right way on that case."""

import ast
import difflib
import hashlib
import json
import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

from pa4.grading.cache import cache_folder, remember
from pa4.kit.judge.recorded import case_key
from pa4.kit.judge.tracing.locating import Untraceable, take_trace
from pa4.kit.judge.tracing.numbers import levelled
from pa4.kit.judge.tracing.pool import Pool, family
from pa4.kit.runtime.replies import Case, Runner
from pa4.kit.runtime.trace import ASSIGN, FILL, GIVEN, RETURN, Node
from pa4.spec.layout import PACKAGE
from pa4.spec.part import Part

RECORDING = (
    "grading/pools.py",
    "kit/modules.py",
    "kit/runtime/recorder.py",
    "kit/runtime/contents.py",
)
STEP = re.compile(r"\s*# Step (\d+[^.]*)\.?$")
NAMED_SHAPE = re.compile(r"\(([\w/]+(?:, [\w/]+)+)\)")

StepAt = Callable[[str, int], str]  # Names the step that a line of a file belongs to.


class Pools:
    def __init__(self, part: Part, runner_for: Callable[[Mapping[str, str]], Runner]) -> None:
        self._part = part
        self._runner_for = runner_for
        self._pools: dict[bytes, Pool | None] = {}
        self._locks = {task_id: threading.Lock() for task_id in part.suites}
        self._digest = cache(self._digest_of)

    def pool(self, task_id: str, case: Case) -> Pool | None:
        with self._locks[task_id]:
            if case.encoded not in self._pools:
                (data,) = self.as_data(task_id, [case]).values()
                self._pools[case.encoded] = Pool(**data) if data else None
            return self._pools[case.encoded]

    def as_data(self, task_id: str, cases: Sequence[Case]) -> dict[str, dict[str, Any]]:
        """Give each case's pool by its key. A program is loaded once for all of the cases."""
        names = {case: f"{task_id}.{self._digest(task_id)}.{_name(case)}.pool.gz" for case in cases}
        missing = [case for case in cases if not (cache_folder() / names[case]).exists()]
        made = self._collect(task_id, missing) if missing else {}

        def work_out(case: Case) -> dict[str, Any]:
            return (made if case in made else self._collect(task_id, [case]))[case].as_data()

        return {
            case_key(case): remember(names[case], lambda case=case: work_out(case))  # type: ignore[misc]
            for case in cases
        }

    def _collect(self, task_id: str, cases: Sequence[Case]) -> dict[Case, "_Collection"]:
        catalogue = self._part.catalogues[task_id]
        collections = {case: _Collection() for case in cases}
        file = catalogue.task.file
        unedited = catalogue.variant("", []).sources[file]
        programs = (program.sources for program in catalogue.right_programs())
        for sources in (catalogue.reference, *programs):
            is_reference = sources is catalogue.reference
            origins = _origins(unedited, sources[file]) if catalogue.solution else None
            runner = self._runner_for(sources)
            for case, collection in collections.items():
                with suppress(Untraceable):
                    nodes = take_trace(runner, file, case, sources)
                    if is_reference or origins is None:
                        collection.add(nodes, sources, partial(_step, sources), is_reference)
                    else:
                        collection.add(nodes, sources, collection.steps(nodes, file, origins))
        return collections

    def _digest_of(self, task_id: str) -> str:
        catalogue = self._part.catalogues[task_id]
        paths = [
            *self._part.folder.glob("probes/*.py"),
            *self._part.folder.parent.glob("shared/*.py"),
            *(PACKAGE / name for name in RECORDING),
            *PACKAGE.glob("kit/standard/*.py"),
        ]
        inputs = [
            self._part.reference[catalogue.task.file],
            catalogue.solution,
            [way.edit for way in catalogue.right_ways],
            sorted(map(self._part.read, paths)),
        ]
        return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:12]


def _name(case: Case) -> str:
    return hashlib.sha256(case.encoded).hexdigest()[:16]


class _Collection:
    """A pool in the making. A value that several programs compute is kept once."""

    def __init__(self) -> None:
        self._known: list[dict[str, Any]] = []
        self._places: dict[object, int] = {}
        self._keys: dict[object, object] = {}
        self._results: list[list[int]] = []
        self._axes: list[tuple[Sequence[int], list[str]]] = []
        self._constants: set[float] = set()
        self._own_steps: dict[int, str] = {}  # by the line of the catalogue's own solution

    def as_data(self) -> dict[str, Any]:
        if not self._results:
            return {}
        constants = sorted(each for each in self._constants if abs(each) < 1e30)
        fields = {"known": self._known, "results": self._results, "axes": self._axes}
        return {**fields, "constants": constants}

    def steps(self, nodes: Sequence[Node], file: str, origins: Mapping[int, int]) -> StepAt:
        """Name the steps of a program that has no comments, by the values that it computes.

        A line of the catalogue's solution is in the step where the reference computes the same
        value. A line of a right way is in the step of the line that it replaces or follows.
        """
        found = {}
        for node in nodes:
            if node.values is not None and node.places and node.places[-1][0] == file:
                place = self._places.get(self._key(node))
                if place is not None and self._known[place]["in_reference"]:
                    found[origins[node.places[-1][1]]] = self._known[place]["step"]
        # The unedited solution is traced first, and its lines keep the steps that it showed.
        own = self._own_steps = found | self._own_steps

        def step_at(where: str, line: int) -> str:
            above = [each for each in own if where == file and each <= origins[line]]
            return own[max(above)] if above else ""

        return step_at

    def add(
        self,
        nodes: Sequence[Node],
        sources: Mapping[str, str],
        step_at: StepAt,
        is_reference: bool = False,
    ) -> None:
        # A probe that only builds a module has no result to compare.
        if nodes[-1].error or all(node.operation != RETURN for node in nodes):
            return
        places: dict[Node, int] = {}
        for node in nodes:
            self._constants.update(node.constants)
            parents = [places[each] for each in node.parents if each in places]
            if (
                node.operation == ASSIGN
                and node.is_tensor
                and len(node.parents) == len(parents) == 1
            ):
                if self._known[parents[0]]["shape"] == node.shape:
                    places[node] = parents[0]
                    continue
            if (node.values is not None and node.operation != FILL) or _is_last_fill(node):
                places[node] = self._keep(node, parents, step_at, is_reference)
        self._results.append([places[n] for n in nodes if n.operation == RETURN and n in places])
        if is_reference:
            self._axes = list(_named_shapes(nodes, sources))

    def _key(self, node: Node) -> object:
        """Rounding is slow, and most programs compute most values to the last bit."""
        assert node.values is not None
        kind = node.shape, node.kind, family(node)
        exact = kind, node.values.tobytes()
        if exact not in self._keys:
            self._keys[exact] = kind, (levelled(node.values).round(4) + 0).tobytes()
        return self._keys[exact]

    def _keep(self, node: Node, parents: list[int], step_at: StepAt, is_reference: bool) -> int:
        key = self._key(node)
        if key not in self._places:
            self._places[key] = len(self._known)
            self._known.append(
                {
                    "values": node.values,
                    "shape": node.shape,
                    "kind": node.kind,
                    "step": step_at(*node.places[-1]) if node.places else "",
                    "in_reference": is_reference,
                    "has_gradient": node.has_gradient,
                    "gradient": node.gradient,
                    "made_by": family(node),
                    "parents": [],
                }
            )
        place = self._places[key]
        kept = self._known[place]["parents"]
        kept += [each for each in parents if each not in kept and each != place]
        return place


def _origins(old: str, new: str) -> dict[int, int]:
    """For each line of `new`, give the line of `old` that it is, replaces or follows."""
    matcher = difflib.SequenceMatcher(None, old.split("\n"), new.split("\n"), autojunk=False)
    return {
        line + 1: min(old_start + line - start + 1, old_stop)
        for _, old_start, old_stop, start, stop in matcher.get_opcodes()
        for line in range(start, stop)
    }


def _is_last_fill(node: Node) -> bool:
    """Of a tensor that is filled piece by piece, only the whole is worth keeping."""
    return node.values is not None and all(each.operation != FILL for each in node.children)


def _step(sources: Mapping[str, str], file: str, line: int) -> str:
    """Read the nearest comment above that is like `# Step 3, the scores.`"""
    for text in reversed(sources[file].split("\n")[:line]):
        if found := STEP.match(text):
            return f"step {found[1]}"
        if "BEGIN SOLUTION" in text:
            break
    return ""


def _named_shapes(
    nodes: Sequence[Node], sources: Mapping[str, str]
) -> Iterator[tuple[Sequence[int], list[str]]]:
    """Pair the reference's shapes with their names, from its docstring and its comments."""
    results = [node for node in nodes if node.operation == RETURN]
    arguments, _, returns = _docstring(sources, *results[-1].places[0]).partition("Returns:")
    texts = {
        node: "".join(re.findall(rf"^ *{node.name}: (.*)", arguments, re.MULTILINE))
        for node in nodes
        if node.operation == GIVEN and node.name
    }
    for (file, line), node in {node.places[0]: node for node in nodes if node.places}.items():
        texts[node] = sources[file].split("\n")[line - 1].partition("#")[2]
    texts |= {
        n: f"({names})" for n, names in zip(results, NAMED_SHAPE.findall(returns), strict=False)
    }
    for node, text in texts.items():
        found = NAMED_SHAPE.search(text)
        if found and len(names := found[1].split(", ")) == len(node.shape):
            yield node.shape, names


def _docstring(sources: Mapping[str, str], file: str, line: int) -> str:
    for node in ast.walk(_parsed(sources[file])):
        if isinstance(node, ast.FunctionDef) and node.lineno <= line <= (node.end_lineno or 0):
            return ast.get_docstring(node) or ""
    return ""


@cache
def _parsed(text: str) -> ast.Module:
    return ast.parse(text)
