"""Notes whether an upload has its report and run records, and what those show."""

import re
from collections.abc import Sequence
from contextlib import suppress

from pa4.intake.listing import DOCUMENTS, File, Refused
from pa4.intake.packing import PROMPT
from pa4.intake.records import Records
from pa4.kit.runtime.values import printable
from pa4.spec.part import Part
from pa4.spec.starter import SOLUTION_FOLDER

MOST_MB = 2
LEAST_OWN_WORDS = 15  # more than a name and the title of the course
# What an instructor hands out comes back in many uploads.
NOT_REPORTS = re.compile(r"handout|rubric", re.IGNORECASE)


def reports_in(files: Sequence[File]) -> list[File]:
    pdfs = (f for f in files if f.suffix == ".pdf" and not NOT_REPORTS.search(f.path.name))
    return sorted(pdfs, key=_likeliest_first)


def documents_in(files: Sequence[File], part: Part) -> list[File]:
    """Give all that may be the report. A PDF may be only a figure, whatever its name."""
    pdfs = reports_in(files)
    found = [f for f in files if f.suffix in DOCUMENTS and not NOT_REPORTS.search(f.path.name)]
    for file in (f for f in files if f.suffix == ".md" and "report" in f.path.name.lower()):
        with suppress(Refused):
            if _is_filled_in("\n".join(file.text(MOST_MB).splitlines()), part):
                found.append(file)
    printed = {file.path.stem for file in pdfs}
    return pdfs + sorted((f for f in found if f.path.stem not in printed), key=_likeliest_first)


def _is_filled_in(text: str, part: Part) -> bool:
    """Some students write under the template's prompts, and leave those in."""
    if not PROMPT.search(text):
        return True
    templates = (part.course.root / SOLUTION_FOLDER).rglob("*.md")
    known = {word for path in templates for word in part.read(path).split()}
    return sum(word not in known for word in text.split()) >= LEAST_OWN_WORDS


def _likeliest_first(file: File) -> tuple[int, ...]:
    return -file.attempt, "report" not in file.path.name.lower(), -file.uploaded, -file.size


def inspect_report(files: Sequence[File], records: Records, part: Part) -> dict[str, str]:
    """Give a text for "pdf", for "records", and for each line of the rubric."""
    if part.report is None:
        return {}
    pdfs = [str(file.path) for file in reports_in(files)]
    runs = sorted({run.summary for run in records.sound}, key=repr)
    texts = {
        "pdf": f"Found {', '.join(pdfs[:3])}." if pdfs else "Found no PDF.",
        "records": records.in_words(),
        **(part.report.evidence(runs) if runs else {}),
    }
    return {name: printable(text, 500) for name, text in texts.items()}
