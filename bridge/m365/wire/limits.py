"""Usage limits: how they are worded, when they lift, and how much allowance is left."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta

from ....errors import LimitReached
from ....models import Allowance
from ...shapes import Json, count_at, object_at, quoted, text_at

LIMIT_WORDINGS = (
    "daily limit",
    "daily chat limit",
    "usage limit",
    "out of credits",
    "reached your … limit",
    "dagelijkse limiet",
    "limiet bereikt",
)
"""Plain phrases in any letter case, where `…` or `...` stands for a few words."""

_CLOCK_TIME = re.compile(
    r"\b(?:at|after|until|om|um|à)\s{1,3}(\d{1,2})(?:[:.h](\d\d))?\s?(?:([ap])\.?m\b)?", re.I
)
_DAILY_METERS = ("TotalTurnUsageDaily", "CostQuota")
_MARGIN = timedelta(minutes=1)
_LONGEST_PAUSE = timedelta(days=366)


def limit_in(
    text: str, now: datetime, wordings: Sequence[str] = LIMIT_WORDINGS
) -> LimitReached | None:
    """The limit that a banner or a failed turn speaks of. Never pass it an answer.

    `now` is in the person's own time zone, as a time in the text is.
    """
    plain = " ".join(text.split())
    for wording in filter(str.strip, wordings):
        phrases = (" ".join(phrase.split()) for phrase in re.split(r"…|\.\.\.", wording))
        if re.search(".{0,60}".join(map(re.escape, phrases)), plain, re.I):
            return limit_reached(text, now)
    return None


def limit_reached(
    text: str, now: datetime, *, meters: Sequence[Json] = (), daily: bool = False
) -> LimitReached:
    midnight = datetime.combine(now.astimezone(UTC).date() + timedelta(days=1), time(), UTC)
    until = (
        _earliest_reset(meters, now)
        or _time_named_in(text, now)
        or (midnight if daily else now.astimezone(UTC) + timedelta(hours=1))
    )
    return LimitReached(
        f"Copilot's usage limit is reached{quoted(text)}", until=until.astimezone(UTC) + _MARGIN
    )


def allowance_from(throttling: Json, meters: Sequence[Json]) -> Allowance | None:
    by_name = {text_at(meter, "meteredResource"): meter for meter in meters}
    readings = (
        by_name.get(name, {}) | object_at(throttling, "metering", name) for name in _DAILY_METERS
    )
    # Meters read 0 on healthy turns too, so a zero says nothing.
    day = next((meter for meter in readings if count_at(meter, "remainingAllowance")), None)
    allowance = Allowance(
        chat_used=count_at(throttling, "numUserMessagesInConversation"),
        chat_total=count_at(throttling, "maxNumUserMessagesInConversation") or None,
        day_left=count_at(day, "remainingAllowance"),
        day_total=count_at(day, "totalAllowance") or None,
        resets_at=_reset_of(day),
    )
    return None if allowance == Allowance() else allowance


def _reset_of(meter: Json | None) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text_at(meter, "resetAt"))
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _earliest_reset(meters: Sequence[Json], now: datetime) -> datetime | None:
    refusing = [meter for meter in meters if meter.get("hasAccess") is False]
    empty = [meter for meter in meters if count_at(meter, "remainingAllowance") == 0]
    resets = filter(None, map(_reset_of, refusing or empty))
    return min((reset for reset in resets if now < reset < now + _LONGEST_PAUSE), default=None)


def _time_named_in(text: str, now: datetime) -> datetime | None:
    for hours, minutes, half in _CLOCK_TIME.findall(text):
        hour = int(hours) % 12 + 12 * (half.lower() == "p") if half else int(hours)
        minute = int(minutes or 0)
        if (minutes or half) and hour < 24 and minute < 60:
            named = now.replace(hour=hour, minute=minute, second=0, microsecond=0)
            return named if named > now else named + timedelta(days=1)
    return None
