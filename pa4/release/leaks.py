"""The last look at what students get: no solution, no hidden check and no staff guide."""

import html
import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

from pa4.errors import UserError
from pa4.release.handouts import STAFF_GUIDE
from pa4.release.readable import Unreadable, text_of
from pa4.spec.layout import COURSE_FILE
from pa4.spec.part import Part
from pa4.spec.starter import regions, strip_solutions

SHORTEST_PROSE = 60
SHORTEST_CODE = 20  # A shorter line, such as `return out`, gives nothing away.
BARE_CALL = re.compile(r"[\w.]+\(\)")  # Nor does `optimizer.zero_grad()`, which any loop has.


def refuse_leaks(files: Mapping[str, bytes], parts: Sequence[Part]) -> None:
    """A file that cannot be read passes only if the course file vouches for it."""
    secrets = {_squeezed(secret): (secret, what) for secret, what in _secrets(parts)}
    for name, content in files.items():
        try:
            text = _squeezed(text_of(content))
        except Unreadable as kind:
            if any(fnmatchcase(name, pattern) for pattern in parts[0].course.vouch_for):
                continue
            raise UserError(
                f"{name} is {kind}, which cannot be searched for solutions. Take it out, or look "
                f'through it yourself and add "{name}" to `vouch_for` in {COURSE_FILE}.\n'
                "Nothing was written."
            ) from None
        for squeezed, (secret, what) in secrets.items():
            if squeezed in text:
                raise UserError(
                    f"{name} would give students {what}: {secret}\nNothing was written."
                )


def _squeezed(text: str) -> str:
    """Drop the white space, and what Markdown, JSON and HTML put around or into a line of code."""
    return "".join(html.unescape(text).replace("\\", "").replace("`", "").split())


def _secrets(parts: Sequence[Part]) -> Iterator[tuple[str, str]]:
    reference = parts[0].reference
    keep = parts[0].given
    starters = {file: strip_solutions(text, file, keep) for file, text in reference.items()}
    for file, text in reference.items():
        lines, given = text.splitlines(keepends=True), _squeezed(starters[file])
        for region in regions(lines, file):
            for line in lines[region.begin : region.end - 1] if region.task else ():
                code = re.sub(r"(^|\s)#.*", "", line).strip()
                is_telling = len(code) >= SHORTEST_CODE and not BARE_CALL.fullmatch(code)
                if is_telling and _squeezed(code) not in given:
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
