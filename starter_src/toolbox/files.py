"""Keeps a run's files safe from other runs, and from an interruption."""

import hashlib
import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any


def run_folder(parent: Path, config: Any, source: dict[str, Any]) -> Path:
    """Name a folder that no run with other settings or other data shares."""
    settings, defaults = asdict(config), {each.name: each.default for each in fields(config)}
    changed = [key for key, value in settings.items() if value != defaults[key]]
    words = [f"{key}={Path(str(settings[key])).name}" for key in changed]  # A value may be a path.
    tag = hashlib.sha256(json.dumps([settings, source]).encode("utf-8")).hexdigest()[:8]
    return parent / "-".join([source["name"], *words, tag])


def write_atomically(path: Path, content: bytes) -> None:
    """Leave the old file or the new one, never half of one."""
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(content)
    partial.replace(path)
