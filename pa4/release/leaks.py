"""The last look at what students get: no solution, no hidden check and no staff guide."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from pa4.errors import UserError
from pa4.release.readable import Unreadable, text_of
from pa4.release.rubric import STAFF_GUIDE
from pa4.spec.layout import COURSE_FILE
from pa4.spec.part import Part
from pa4.spec.starter import regions, strip_solutions

SHORTEST_PROSE = 60
SHORTEST_CODE = 20  # A shorter line, such as `return out`, gives nothing away.
LAYOUT = str.maketrans("", "", "\\`,()'\"")
BARE_CALL = re.compile(r"[\w.]+\(\)")  # Nor does `optimizer.zero_grad()`, which any loop has.


class Leak(NamedTuple):
    file: str
    what: str
    secret: str


def refuse_leaks(files: Mapping[str, bytes], parts: Sequence[Part]) -> None:
    if leak := find_leak(_texts(files, parts[0].course.vouch_for), parts):
        raise UserError(
            f"{leak.file} would give students {leak.what}: {leak.secret}\nNothing was written."
        )


def find_leak(texts: Iterable[tuple[str, str]], parts: Sequence[Part]) -> Leak | None:
    """Each text comes after the name of its file."""
    secrets = {_squeezed(secret): (what, secret) for secret, what in _secrets(parts)}
    for name, text in texts:
        squeezed = _squeezed(text)
        for key, (what, secret) in secrets.items():
            if key in squeezed:
                return Leak(name, what, secret)
    return None


def _texts(files: Mapping[str, bytes], vouched_for: Sequence[str]) -> Iterator[tuple[str, str]]:
    """A file that cannot be read passes only if the course file vouches for it."""
    for name, content in files.items():
        try:
            yield name, text_of(content)
        except Unreadable as kind:
            if not any(fnmatchcase(name, pattern) for pattern in vouched_for):
                raise UserError(
                    f"{name} is {kind}, which cannot be searched for solutions. Take it out, or "
                    f'look through it yourself and add "{name}" to `vouch_for` in {COURSE_FILE}.\n'
                    "Nothing was written."
                ) from None


def _squeezed(text: str) -> str:
    """Drop what a formatter, Markdown, JSON or HTML puts around or into a line of code."""
    return "".join(html.unescape(text).translate(LAYOUT).split())


def _secrets(parts: Sequence[Part]) -> Iterator[tuple[str, str]]:
    reference = parts[0].reference
    keep = parts[0].given
    starters = {file: strip_solutions(text, file, keep) for file, text in reference.items()}
    for file, text in reference.items():
        lines, given = text.splitlines(keepends=True), _squeezed(starters[file])
        for region in regions(lines, file):
            for line in lines[region.begin : region.end - 1] if region.task else ():
                code = re.sub(r"(^|\s)#.*", "", line).strip()
                is_distinctive = len(code) >= SHORTEST_CODE and not BARE_CALL.fullmatch(code)
                if is_distinctive and _squeezed(code) not in given:
                    yield code, f"a line of the solution to {region.task}"

    for part in parts:
        for suite, check in part.checks:
            if not check.public:
                body = part.read(suite.path).partition(f"def {check.name}(")[2]
                signature = f"def {check.name}(" + "".join(body.splitlines(True)[:2])
                yield signature.strip(), "a hidden check"

    guide = parts[0].course.root / "handouts" / f"{STAFF_GUIDE}.md"
    for line in guide.read_text(encoding="utf-8-sig").splitlines():
        if len(re.sub(r"[-|\s]", "", line)) >= SHORTEST_PROSE and "<<" not in line:
            yield line, "a line of the staff guide"
