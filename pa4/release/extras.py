"""Which of the optional packages are installed."""

from importlib.util import find_spec


def can_make_pdfs() -> bool:
    return all(map(find_spec, ("pypandoc", "typst")))


def can_release_notebooks() -> bool:
    return find_spec("nbgrader") is not None
