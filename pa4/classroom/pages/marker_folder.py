"""A folder that a marker can take to any computer: their sheet, their PDFs, and a page."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from pa4.classroom.book import Book
from pa4.classroom.figures.checking import CheckedReports
from pa4.classroom.ledger.facts import Report
from pa4.classroom.pages.class_page import load_template
from pa4.classroom.sheets.sheet import marker_of
from pa4.classroom.tables import heading
from pa4.classroom.totals.total import Total
from pa4.files import write_whole

FOLDER, REPORTS = "markers", "reports"
DIGITS = 8  # of a report's digest, in its name


def folder_for(sheet: Path) -> Path:
    return sheet.parent / FOLDER / marker_of(sheet)


def links_of(total: Total) -> dict[str, Report]:
    """Give each report by its path in the folder. A new version has a new name."""
    name = heading(total.student.person.name)[:40].replace("_", "-") or "student"
    return {
        f"{REPORTS}/{name}-{report.file[:DIGITS]}{Path(report.file).suffix}": report
        for report in (total.reading.reports if total.reading else ())
        if report.file
    }


def write_marker_folder(
    book: Book,
    sheet: Path,
    totals: Sequence[Total],
    reports: CheckedReports,
    guide: Mapping[str, bytes],
) -> None:
    """Write all but the sheet. A PDF that the marker has written on is left as it is.

    `guide` has the staff guide, and then its pictures.
    """
    folder = folder_for(sheet)
    wanted = {folder / link: report for total in totals for link, report in links_of(total).items()}
    for path in set(folder.glob(f"{REPORTS}/*")) - wanted.keys():
        if _is_as_written(path):
            path.unlink()
    for path, report in wanted.items():
        if not path.exists():
            write_whole(path, book.ledger.content(report.file))
    for name, content in guide.items():
        write_whole(folder / name, content)
    page = load_template("marker.html").render(
        part=book.part,
        sheet=sheet.name,
        marker=marker_of(sheet),
        rubric=book.rubric,
        comments=book.comments.comments,
        totals=totals,
        guide=next(iter(guide), ""),
        links_of=links_of,
        evidence_of=lambda total: _evidence_of(total, list(book.rubric)),
        reports=reports,
    )
    write_whole(folder / "index.html", page.encode(errors="replace"))


def _evidence_of(total: Total, lines: Sequence[str]) -> dict[str, str]:
    """Give what the records show. What is so of every line is said once, with the records."""
    evidence = total.reading.evidence if total.reading else {}
    by_line = {line: re.split(r"(?<=\.) ", evidence[line]) for line in lines if line in evidence}
    first, *others = by_line.values() or [[]]
    common = [each for each in first[1:] if others and all(each in own for own in others)]
    shown = {"Run records": [evidence.get("records", ""), *common]}
    shown |= {line: [s for s in own if s not in common] for line, own in by_line.items()}
    return {name: " ".join(sentences) for name, sentences in shown.items() if any(sentences)}


def _is_as_written(path: Path) -> bool:
    digest = re.search(rf"-([0-9a-f]{{{DIGITS}}})$", path.stem)
    if not (digest and path.is_file()):
        return False
    return hashlib.sha256(path.read_bytes()).hexdigest().startswith(digest[1])
