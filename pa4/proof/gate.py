"""What must hold before a course is built: its reference, suites and texts tell one story.

This is a quick form of `pa4 verify`, with a look at the texts. It names no mistakes and no lines.
"""

import ast
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing

from tqdm import tqdm

from pa4.errors import UserError
from pa4.grading.cache import reuse
from pa4.grading.grader import Grader, GraderOf, cores
from pa4.intake import read_submission
from pa4.kit.judge.judging import Judge
from pa4.kit.judge.verdicts import Verdict
from pa4.kit.runtime.replies import RESEEDED, Case, Reply, Trouble
from pa4.kit.suite import Suite
from pa4.sandbox.session import Session
from pa4.spec.catalogue import refuse_stale
from pa4.spec.inputs import digests, files_below, inputs_of
from pa4.spec.layout import bundled_root
from pa4.spec.part import Part
from pa4.spec.starter import SOLUTION_FOLDER, regions
from pa4.threads import thread_pool

RIGHT_EXAMPLE = "examples/all-right"
UNWRITTEN = (Trouble.MISSING, Trouble.UNLOADED, Trouble.NOT_STARTED)
CANNOT_FORGIVE = (
    "cannot be forgiven, since its results do not show whether the rest of the code is right. "
    "Take it out of `forgive`."
)


def refuse_disagreement(parts: Sequence[Part], grader_of: GraderOf) -> None:
    """List every problem at once, so that one pass can mend them all."""
    refuse_stale(catalogue for part in parts for catalogue in part.catalogues.values())
    starting = threading.Lock()

    def problems_of(part: Part, suite: Suite) -> list[str]:
        def work_out() -> list[str]:
            with starting:
                grader = grader_of(part.id)
            with closing(Session(grader.sandbox, part.reference)) as session:
                found = list(_problems(grader, grader.part.suites[suite.task.id], session))
            if found:
                # A failure is never kept, in case the machine was the cause.
                raise _Disagreement(*found)
            return []

        examples = digests(part.course.root, files_below(part.course.root / RIGHT_EXAMPLE))
        inputs = [inputs_of(part, suite.task.id), examples, list(_stale_texts(part, suite))]
        try:
            reuse("gate", inputs, work_out)
        except _Disagreement as disagreement:
            return [f"{suite.task.id}: {problem}" for problem in disagreement.args]
        return []

    jobs = [(part, task) for part in parts for task in part.suites]
    # A job often waits for its worker, or for the reference, so one more keeps the cores busy.
    with thread_pool(cores() + 1) as pool:
        found = {
            (part.id, task): pool.submit(problems_of, part, part.suites[task])
            for part, task in sorted(jobs, key=lambda job: -len(job[0].catalogues[job[1]].mistakes))
        }
        for future in tqdm(found.values(), unit="task", disable=None, leave=False, delay=2):
            future.result()
    problems = [problem for part, task in jobs for problem in found[part.id, task].result()]
    if problems:
        raise UserError(
            "\n".join(["The course fails its own tests. Nothing was built.", *problems])
        )


class _Disagreement(Exception):
    """Its arguments are one task's problems."""


def _problems(grader: Grader, suite: Suite, session: Session) -> Iterator[str]:
    """Staff wrote all of these programs, so they can take turns in one worker."""
    part, catalogue = grader.part, grader.part.catalogues[suite.task.id]

    def reseeded(file: str, case: Case) -> Reply:
        """A student with a forgiven mistake need not draw the numbers that our program does."""
        return session(file, case.but("", RESEEDED + case.probe))

    def failure(sources: Mapping[str, str], forgives: bool = False) -> Verdict | None:
        session.switch(sources)
        if forgives:
            judge = Judge(part.suites, reseeded, grader.answers, part.course.limits.task_seconds)
        else:
            judge = grader.judge(session, grader.answers.strict(), explains=False)
        verdicts = (judge.verdict(suite, c) for each, c in part.checks if each is suite)
        return next((verdict for verdict in verdicts if not verdict.passed), None)

    def is_wrong(sources: Mapping[str, str]) -> bool:
        verdict = failure(sources)
        return verdict is not None and verdict.trouble not in UNWRITTEN

    if verdict := failure(part.reference):
        yield f"the reference fails its own checks. {verdict.message}"
        return
    mend = f"Mend it in autograder/{part.id}/catalogue/, or mend the checks."
    failures = {right.name: failure(right.sources) for right in catalogue.right_programs()}
    if failing := {name: verdict for name, verdict in failures.items() if verdict}:
        name, verdict = next(iter(failing.items()))
        others = f" So do {len(failing) - 1} more." if len(failing) > 1 else ""
        yield f"the right way `{name}` loses points.{others} {mend} It was told: {verdict.message}"
    first_forms = {wrong.name: wrong for wrong in reversed(list(catalogue.combinations(1)))}
    for name, wrong in first_forms.items():
        if not failure(wrong.sources):
            yield f"the mistake {name} keeps full marks. {mend}"
        elif name in part.course.forgive and failure(wrong.sources, forgives=True):
            yield f"the mistake {name} {CANNOT_FORGIVE}"

    example = part.course.root / RIGHT_EXAMPLE
    if example.is_dir() and not part.read.changes:  # It is written for the default variant.
        if is_wrong(read_submission(example, part).sources):
            yield f"{RIGHT_EXAMPLE} loses points. Mend it, or delete it."
    if stale := list(_stale_texts(part, suite)):
        shipped = _as_shipped(part, f"{SOLUTION_FOLDER}/{suite.task.file}")
        if is_wrong({**part.reference, suite.task.file: shipped}):
            for text in stale:
                yield f"the reference behaves in a new way, but {text} still describes the old one."


def _as_shipped(part: Part, name: str) -> str:
    """A file of the course that came with pa4, in this course's variant."""
    path = bundled_root() / name
    text = path.read_text(encoding="utf-8-sig") if path.is_file() else ""
    return part.read.apply(part.course.root / name, text)


def _stale_texts(part: Part, suite: Suite) -> Iterator[str]:
    """Yield the texts that are as they were shipped, though the task's file is not.

    No program can tell whether prose is true, but it can tell that nobody has touched it.
    """
    task, root = suite.task, part.course.root
    shipped = _as_shipped(part, f"{SOLUTION_FOLDER}/{task.file}")
    if shipped in ("", part.reference[task.file]):
        return
    if _docstrings(part.reference[task.file], task.id) == _docstrings(shipped, task.id):
        yield f"its docstring in {SOLUTION_FOLDER}/{task.file}"
    for path in (*root.glob(f"handouts/{part.id}.md"), *root.glob(f"notebooks/{part.id}/*.md")):
        name = path.relative_to(root).as_posix()
        own = _sections(part.read(path), task.id)
        if own and own == _sections(_as_shipped(part, name), task.id):
            yield f"its section of {name}"


def _docstrings(text: str, task_id: str) -> list[str | None]:
    lines = [each.begin for each in regions(text.splitlines(True), "") if each.task == task_id]
    return [
        ast.get_docstring(node)
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.FunctionDef)
        and any(node.lineno < line < (node.end_lineno or 0) for line in lines)
    ]


def _sections(markdown: str, task_id: str) -> list[str]:
    """The sections that name a task in their heading, or that hold its cell of a notebook."""
    sections = re.split(r"^(?=#{2,} )", markdown, flags=re.MULTILINE)
    return [
        each
        for each in sections
        if f"`{task_id}`" in each.partition("\n")[0] or f"<!-- answer {task_id} -->" in each
    ]
