"""Turn report.md into report.pdf, with the tables and figures that experiments.py wrote.

This is a convenience: a PDF made in any other way is as good.
"""

import argparse
import re
import sys
from pathlib import Path

TABLE = re.compile(r"^\{\{(.+?)\}\} *$", re.MULTILINE)
FIGURE = re.compile(r"^!\[.*\]\((.+?)\)", re.MULTILINE)
COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
LAYOUT = """
#set page(margin: 2cm, numbering: "1")
#set text(size: 10pt)
#set table(stroke: (_, y) => (bottom: if y == 0 { 0.6pt } else { 0.2pt + gray }), inset: 4pt)
#show table: set text(size: 8.5pt)
#show table: set align(left)
"""


def with_tables(path: Path) -> str:
    """Put each table in the place of the line that names it."""
    text = path.read_text(encoding="utf-8-sig")
    for found in (*TABLE.finditer(text), *FIGURE.finditer(text)):
        if not (path.parent / found[1].strip()).is_file():
            line = text.count("\n", 0, found.start()) + 1
            advice = "Run experiments.py, or delete the line."
            sys.exit(f"{path}, line {line}: there is no {found[1].strip()}. {advice}")
    return TABLE.sub(lambda found: (path.parent / found[1].strip()).read_text("utf-8-sig"), text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, nargs="?", default=Path("report.md"))
    path = parser.parse_args().path
    try:
        import pypandoc
        import typst
    except ImportError:
        sys.exit('This needs two more packages: pip install pypandoc_binary "typst<0.15"')
    try:
        # With raw HTML on, pandoc would take a word such as <UNK> for a tag, and drop it.
        text = COMMENT.sub("", with_tables(path))
        source = LAYOUT + pypandoc.convert_text(text, "typst", "markdown-citations-raw_html")
        typst.compile(source.encode(), path.with_suffix(".pdf"), root=path.resolve().parent)
    except (OSError, RuntimeError, ValueError) as error:
        sys.exit(f"Could not make a PDF of {path}: {error}")
    print(f"Wrote {path.with_suffix('.pdf')}")
    if "*Your name*" in path.read_text(encoding="utf-8-sig"):
        print(f"{path} still has the template's prompts. Replace them with your own words.")


if __name__ == "__main__":
    main()
