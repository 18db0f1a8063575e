"""Puts the release together."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path

from pa4.errors import UserError
from pa4.grading.cache import reuse
from pa4.grading.grader import Grader, GraderOf, cores
from pa4.release import corpus_files, handouts, home_checks, notebooks, rubric, student_files
from pa4.release.archive import zipped
from pa4.release.extras import can_make_pdfs, can_release_notebooks
from pa4.release.gradescope_zip import gradescope_zip, known_mistake_tables
from pa4.release.handed_out import withdraw_leaks
from pa4.release.leaks import refuse_leaks
from pa4.release.publishing import publish
from pa4.release.recording import describe
from pa4.release.texts import release_name
from pa4.spec.inputs import inputs_of
from pa4.spec.layout import COURSE_FILE
from pa4.spec.part import Part
from pa4.spec.settings import Course
from pa4.spec.starter import SOLUTION_FOLDER, SUFFIXES
from pa4.threads import thread_pool

STUDENTS_CONFIG = "nbgrader/for-students/nbgrader_config.py"
NO_PDF = "Skipped the PDFs, and wrote Markdown. For them: pip install pypandoc_binary typst"
NO_NOTEBOOKS = "Skipped the students' notebooks. For them, on Python 3.11 up: pip install nbgrader"


def build(
    course: Course,
    out: Path,
    with_licensed_data: bool,
    gate: Callable[[Sequence[Part], GraderOf], None] | None = None,
    only: str | None = None,
) -> Iterator[str]:
    """Write the release to `out`, and yield what to tell the instructor on the way.

    The `gate` sees the parts first, and raises if they must not be released. With `only`, that
    part gets a release of its own.
    """
    if course.root.is_relative_to(out.resolve()):
        raise UserError("--out must be a folder of its own, such as build.")
    parts = [Part(course, part_id) for part_id in ([only] if only else course.points)]
    first, is_alone = parts[0], bool(only)
    refuse_undecided_tasks(parts)
    refuse_unshipped_files(parts)
    # A part that is handed out later has its secrets too.
    every_part = first.all_parts if is_alone else parts
    starter = student_files.starter(parts)
    given = student_files.tools(parts, is_alone)
    if corpus_files.needs_data(parts):
        given |= home_checks.importers(course.root)
    sources = {part.id: notebooks.sources(part, is_alone) for part in parts}
    built: dict[str, bytes] = {}
    documents: dict[str, bytes] = {}
    with ExitStack() as stack, thread_pool(len(parts) + 1) as pool:

        @cache
        def grader_of(part_id: str) -> Grader:
            grader = Grader(Part(course, part_id), staff_workers=cores())
            return stack.enter_context(closing(grader))

        to_release = sources if can_release_notebooks() else {}
        releasing = pool.submit(notebooks.release, course, to_release)
        if gate:
            yield "Checking that the reference, the suites and the texts agree."
            gate(parts, grader_of)
        recordings = [pool.submit(_recorded, part, grader_of) for part in parts]

        yield "Making the handouts and the notebooks."
        yield from [] if can_make_pdfs() else [NO_PDF]
        yield from [] if can_release_notebooks() else [NO_NOTEBOOKS]
        for part in parts:
            yield from missing_texts(part)
            refuse_leaks(handout := handouts.sources(part, is_alone), every_part)
            documents |= handouts.typeset(handout)
        built |= _below("staff", handouts.for_staff(Part(course)))
        released = releasing.result()

        corpus, warning = corpus_files.prepared(parts, with_licensed_data)
        data = corpus_files.sample(parts) | corpus
        downloads = corpus_files.downloads(parts)
        for files in (starter, given, released, data, *downloads.values()):
            refuse_leaks(files, every_part)

        for part, recording in zip(parts, recordings, strict=True):
            yield f"Recording the public checks of part {part.id}."
            checks, tables = recording.result()
            refuse_leaks(checks, every_part)
            given |= checks
            built[f"gradescope-{part.id}.zip"] = gradescope_zip(part, tables)

    # The engine is the same in every course, so a line that it shares with a solution is chance.
    given |= home_checks.shared_files() | documents | data
    editable, student_zip = starter | released, release_name(first, is_alone)
    placed = student_files.held_back(first, editable) if is_alone else editable
    built[student_zip] = zipped(given | placed)
    built |= {name: zipped(files) for name, files in downloads.items()}
    built |= _below("starter", starter) | _below("handouts", documents)
    built |= _below("staff/solution", student_files.solution(course) | data)
    built |= _below("nbgrader", notebooks.course_folder(course, sources, starter | given))
    built[STUDENTS_CONFIG] = notebooks.students_config(out.resolve() / "nbgrader")
    kept = [each for part in every_part if is_alone and part.id != only for each in _own(part)]
    yield from publish(out, built, course, kept)
    yield from withdraw_leaks(out, every_part)

    yield f"Wrote {out / student_zip}. Hand this out."
    for task, file in first.given.items():
        if file in starter:
            yield f"It has the solution to {task}, since {COURSE_FILE} gives that task."
    if warning:
        yield f"Warning: {warning}"
    for part in parts:
        path = out / f"gradescope-{part.id}.zip"
        yield f"Wrote {path}. On Gradescope, enter {part.total:g} autograder points."
    for name in downloads:
        yield f"Wrote {out / name}. Students unpack it beside their code."
    yield f"Wrote starter/ and handouts/ in {out}, and staff/ and nbgrader/, which are for staff."


def _recorded(part: Part, grader_of: GraderOf) -> tuple[dict[str, bytes], dict[str, bytes]]:
    """Give a part's checks at home, and its tables of known mistakes."""

    def record() -> list[dict[str, bytes]]:
        grader = grader_of(part.id)
        return [home_checks.part_files(grader), known_mistake_tables(grader)]

    checks, tables = reuse("recorded", [inputs_of(part), describe(part)], record)
    return checks, tables


def _own(part: Part) -> list[str]:
    """Give patterns of the built files that belong to one part alone."""
    corpus = part.declared.corpus
    return [
        release_name(part, is_alone=True),
        f"gradescope-{part.id}.zip",
        f"handouts/handout-{part.id}.*",
        f"nbgrader/source/{part.id}/*",
        *([f"data-{corpus.folder}.zip"] if corpus else []),
    ]


def refuse_undecided_tasks(parts: Sequence[Part]) -> None:
    """The part's other tasks may need such a task, and its solution is not ours to publish."""
    for part in parts:
        for task in part.ungraded:
            if task not in part.given:
                raise UserError(
                    f"Task {task} has no points in [points.{part.id}]. Give it some or, to publish "
                    f'its solution in the starter, add "{task}" to `give` in {COURSE_FILE}. '
                    "Nothing was built."
                )


def refuse_unshipped_files(parts: Sequence[Part]) -> None:
    for part in parts:
        for name in part.declared.files:
            path = part.course.root / SOLUTION_FOLDER / name
            if path.is_file() and path.suffix not in SUFFIXES:
                raise UserError(
                    f"Part {part.id} lists {name}, but students and the grader get only "
                    f"{' and '.join(SUFFIXES)} files from {SOLUTION_FOLDER}/. Put its content in a "
                    "module. Nothing was built."
                )


def missing_texts(part: Part) -> Iterator[str]:
    for task in handouts.undescribed(part):
        yield f"Warning: handouts/{part.id}.md never names `{task}`. Describe that task there."
    yield from rubric.undescribed(part.course, part.id)


def _below(folder: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {f"{folder}/{name}": content for name, content in files.items()}
