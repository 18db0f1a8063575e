"""Records what the public checks and the hints need, so that they run without the reference."""

import io
import zipfile
from collections.abc import Callable
from typing import Any

from tqdm import tqdm

from pa4.errors import GraderError
from pa4.grading.cache import pack
from pa4.grading.grader import Grader, cores
from pa4.kit.judge.diagnosis import observe
from pa4.kit.judge.examining import public_cases, study_cases
from pa4.kit.judge.excusing import Failing
from pa4.kit.judge.recorded import FORMAT, case_key
from pa4.kit.judge.verdicts import run_check
from pa4.kit.runtime.replies import Case, Reply, Runner
from pa4.kit.runtime.values import dumps
from pa4.kit.suite import Suite, code_for
from pa4.spec.catalogue import Variant
from pa4.spec.part import Part
from pa4.threads import thread_pool


def describe(part: Part) -> dict[str, Any]:
    """Give what `RecordedPart` reads. A part that declares no outputs gets two of its own name."""
    return {
        "place": list(part.course.points).index(part.id),
        "tasks": list(part.suites),
        "starter": part.starter,
        "names": {file: sorted(part.written_names[file]) for file in part.files},
        "namesakes": {file: sorted(part.namesakes(file)) for file in part.files},
        "outputs": part.declared.outputs or (f"report-{part.id}.pdf", f"runs/{part.id}/*"),
        "hand_in": part.report.HAND_IN if part.report else {},
        "least_epochs": getattr(part.report, "LEAST_EPOCHS", 2),
    }


def _record_beside_the_tables(grader: Grader, record_task: Callable[[str], None]) -> None:
    """Record each task, and fill the cache with its pools and its tables of known mistakes."""
    part, answers = grader.part, grader.answers

    def store_traces(task: str) -> None:
        answers.pools.as_data(task, _traced_cases(grader, task))
        answers.known_mistakes.marks(task)

    def store_behaviours(task: str) -> None:
        if part.suites[task].clues:
            answers.known_mistakes.behaviours(task, mistakes=2)

    # The longest jobs come first, so that no core is left idle at the end.
    largest_first = sorted(part.suites, key=lambda task: -len(part.catalogues[task].mistakes))
    with thread_pool(cores()) as pool:
        kinds = (store_traces, store_behaviours, record_task)
        jobs = [pool.submit(kind, task) for kind in kinds for task in largest_first]
        for job in tqdm(jobs, part.id, leave=False, unit="table", disable=None, delay=2):
            job.result()


def _traced_cases(grader: Grader, task: str) -> list[Case]:
    suite, reference = grader.part.suites[task], grader.answers.reference
    return [*public_cases(suite, reference), *study_cases(suite, reference)]


def record(grader: Grader) -> bytes:
    part, answers = grader.part, grader.answers
    values: dict[str, Any] = {}
    forgiven: dict[str, list[Any]] = {}  # by check: some mistakes, and how they fail it

    def reference(file: str, case: Case) -> Reply:
        reply = answers.reference(file, case)
        values[case_key(case)] = reply.value
        return reply

    def failures(suite: Suite, runner: Runner) -> dict[str, Failing]:
        if suite.clues:
            code = code_for(suite, None, runner, reference)
            observe(suite.clues, code)
            if hasattr(suite.clues, "advice"):
                suite.clues.advice(code)
        public = (check for check in suite.checks if check.public)
        verdicts = {c: run_check(c, code_for(suite, c, runner, reference)) for c in public}
        return {
            f"{suite.task.id} {check.name}": verdict.failing
            for check, verdict in verdicts.items()
            if not verdict.passed
        }

    def record_task(task: str) -> None:
        suite = part.suites[task]
        if failed := failures(suite, answers.reference):
            raise GraderError(f"The reference fails {min(failed)}.")
        for case in public_cases(suite, answers.reference):  # A student may ask to see any one.
            if not answers.reference(suite.task.file, case).trouble:
                reference(suite.task.file, case)
        # Wrong code takes other branches of a check, which may ask for other values.
        first_forms: dict[str, Variant] = {}
        for form in part.catalogues[task].combinations(1):
            first_forms.setdefault(form.name, form)
        for form in first_forms.values():
            failures(suite, _asking_once(answers.runner_for(form.sources)))
        for form in answers.forgiven_programs(task):
            for name, failing in failures(suite, answers.runner_for(form.sources)).items():
                forgiven.setdefault(name, []).append([form.mistakes, failing.tried, failing.words])

    _record_beside_the_tables(grader, record_task)

    diagnosed = [task for task, suite in part.suites.items() if suite.clues]
    recording = {
        "format": FORMAT,
        **describe(part),
        "values": dict(sorted(values.items())),
        "forgiven": dict(sorted(forgiven.items())),
        "shows_lines": answers.shows_lines,
        "hints": {task: answers.hints(task) for task in part.suites},
        "marks": {
            key: [[name, [[summary] for summary, _ in marks]] for name, marks in forms]
            for task in part.suites
            for key, forms in answers.known_mistakes.marks(task).items()
        },
        "behaviours": {
            task: [[vars(known) for known in answers.behaviours(task, count)] for count in (1, 2)]
            for task in diagnosed
        },
    }
    return pack(recording)


def _asking_once(runner: Runner) -> Runner:
    """A task's checks share most of their cases."""
    replies: dict[bytes, Reply] = {}

    def run(file: str, case: Case) -> Reply:
        if case.encoded not in replies:
            replies[case.encoded] = runner(file, case)
        return replies[case.encoded]

    return run


def record_pools(grader: Grader) -> bytes:
    """Give a zip of what right solutions compute on each public case: numbers, and no code."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for task in grader.part.suites:
            pools = grader.answers.pools.as_data(task, _traced_cases(grader, task))
            for key, pool in pools.items():
                if pool and key not in archive.namelist():
                    content = dumps(without_operations(pool))
                    archive.writestr(zipfile.ZipInfo(key), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def without_operations(pool: dict[str, Any]) -> dict[str, Any]:
    """Any mark of an operation, even a checksum, is undone by trying each of torch's names."""
    return {**pool, "known": [{**known, "made_by": None} for known in pool["known"]]}
