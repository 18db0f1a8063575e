"""Writes files so that an interrupted run damages none."""

from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """Leave the old file or the new one, never half of one."""
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(content)
    partial.replace(path)
