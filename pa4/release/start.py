"""Puts a part's starter files in a student's folder, and never over their work.

A part's own release keeps those files in checks/PART/starter/, so that unpacking it can overwrite
none of them. This module runs on a student's machine, before anything is installed there.
"""

import hashlib
import json
from pathlib import Path

STARTER = "starter"
PLACED = "placed.json"  # the digest of each file, as it was handed out


def place_files(checks: Path, restores: bool = False) -> None:
    """Add new files, and renew untouched ones. One that was deleted returns only if `restores`."""
    record = checks / PLACED
    placed: dict[str, list[str]] = json.loads(record.read_bytes()) if record.exists() else {}
    added = []
    for source in sorted(path for path in checks.glob(f"*/{STARTER}/**/*") if path.is_file()):
        name = Path(*source.relative_to(checks).parts[2:]).as_posix()
        target, known, digest = checks.parent / name, placed.setdefault(name, []), _digest(source)
        is_new = digest not in known
        if target.exists():
            is_wanted = is_new and _digest(target) in known
        else:
            is_wanted = restores or not known
        if is_wanted:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(source.read_bytes())
            added.append(name)
        elif is_new and known and target.exists():
            print(f"Kept your {name}. The course has changed its own copy, which is {source}.")
        if is_new:
            known.append(digest)
            record.write_text(json.dumps(placed), encoding="utf-8")
    if added:
        print(f"Wrote {', '.join(added)}.")


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
