"""Reads the times that exports, the course file and staff give."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from pa4.errors import UserError

TIME = re.compile(
    r"(\d{4}-\d\d-\d\d)(?:T|,? +)(\d?\d:\d\d(?::\d\d)?)(?:\.\d+)? *([AP]M\b)? *(\S*)", re.I
)
OFFSET = re.compile(r"(?:UTC|GMT)?([+-])(\d\d?):?(\d\d)?")
LOOKS_LIKE_A_TIME = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d:\d\d")
EXAMPLES = '"2027-03-01 23:59 America/New_York" or "2027-03-01T23:59:00-05:00"'


def read_time(text: str, zone: tzinfo | None = None) -> datetime | None:
    """Give None for anything but a date and a time. Without a `zone`, it must have its own."""
    found = TIME.fullmatch(" ".join(text.split()).replace("−", "-"))
    if not found:
        return None
    day, clock, half, name = found.groups()
    try:
        layout = ("%I" if half else "%H") + ":%M" + ":%S" * (clock.count(":") - 1)
        time = datetime.strptime(f"{day} {clock} {half or 'AM'}", f"%Y-%m-%d {layout} %p")
        zone = _zone(name) if name else zone
    except (ValueError, KeyError, OSError):
        return None
    return time.replace(tzinfo=zone) if zone else None


def _zone(name: str) -> tzinfo:
    if name.upper() in ("Z", "UTC", "GMT"):
        return timezone.utc
    if offset := OFFSET.fullmatch(name):
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-size if offset[1] == "-" else size)
    if "/" not in name:
        raise ValueError("a short name, such as CST, stands for several zones")
    return ZoneInfo(name)


def require_time(text: str, what: str, zone: tzinfo | None = None) -> datetime:
    if time := read_time(text, zone):
        return time
    raise UserError(f"{what} is {text!r}, which is not a time with its zone. Write {EXAMPLES}.")


def in_words(text: str) -> str:
    """Write a time as people do. Any other text stays as it is."""
    time = read_time(text)
    return f"{time:%A} {time.day} {time:%B %Y, %H:%M (%Z)}" if time else text
