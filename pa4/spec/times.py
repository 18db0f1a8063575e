"""Reads the times that exports, the course file and staff give."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from pa4.errors import UserError

TIME = re.compile(r"(.+?)(?:T|,? +)(\d?\d:\d\d(?::\d\d)?)(?:\.\d+)? *([AP]M\b)? *(\S*)", re.I)
# None has the day and the month as bare numbers before the year, since either may come first.
DATES = ("%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%d %b %Y", "%d-%b-%Y", "%B %d %Y", "%b %d %Y")
OFFSET = re.compile(r"(?:UTC|GMT)?([+-])(\d\d?):?(\d\d)?")
LOOKS_LIKE_A_TIME = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d:\d\d")
EXAMPLES = '"2027-03-01 23:59 America/New_York" or "2027-03-01T23:59:00-05:00"'


def read_time(text: str, zone: tzinfo | None = None) -> datetime | None:
    """Give None for anything but a date and a time. Without a `zone`, it must have its own."""
    found = _split(text)
    if not found:
        return None
    time, name = found
    try:
        zone = _zone(name) if name else zone
    except (ValueError, KeyError, OSError):
        return None
    return time.replace(tzinfo=zone) if zone else None


def read_local_time(text: str) -> datetime | None:
    """Read a date and a time that have no zone."""
    time, name = _split(text) or (None, "")
    return None if name else time


def _split(text: str) -> tuple[datetime, str] | None:
    """Give the time on the clock, and the name of its zone."""
    if found := TIME.fullmatch(" ".join(text[:100].split()).replace("−", "-")):
        day, clock, half, name = found.groups()
        day = re.sub(r"^\w+day,? |,", "", day)
        layout = ("%I" if half else "%H") + ":%M" + ":%S" * (clock.count(":") - 1)
        for date in DATES:
            with suppress(ValueError):
                return datetime.strptime(
                    f"{day} {clock} {half or 'AM'}", f"{date} {layout} %p"
                ), name
    return None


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
    why = "which is not a time with its zone"
    if ":" not in text:
        why += ": it needs a time of day"
    if zone and re.match(r"\d\d?[-/.]\d\d?[-/.]", text):
        why = "where either the day or the month may come first"
    raise UserError(f"{what} is {text!r}, {why}. Write {EXAMPLES}.")


def in_words(text: str) -> str:
    """Write a time as people do. Any other text stays as it is."""
    time = read_time(text)
    return f"{time:%A} {time.day} {time:%B %Y, %H:%M (%Z)}" if time else text
