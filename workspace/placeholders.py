"""`{{today}}` and its kin: filled in one pass, so that a value is never read as a template."""

import calendar
import re
import zoneinfo
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import tzlocal
from tzlocal.windows_tz import tz_win

from ..errors import Problem
from .header import Document
from .paths import nearest

MAX_FILLED_CHARS = 10_000_000
_MAX_WARNINGS = 20

_BRACES = re.compile(r"\{\{\s*+([A-Za-z][^{}\n]{0,200}+)\s*+\}\}")
_NAME_AND_OFFSET = re.compile(r"(\w++(?>(?:-[A-Za-z]\w*+)*))\s*+(?:([+-])\s*+([0-9]++)\s*+d)?\s*+")


@dataclass(frozen=True)
class Times:
    """The times that a prompt can name. Each has its offset."""

    clock: datetime
    slot: datetime
    last_success: datetime


@dataclass(frozen=True)
class Placeholder:
    start: int
    end: int
    name: str
    """In lower case."""
    days: int | None


def find_placeholders(body: str) -> Iterator[Placeholder]:
    for braces in _BRACES.finditer(body):
        inner = _NAME_AND_OFFSET.fullmatch(braces[1])
        name = inner[1] if inner else braces[1].strip()
        days = int(inner[2] + inner[3]) if inner and inner[2] else None
        yield Placeholder(braces.start(), braces.end(), name.lower(), days)


def fill(
    document: Document, layers: Sequence[Mapping[str, str]], times: Times
) -> tuple[str, list[Problem]]:
    """The filled body, and what was left as written. Each layer overrides those before."""
    body = document.body
    named = [pair for layer in (built_in(times), *layers) for pair in layer.items()]
    known = {name.lower(): value for name, value in named}
    pieces: list[str] = []
    problems: list[Problem] = []
    position = 0

    def warn(spot: Placeholder, cause: str, way_out: str = "") -> None:
        if len(problems) < _MAX_WARNINGS:
            close = None if way_out else nearest(spot.name, dict(named))
            way_out = way_out or (f"Did you mean `{close}`?" if close else "Add it to the header.")
            cause = f"{body[spot.start : spot.end]} {cause}"
            line = document.line_at(spot.start)
            problems.append(Problem(document.file, line, cause, way_out, "warning"))

    for spot in find_placeholders(body):
        value = known.get(spot.name)
        if spot.name == "today" and spot.days is not None:
            try:
                value = (times.clock.date() + timedelta(days=spot.days)).isoformat()
            except OverflowError:
                cause = f"{body[spot.start : spot.end]} is beyond the calendar"
                line = document.line_at(spot.start)
                problems.append(Problem(document.file, line, cause, "Use fewer days."))
        elif value is None:
            way_out = "Count days as {{today+3d}}." if re.match(r"today\W", spot.name) else ""
            warn(spot, "is not a known placeholder, so it is sent as written", way_out)
        elif spot.days is not None:
            warn(spot, "is filled without its offset", "Only `today` takes one.")
        if value is not None:
            pieces += [body[position : spot.start], value]
            position = spot.end
    pieces.append(body[position:])
    if sum(map(len, pieces)) > MAX_FILLED_CHARS:
        cause = f"the filled text is over {MAX_FILLED_CHARS:,} characters"
        return body, [Problem(document.file, document.line_at(0), cause, "Use shorter values.")]
    return "".join(pieces), problems


def built_in(times: Times) -> dict[str, str]:
    today = times.clock.date()
    monday = today.toordinal() - today.weekday()
    sunday = min(monday + 6, today.max.toordinal())
    return {
        "today": today.isoformat(),
        "now": times.clock.isoformat(timespec="seconds"),
        "weekStart": today.fromordinal(monday).isoformat(),
        "weekEnd": today.fromordinal(sunday).isoformat(),
        "monthStart": today.replace(day=1).isoformat(),
        "monthEnd": today.replace(day=calendar.monthrange(today.year, today.month)[1]).isoformat(),
        "timezone": _timezone(times.clock),
        "slot": times.slot.isoformat(timespec="seconds"),
        "lastSuccess": times.last_success.isoformat(timespec="seconds"),
    }


def _timezone(clock: datetime) -> str:
    """The zone by the name that Outlook knows it by, if the clock is in a zone we can name."""
    digits = clock.strftime("%z")
    offset = f"UTC{digits[:3]}:{digits[3:5]}"
    try:
        zone = clock.tzinfo if isinstance(clock.tzinfo, zoneinfo.ZoneInfo) else _local_zone()
        if clock.astimezone(zone).utcoffset() != clock.utcoffset():
            return offset
    except (LookupError, ValueError, OverflowError, OSError):
        return offset
    return f"{tz_win.get(zone.key, zone.key)}, currently {offset}"


def _local_zone() -> zoneinfo.ZoneInfo:
    return zoneinfo.ZoneInfo(tzlocal.get_localzone_name() or "")
