"""Builds the Markdown in handouts/ to PDF, without TeX."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pa4.errors import UserError
from pa4.files import write_whole
from pa4.grading.cache import reuse
from pa4.kit.runtime.loader import Program
from pa4.release.extras import can_make_pdfs
from pa4.release.rubric import STAFF_GUIDE
from pa4.release.texts import fill_in
from pa4.spec.inputs import digests, files_below, inputs_of
from pa4.spec.part import Part

LAYOUT = Path(__file__).with_name("templates") / "layout.typ"


def sources(part: Part, is_alone: bool = False) -> dict[str, bytes]:
    """Give a part's handout as Markdown and pictures, both worked out by the reference."""
    source = part.course.root / "handouts"
    if not (source / f"{part.id}.md").exists():
        return {}
    examples, pictures = {}, {}
    if (source / f"{part.id}_examples.py").exists():
        used = [path for path in files_below(source) if path.suffix != ".md"]
        inputs = [inputs_of(part), part.reference, digests(source, used)]
        examples, pictures = reuse("examples", inputs, lambda: _work_out(part, source))
    text = fill_in(source / f"{part.id}.md", part, is_alone, example=examples)
    return {f"handout-{part.id}.md": text.encode(), **pictures}


def _work_out(part: Part, source: Path) -> tuple[Any, dict[str, bytes]]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "pictures").mkdir()
        module = part.import_from(source, f"{part.id}_examples")
        examples = module.work_out(Program(part.reference), folder / "pictures")
        return examples, _files_in(folder, "pictures")


def undescribed(part: Part) -> list[str]:
    """The tasks that the part's handout never names. Its table of points has them all anyway."""
    path = part.course.root / "handouts" / f"{part.id}.md"
    text = path.read_text(encoding="utf-8-sig") if path.exists() else ""
    return [task for task in part.suites if f"`{task}`" not in text]


def for_staff(part: Part) -> dict[str, bytes]:
    source = part.course.root / "handouts"
    text = fill_in(source / f"{STAFF_GUIDE}.md", part)
    return typeset({f"{STAFF_GUIDE}.md": text.encode(), **_files_in(source, "figures")})


def _files_in(parent: Path, folder: str) -> dict[str, bytes]:
    paths = (path for path in sorted((parent / folder).rglob("*")) if path.is_file())
    return {path.relative_to(parent).as_posix(): path.read_bytes() for path in paths}


def typeset(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Make a PDF of a Markdown file, which comes first, and its pictures, if the tools are here.

    The PDF can hold nothing but these files, so they are what the leak check reads.
    """
    if not files or not can_make_pdfs():
        return dict(files)
    pdfs: dict[str, bytes] = reuse("pdf", dict(files), lambda: _typeset(files))
    return pdfs


def _typeset(files: Mapping[str, bytes]) -> dict[str, bytes]:
    import pypandoc
    import typst

    markdown = next(iter(files))
    name = markdown.removesuffix(".md") + ".pdf"
    with tempfile.TemporaryDirectory() as temporary:
        for file, content in files.items():
            write_whole(Path(temporary, file), content)
        try:
            body = pypandoc.convert_text(files[markdown].decode(), "typst", "markdown-citations")
            source = (LAYOUT.read_text(encoding="utf-8") + body).encode()
            pdf: bytes = typst.compile(source, root=Path(temporary), ignore_system_fonts=True)
        except RuntimeError as error:
            details = getattr(error, "diagnostic", None) or error  # This quotes the line.
            raise UserError(f"Could not make {name} from {markdown}: {details}") from None
    return {name: pdf}
