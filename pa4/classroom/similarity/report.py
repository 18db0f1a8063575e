"""Writes the ranked pairs: as a table, and side by side on one offline page."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from pa4.classroom.similarity.ranking import Comparison, Pair
from pa4.classroom.similarity.shapes import Shape, Span
from pa4.classroom.similarity.works import Work
from pa4.classroom.tables import write_table
from pa4.files import replacing

TEMPLATES = Path(__file__).with_name("templates")
HEADER = (
    *("rank", "score", "first", "first_upload", "second", "second_upload", "second_term"),
    *("mistakes_in_common", "matching_tasks", "whole"),
)
RARE_SHARE = 0.02  # of the uploads
MOST_LINES = 400  # of one file, on the page


@dataclass(frozen=True)
class ShownLine:
    number: int
    text: str
    holders: int | None  # how many uploads have its rarest match with the other side


def write_pairs(path: Path, tasks: Sequence[str], pairs: Sequence[Pair]) -> None:
    rows = (
        (
            *(rank, round(pair.score, 1), pair.first.names, pair.first.key),
            *(pair.second.names, pair.second.key, pair.second.term),
            "; ".join(f"{fault} ({count} uploads)" for fault, count in pair.faults),
            "; ".join(pair.matching_tasks),
            *(round(score, 1) for score in (pair.whole, *pair.tasks.values())),
        )
        for rank, pair in enumerate(pairs, start=1)
    )
    write_table(path, [*HEADER, *(f"task {task}" for task in tasks)], rows)


def write_page(path: Path, part_id: str, comparison: Comparison, pairs: Sequence[Pair]) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pieces = environment.get_template("pairs.html").generate(
        part_id=part_id,
        size=len(comparison.works),
        rare=max(2, round(RARE_SHARE * len(comparison.works))),
        most_lines=MOST_LINES,
        pairs=pairs,
        side_by_side=lambda pair: _side_by_side(comparison, pair),
    )
    with replacing(path) as file:
        file.writelines(piece.encode(errors="replace") for piece in pieces)


def _side_by_side(
    comparison: Comparison, pair: Pair
) -> Iterator[tuple[str, list[list[ShownLine]]]]:
    first, second = (comparison.reader.shapes(work.sources) for work in (pair.first, pair.second))
    shared = {shape: comparison.holders(shape) for shape in first if shape in second}
    left, right = _own_lines(pair.first, first, shared), _own_lines(pair.second, second, shared)
    for file in sorted({*left, *right}):
        yield file, [left.get(file, []), right.get(file, [])]


def _own_lines(
    work: Work, shapes: Mapping[Shape, Sequence[Span]], shared: Mapping[Shape, int]
) -> dict[str, list[ShownLine]]:
    """The lines that the starter lacks, by file, and the comments that stand above them."""
    matches: dict[str, dict[int, list[int]]] = {}
    for shape, places in shapes.items():
        counts = [shared[shape]] if shape in shared else []
        for file, first, last in places:
            for number in range(first, last + 1):
                matches.setdefault(file, {}).setdefault(number, []).extend(counts)

    shown = {}
    for file, own in matches.items():
        texts = dict(enumerate(work.sources[file].split("\n"), start=1))
        for number, text in reversed(texts.items()):
            if number + 1 in own and text.lstrip().startswith(("#", "def ")):
                own.setdefault(number, [])
        shown[file] = [
            ShownLine(n, texts.get(n, ""), min(own[n], default=None)) for n in sorted(own)
        ]
    return shown
