"""Puts the release together."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from pa4.errors import UserError
from pa4.grading.grader import Grader
from pa4.release import corpus_files, handouts, home_checks, notebooks, student_files
from pa4.release.archive import zipped
from pa4.release.extras import can_make_pdfs, can_release_notebooks
from pa4.release.gradescope_zip import gradescope_zip
from pa4.release.handed_out import withdraw_leaks
from pa4.release.leaks import refuse_leaks
from pa4.release.publishing import publish
from pa4.spec.layout import COURSE_FILE
from pa4.spec.part import Part
from pa4.spec.settings import Course
from pa4.spec.starter import SOLUTION_FOLDER, SUFFIXES

STUDENTS_CONFIG = "nbgrader/for-students/nbgrader_config.py"
NO_PDF = "Skipped the PDFs, and wrote Markdown. For them: pip install pypandoc_binary typst"
NO_NOTEBOOKS = "Skipped the students' notebooks. For them, on Python 3.11 up: pip install nbgrader"


def build(
    course: Course,
    out: Path,
    with_licensed_data: bool,
    gate: Callable[[Sequence[Grader]], None] | None = None,
) -> Iterator[str]:
    """Write the release to `out`, and yield what to tell the instructor on the way.

    The `gate` sees the parts first, and raises if they must not be released.
    """
    if course.root.is_relative_to(out.resolve()):
        raise UserError("--out must be a folder of its own, such as build.")
    parts = [Part(course, part_id) for part_id in course.points]
    refuse_undecided_tasks(parts)
    refuse_unshipped_files(parts)
    starter = student_files.starter(course)
    working = starter | student_files.tools(parts) | home_checks.shared_files()
    built: dict[str, bytes] = {}
    with ExitStack() as stack:
        graders = [stack.enter_context(closing(Grader(part))) for part in parts]
        if gate:
            yield "Checking that the reference, the suites and the texts agree."
            gate(graders)
        for grader in graders:
            yield f"Recording the public checks of part {grader.part.id}."
            working |= home_checks.part_files(grader)
            built[f"gradescope-{grader.part.id}.zip"] = gradescope_zip(grader)

    if not can_make_pdfs():
        yield NO_PDF
    documents: dict[str, bytes] = {}
    for part in parts:
        yield from missing_texts(part)
        refuse_leaks(handout := handouts.sources(part), parts)
        documents |= handouts.typeset(handout)

    sources = {part.id: notebooks.sources(part) for part in parts}
    released = notebooks.release(course, sources) if can_release_notebooks() else {}
    if not can_release_notebooks():
        yield NO_NOTEBOOKS

    corpus, warning = corpus_files.prepared(course, with_licensed_data)
    data = corpus_files.sample(course) | corpus
    downloads = corpus_files.downloads(course)
    for files in (working, released, data, *downloads.values()):
        refuse_leaks(files, parts)

    beside_notebooks = working | documents | data
    built["student.zip"] = zipped(beside_notebooks | released)
    built |= {name: zipped(files) for name, files in downloads.items()}
    built |= _below("starter", starter) | _below("handouts", documents)
    built |= _below("staff", handouts.for_staff(parts[0]))
    built |= _below("staff/solution", student_files.solution(course) | data)
    built |= _below("nbgrader", notebooks.course_folder(course, sources, beside_notebooks))
    built[STUDENTS_CONFIG] = notebooks.students_config(out.resolve() / "nbgrader")
    yield from publish(out, built, course)
    yield from withdraw_leaks(out, parts)

    yield f"Wrote {out / 'student.zip'}. Hand this out."
    for task, file in parts[0].given.items():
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


def _below(folder: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {f"{folder}/{name}": content for name, content in files.items()}
