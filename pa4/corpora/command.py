"""The command line of the importers. Staff run it as `pa4 data`, and students as get_data.py."""

import argparse
import sys
from pathlib import Path

from ..errors import UserError
from . import gdtb, pdtb
from .discourse import Corpus
from .download import default_cache
from .folder import write_folder
from .textfile import DEFAULT_ENCODING


def add_arguments(parser: argparse.ArgumentParser) -> None:
    corpora = parser.add_subparsers(title="corpora", metavar="CORPUS", required=True)

    summary = "Download the open GDTB corpus."
    gdtb_parser = corpora.add_parser("gdtb", help=summary, description=summary)
    gdtb_parser.set_defaults(load=_load_gdtb)
    origin = gdtb_parser.add_mutually_exclusive_group()
    origin.add_argument(
        "--from", dest="source", type=Path, metavar="PATH", help=f"a copy of {gdtb.RELEASE}"
    )
    origin.add_argument("--url", default=gdtb.URL, help="a mirror that serves the same files")
    gdtb_parser.add_argument(
        "--cache",
        type=Path,
        default=default_cache(),
        metavar="FOLDER",
        help="where downloads are kept (default: %(default)s)",
    )

    summary = "Import your licensed copy of the Penn Discourse Treebank."
    pdtb_parser = corpora.add_parser("pdtb", help=summary, description=summary)
    pdtb_parser.set_defaults(load=_load_pdtb)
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

    for corpus_parser in (gdtb_parser, pdtb_parser):
        corpus_parser.add_argument(
            "--out", type=Path, metavar="FOLDER", help="where to write (default: data/pdtb)"
        )


def main(data_folder: Path) -> None:
    parser = argparse.ArgumentParser(description="Download or import a corpus.")
    add_arguments(parser)
    try:
        prepare(parser.parse_args(), data_folder)
    except (UserError, OSError) as error:
        sys.exit(str(error))


def prepare(args: argparse.Namespace, data_folder: Path) -> None:
    corpus: Corpus = args.load(args)
    out = args.out or data_folder / "pdtb"
    write_folder(out, corpus.files())
    sizes = ", ".join(f"{count:,} {split}" for split, count in corpus.counts.items())
    print(f"{out} holds {corpus.name}: {sizes} relations, with {len(corpus.labels)} labels.")
    print("See LICENSE.txt and CREDIT.md there before you share it.")


def _load_gdtb(args: argparse.Namespace) -> Corpus:
    return gdtb.load(args.source or gdtb.fetch(args.cache, args.url))


def _load_pdtb(args: argparse.Namespace) -> Corpus:
    corpus, left_out = pdtb.load(args.source, args.encoding)
    if left_out:
        print(f"Relations left out, as they are not in WSJ sections 2-23: {left_out:,}")
    return corpus


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise argparse.ArgumentTypeError(f"there is no text encoding named {name!r}") from None
    return name
