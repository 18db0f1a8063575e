"""Reads the times that Gradescope and the course file give."""

import re
from datetime import datetime

TIME = re.compile(r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d)?)(?:\.\d+)? ?(Z|[+-]\d\d:\d\d)")


def read_time(text: str) -> datetime | None:
    """Give None for anything but a date and time with its offset, since the zone is unknown."""
    found = TIME.fullmatch(text.strip())
    if not found:
        return None
    try:
        return datetime.fromisoformat(f"{found[1]}T{found[2]}{found[3].replace('Z', '+00:00')}")
    except ValueError:
        return None


def in_words(text: str) -> str:
    """Write a time as people do. Any other text stays as it is."""
    time = read_time(text)
    return f"{time:%A} {time.day} {time:%B %Y, %H:%M (%Z)}" if time else text
