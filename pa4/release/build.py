"""Puts the release together."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from pa4.errors import UserError
from pa4.files import write_whole
from pa4.grading.grader import Grader
from pa4.release import corpus_files, handouts, home_checks, notebooks, student_files
from pa4.release.archive import write_zip
from pa4.release.extras import can_make_pdfs, can_release_notebooks
from pa4.release.gradescope_zip import write_gradescope_zip
from pa4.release.leaks import refuse_leaks
from pa4.spec.part import Part
from pa4.spec.settings import Course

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
    starter = student_files.starter(course)
    working = starter | student_files.tools(parts) | home_checks.shared_files()
    with ExitStack() as stack:
        graders = [stack.enter_context(closing(Grader(part))) for part in parts]
        if gate:
            yield "Checking that the reference, the suites and the texts agree."
            gate(graders)
        for grader in graders:
            yield f"Recording the public checks of part {grader.part.id}."
            working |= home_checks.part_files(grader)
        working |= corpus_files.sample(course)

        if not can_make_pdfs():
            yield NO_PDF
        for_students = {
            name: pdf for part in parts for name, pdf in handouts.for_students(part).items()
        }
        sources = {part.id: notebooks.sources(part) for part in parts}
        for part in parts:
            yield from missing_texts(part)
        released = notebooks.release(course, sources) if can_release_notebooks() else {}
        if not can_release_notebooks():
            yield NO_NOTEBOOKS
        corpus, warning = corpus_files.prepared(course, with_licensed_data)
        files = working | for_students | released
        for_staff = handouts.for_staff(parts[0])
        refuse_leaks(files, parts)

        write_zip(out / "student.zip", files | corpus)
        yield f"Wrote {out / 'student.zip'}. Hand this out."
        if warning:
            yield f"Warning: {warning}"
        for grader in graders:
            path = out / f"gradescope-{grader.part.id}.zip"
            write_gradescope_zip(grader, path)
            yield f"Wrote {path}. On Gradescope, enter {grader.part.total:g} autograder points."

    for name, content in corpus_files.downloads(course).items():
        write_zip(out / name, content)
        yield f"Wrote {out / name}. Students unpack it beside their code."
    _write(out / "starter", starter)
    _write(out / "handouts", for_students)
    data = corpus_files.sample(course) | corpus
    _write(out / "staff", for_staff)
    _write(out / "staff" / "solution", student_files.solution(course) | data)
    beside = working | for_students | corpus
    _write(out / "nbgrader", notebooks.course_folder(course, sources, beside))
    yield f"Wrote starter/ and handouts/ in {out}, and staff/ and nbgrader/, which are for staff."


def missing_texts(part: Part) -> Iterator[str]:
    for task in handouts.undescribed(part):
        yield f"Warning: handouts/{part.id}.md never names `{task}`. Describe that task there."


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        write_whole(folder / name, content)
