"""The command line of the importers, behind both `pa4 data` and get_data.py."""

import argparse
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from pa4.errors import UserError

from . import gdtb, pdtb
from .discourse import Corpus
from .download import default_cache
from .folder import write_folder
from .squad import command as squad
from .squad.source import URL as SQUAD_URL
from .textfile import DEFAULT_ENCODING

Importer = Callable[[argparse.Namespace, Path], None]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    corpora = parser.add_subparsers(title="corpora", metavar="CORPUS", required=True)

    def add_corpus(name: str, summary: str, run: Importer, folder: str) -> argparse.ArgumentParser:
        corpus = corpora.add_parser(name, help=summary, description=summary)
        corpus.set_defaults(importer=run, folder=folder)
        about = f"where to write (default: data/{folder})"
        corpus.add_argument("--out", type=Path, metavar="FOLDER", help=about)
        return corpus

    gdtb_parser = add_corpus("gdtb", "Download the open GDTB corpus.", _import_gdtb, "pdtb")
    _add_origin(gdtb_parser, gdtb.URL, f"a copy of {gdtb.RELEASE}")

    summary = "Import your licensed copy of the Penn Discourse Treebank."
    pdtb_parser = add_corpus("pdtb", summary, _import_pdtb, "pdtb")
    pdtb_parser.add_argument(
        "--from",
        dest="source",
        type=Path,
        required=True,
        metavar="PATH",
        help="a folder with CoNLL-2016 relations.json files, or with PDTB-3's gold/ and raw/",
    )
    pdtb_parser.add_argument(
        "--encoding",
        type=_encoding,
        default=DEFAULT_ENCODING,
        help="of those files (default: UTF-8); the LDC's own may need latin-1",
    )

    squad_parser = add_corpus("squad", "Download SQuAD v1.1, and tag it.", squad.run, "squad")
    _add_origin(squad_parser, SQUAD_URL, "a folder with the train and dev files, plain or gzipped")
    squad.add_arguments(squad_parser)


def main(data_folder: Path) -> None:
    parser = argparse.ArgumentParser(description="Download or import a corpus.")
    add_arguments(parser)
    try:
        prepare(parser.parse_args(), data_folder)
    except (UserError, OSError) as error:
        sys.exit(str(error))


def prepare(args: argparse.Namespace, data_folder: Path) -> None:
    args.importer(args, args.out or data_folder / args.folder)


def _add_origin(parser: argparse.ArgumentParser, url: str, local_copy: str) -> None:
    origin = parser.add_mutually_exclusive_group()
    origin.add_argument("--from", dest="source", type=Path, metavar="PATH", help=local_copy)
    origin.add_argument("--url", default=url, help="a mirror that serves the same files")
    parser.add_argument(
        "--cache",
        type=Path,
        default=default_cache(),
        metavar="FOLDER",
        help="where downloads and unfinished work are kept (default: %(default)s)",
    )


def _write(corpus: Corpus, out: Path) -> None:
    write_folder(out, corpus.files())
    sizes = ", ".join(f"{count:,} {split}" for split, count in corpus.counts.items())
    print(f"{out} holds {corpus.name}: {sizes} relations, with {len(corpus.labels)} labels.")
    print("See LICENSE.txt and CREDIT.md there before you share it.")


def _import_gdtb(args: argparse.Namespace, out: Path) -> None:
    _write(gdtb.load(args.source or gdtb.fetch(args.cache, args.url)), out)


def _import_pdtb(args: argparse.Namespace, out: Path) -> None:
    unknown: Counter[str] = Counter()
    corpus, left_out = pdtb.load(args.source, args.encoding, unknown)
    if unknown:
        counts = ", ".join(f"{sense!r} ({count:,})" for sense, count in unknown.most_common())
        print(f"Senses skipped, as they are not in the PDTB hierarchy: {counts}")
    if corpus.name == pdtb.OTHER_NAME:
        print("No document is named like wsj_0201, so a tenth each went to dev and test.")
    if left_out:
        print(f"Relations left out, as they are not in WSJ sections 2-23: {left_out:,}")
    _write(corpus, out)


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise argparse.ArgumentTypeError(f"there is no text encoding named {name!r}") from None
    return name
