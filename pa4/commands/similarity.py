"""`pa4 similarity`: rank the pairs of uploads whose own code is most alike."""

import argparse
from contextlib import ExitStack
from pathlib import Path

from pa4.classroom.similarity.export import write_code
from pa4.classroom.similarity.ranking import Comparison
from pa4.classroom.similarity.report import write_page, write_pairs
from pa4.classroom.similarity.shapes import Reader
from pa4.classroom.similarity.works import earlier_works, graded_works, tasks_of, without_given
from pa4.commands import gradebook
from pa4.errors import UserError
from pa4.kit.runtime.values import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the --out of `pa4 grade-class`")
    parser.add_argument(
        "--earlier",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="PATH",
        help="another term's DIR, or its uploads",
    )
    parser.add_argument(
        "--top", type=int, default=30, metavar="N", help="pairs to list (default: %(default)s)"
    )
    gradebook.add_course_argument(parser)


def run(args: argparse.Namespace) -> int:
    out = args.folder / "similarity"
    terms = {path.resolve(): path for path in args.earlier}
    if args.top < 1:
        raise UserError("--top must be at least 1.")
    if args.folder.resolve() in terms:
        raise UserError(f"--earlier must be another term than {args.folder}.")

    with ExitStack() as opened:
        (book,) = gradebook.open_term([args.folder], opened, args.course).named
        part, works = book.part, graded_works(book.ledger)
        for path in terms.values():
            works += earlier_works(path, part, args.folder)
        works = without_given(works, part)
        reader = Reader(part.starter, tasks_of(part))
        comparison = Comparison([work for work in works if work.sources], reader)
        pairs = comparison.top(args.top)
        write_code(out / "code", part.starter, comparison.works)
        write_pairs(out / "pairs.csv", reader.tasks, pairs)
        write_page(out / "index.html", part.id, comparison, pairs)

    if unread := [str(Path(work.term, work.key)) for work in works if not work.sources]:
        print(f"No code to compare in {len(unread)}: {printable(', '.join(unread), 500)}")
    earlier = sum(bool(work.term) for work in comparison.works)
    print(f"Compared {len(comparison.works) - earlier} of this class, and {earlier} from earlier.")
    print("Alike does not mean copied: read the code. No grade has been changed.")
    print(f"Pairs: {out / 'pairs.csv'}\nFor MOSS or JPlag: {out / 'code'}")
    print(f"Open {(out / 'index.html').resolve().as_uri()}")
    return 0
