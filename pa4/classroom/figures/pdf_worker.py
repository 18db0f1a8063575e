"""A program that reads the path of a PDF on each line, and prints its pages' text as JSON."""

import json
import sys
from contextlib import closing

import pypdfium2

MOST_PAGES = 60
MOST_CHARACTERS = 500_000
MOST_MEMORY_MB = 1000


def read_pages(path: str) -> list[str] | str:
    """Give the text of each page, or why it was not read."""
    try:
        with closing(pypdfium2.PdfDocument(path)) as document:
            if len(document) > MOST_PAGES:
                return f"it has more than {MOST_PAGES} pages"
            pages = [page.get_textpage().get_text_range() for page in document]
    except (pypdfium2.PdfiumError, OSError):
        return "it is damaged, or locked with a password"
    if sum(map(len, pages)) > MOST_CHARACTERS:
        return f"it has more than {MOST_CHARACTERS:,} characters"
    if not any(page.strip() for page in pages):
        return "it has no text, so it may be a scan"
    return pages


def main() -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY_MB * 2**20,) * 2)
    for line in sys.stdin:
        print(json.dumps(read_pages(json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
