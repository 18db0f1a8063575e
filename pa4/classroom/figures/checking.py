"""Says, for each student's report, which of its figures the run records support."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice

from tqdm import tqdm

from pa4.classroom.figures.pdfs import NotRead, PdfReader
from pa4.classroom.figures.quotes import Quote, quotes_in
from pa4.classroom.ledger.facts import Report
from pa4.classroom.ledger.store import Ledger
from pa4.classroom.totals.total import Total
from pa4.classroom.wording import shortened
from pa4.kit.records import Figure

MOST_PDFS = 3  # of one upload
MOST_QUOTES = 600
MOST_IN_A_CELL = 12
Key = tuple[str, str]  # the files of a report, and of the figures of its run records


@dataclass(frozen=True)
class CheckedReport:
    quotes: Sequence[Quote] = ()
    why_not_read: str = ""

    @property
    def unsupported(self) -> list[Quote]:
        return [quote for quote in self.quotes if not quote.sources]

    def in_words(self) -> str:
        if self.why_not_read:
            return f"Not read, since {self.why_not_read}."
        if not self.quotes:
            return "Its text has no decimals or percentages."
        supported = len(self.quotes) - len(self.unsupported)
        sentence = f"{supported} of its {len(self.quotes)} numbers are in the run records."
        others = list(dict.fromkeys(f"{q.number} (page {q.page})" for q in self.unsupported))
        others = shortened(others, MOST_IN_A_CELL)
        return f"{sentence} These are not: {', '.join(others)}." if others else sentence


class CheckedReports:
    """Every report is read once, when this is made."""

    def __init__(self, ledger: Ledger, totals: Sequence[Total]) -> None:
        self._checked: dict[Key, CheckedReport] = {}
        keys = dict.fromkeys(key for total in totals for _, key in _pdfs_of(total))
        with closing(PdfReader()) as reader:
            for pdf, figures in tqdm(keys, "Reading reports", unit="PDF", disable=None, delay=1):
                self._checked[pdf, figures] = _check(pdf, ledger.figures(figures), ledger, reader)

    def of(self, total: Total) -> dict[Report, CheckedReport]:
        return {report: self._checked[key] for report, key in _pdfs_of(total)}

    def in_words(self, total: Total) -> str:
        checked = self.of(total)
        return " ".join(
            f"{report.name}: {each.in_words()}" if len(checked) > 1 else each.in_words()
            for report, each in checked.items()
        )


def _pdfs_of(total: Total) -> list[tuple[Report, Key]]:
    """Give nothing where there are no run records to compare a report with."""
    if total.reading is None or not (figures := total.reading.with_records.figures):
        return []
    pdfs = [each for each in total.reading.reports if each.name.lower().endswith(".pdf")]
    return [(report, (report.file, figures)) for report in pdfs[:MOST_PDFS]]


def _check(
    file: str, figures: Sequence[Figure], ledger: Ledger, reader: PdfReader
) -> CheckedReport:
    if not file:
        return CheckedReport(why_not_read="it is too large, or damaged")
    try:
        pages = reader.pages(ledger.path_of(file))
    except NotRead as reason:
        return CheckedReport(why_not_read=str(reason))
    quotes = list(islice(quotes_in(pages, figures), MOST_QUOTES + 1))
    if len(quotes) > MOST_QUOTES:
        return CheckedReport(why_not_read=f"it has more than {MOST_QUOTES} numbers")
    return CheckedReport(quotes)
