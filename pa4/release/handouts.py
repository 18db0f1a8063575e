"""Builds the Markdown in handouts/ to PDF, without TeX."""

import shutil
import tempfile
from pathlib import Path

from pa4.errors import UserError
from pa4.kit.runtime.loader import Program
from pa4.release.extras import can_make_pdfs
from pa4.release.texts import fill_in
from pa4.spec.part import Part

STAFF_GUIDE = "staff-guide"
LAYOUT = Path(__file__).with_name("templates") / "layout.typ"


def for_students(part: Part) -> dict[str, bytes]:
    """Build a part's handout. The reference works out its examples and draws its pictures."""
    source = part.course.root / "handouts"
    if not (source / f"{part.id}.md").exists():
        return {}
    with tempfile.TemporaryDirectory() as temporary:
        folder, examples = Path(temporary), {}
        (folder / "pictures").mkdir()
        if (source / f"{part.id}_examples.py").exists():
            module = part.import_from(source, f"{part.id}_examples")
            examples = module.work_out(Program(part.reference), folder / "pictures")
        text = fill_in(source / f"{part.id}.md", part, example=examples)
        return _document(f"handout-{part.id}", text, folder)


def undescribed(part: Part) -> list[str]:
    """The tasks that the part's handout never names. Its table of points has them all anyway."""
    path = part.course.root / "handouts" / f"{part.id}.md"
    text = path.read_text(encoding="utf-8-sig") if path.exists() else ""
    return [task for task in part.suites if f"`{task}`" not in text]


def for_staff(part: Part) -> dict[str, bytes]:
    source = part.course.root / "handouts"
    with tempfile.TemporaryDirectory() as temporary:
        if (source / "figures").is_dir():
            shutil.copytree(source / "figures", Path(temporary, "figures"))
        return _document(STAFF_GUIDE, fill_in(source / f"{STAFF_GUIDE}.md", part), Path(temporary))


def _document(name: str, text: str, folder: Path) -> dict[str, bytes]:
    """Give the PDF or, without the tools for one, the Markdown and its pictures."""
    if not can_make_pdfs():
        pictures = {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.glob("*/*")}
        return {f"{name}.md": text.encode(), **pictures}
    import pypandoc
    import typst

    try:
        body = pypandoc.convert_text(text, "typst", "markdown-citations")
        source = (LAYOUT.read_text(encoding="utf-8") + body).encode()
        pdf: bytes = typst.compile(source, root=folder, ignore_system_fonts=True)
    except RuntimeError as error:
        raise UserError(f"Could not make {name}.pdf: {error}") from None
    return {f"{name}.pdf": pdf}
