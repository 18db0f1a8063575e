"""The arguments of `pa4 data squad`, and what it prints."""

import argparse
import sys
from pathlib import Path

from ..folder import write_folder
from . import source
from .prepare import prepare
from .tagging import DEFAULT_TAGGER, Tagger
from .vectors import DEFAULT_VECTORS, check_origin


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--vectors",
        nargs="*",
        action="extend",
        metavar="FILE_OR_MODEL",
        help="GloVe text files, plain or gzipped, or spaCy models, one for each size "
        f"(default: {DEFAULT_VECTORS})",
    )
    parser.add_argument("--tagger", default=DEFAULT_TAGGER, help="default: %(default)s")


def run(args: argparse.Namespace, out: Path) -> None:
    origins = [DEFAULT_VECTORS] if args.vectors is None else args.vectors
    folder = args.source or source.fetch(args.cache, args.url)
    sources = {split: source.read_split(folder, split) for split in source.SPLITS}
    for each in sources.values():
        if not each.is_official:
            warning = "its checksum differs from the official file's. corpus.json records that."
            print(f"Warning: {each.path}: {warning}", file=sys.stderr)
    tagger = Tagger(args.tagger, args.cache)
    for origin in origins:
        check_origin(origin)

    files, manifest = prepare(sources, tagger, origins)
    write_folder(out, files)
    for split, facts in manifest["splits"].items():
        print(f"{split}: {facts['questions']:,} questions")
        print(f"  {facts['widened']:,} answers begin or end inside a token, and take all of it")
        for reason, count in facts["dropped"].items():
            print(f"  {count:,} have no span to train on, since {reason}")
    for size, facts in manifest["vectors"].items():
        print(f"{facts['name']}: {size} values, for {facts['coverage']:.1%} of the tokens")
    print(f"{out} holds the corpus. See CREDIT.md there before you share it.")
