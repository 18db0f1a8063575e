"""The last look at what students get: no solution, no hidden check and no staff guide."""

import gzip
import io
import json
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence

from pa4.errors import UserError
from pa4.release.handouts import STAFF_GUIDE
from pa4.spec.part import Part
from pa4.spec.starter import regions, strip_solutions

SHORTEST_PROSE = 60
SHORTEST_CODE = 20  # A shorter line, such as `return out`, gives nothing away.
BARE_CALL = re.compile(r"[\w.]+\(\)")  # Nor does `optimizer.zero_grad()`, which any loop has.


def refuse_leaks(files: Mapping[str, bytes], parts: Sequence[Part]) -> None:
    secrets = dict(_secrets(parts))
    for name, content in files.items():
        text = _squeezed(text_of(name, content))
        for secret, what in secrets.items():
            if _squeezed(secret) in text:
                raise UserError(
                    f"{name} would give students {what}: {secret}\nNothing was written."
                )


def _squeezed(text: str) -> str:
    return "".join(text.split())


def text_of(name: str, content: bytes) -> str:
    if name.endswith(".pyz"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return "\n".join(text_of(inner, archive.read(inner)) for inner in archive.namelist())
    if name.endswith(".ipynb"):
        return "\n".join("".join(cell["source"]) for cell in json.loads(content)["cells"])
    return (gzip.decompress(content) if name.endswith(".gz") else content).decode(errors="ignore")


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
