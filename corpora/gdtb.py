"""GDTB, the open PDTB-style annotation of the GUM corpus."""

from pathlib import Path

from .discourse import Corpus
from .download import check_copy, download, read_checksums
from .relation import SPLITS, Splits
from .standoff import read_document
from .textfile import numbered_lines, read_text

COMMIT = "72ce5ac14978a324c2fd18d49484e65292cbe316"
RELEASE = f"GUM V11.1.0 (commit {COMMIT[:7]})"
URL = f"https://raw.githubusercontent.com/amir-zeldes/gum/{COMMIT}"
CHECKSUMS = Path(__file__).with_name("gdtb.sha256")
GOLD, RAW = "rst/gdtb/pdtb/gold/00", "rst/gdtb/pdtb/raw/00"

CREDIT = f"""\
# Credit

These relations come from GDTB (Liu et al., EMNLP 2024), in {RELEASE}:
https://github.com/amir-zeldes/gum

LICENSE.txt names the annotators. Their annotation is CC BY 4.0. The texts are under several
Creative Commons licences, some of them non-commercial.

Changes: converted to JSON Lines; reddit documents, test2 and NoRel lines left out; lines that
differ only in sense merged; one misspelt sense corrected.

GDTB's own README follows, with the paper to cite.

"""


def fetch(cache: Path, url: str = URL) -> Path:
    """Download what `load` needs, and return the folder that holds it."""
    folder = cache / f"gum-{COMMIT[:7]}"
    download(url, read_checksums(CHECKSUMS), folder)
    return folder


def load(gum: Path) -> Corpus:
    """Convert a copy of the GUM repository."""
    check_copy(gum, read_checksums(CHECKSUMS), RELEASE)
    splits: Splits = {split: [] for split in SPLITS}
    for document, split in _read_splits(gum / "splits.md").items():
        # The text of the reddit documents is masked with underscores.
        if split in splits and "_reddit_" not in document:
            splits[split] += read_document(gum / GOLD / document, gum / RAW / document)
    return Corpus(
        name="gdtb",
        splits=splits,
        redistributable=True,
        licence=read_text(gum / "LICENSE.txt"),
        credit=CREDIT + read_text(gum / "rst/gdtb/README.md"),
    )


def _read_splits(path: Path) -> dict[str, str]:
    """Each document's split, from Markdown that has a heading and a bullet list for each."""
    split_of = {}
    heading = ""
    for _, line in numbered_lines(path):
        marker, _space, name = line.strip().partition(" ")
        if marker == "##":
            heading = name
        elif marker == "*":
            split_of[name] = heading
    return split_of
