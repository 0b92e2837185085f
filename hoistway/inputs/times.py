"""Lengths of time and times of day, as typed."""

import re
from collections.abc import Collection
from datetime import date, datetime

from msgspec import Struct

from hoistway.inputs import limits
from hoistway.inputs.errors import shown

DAY_S = 86_400
SECONDS_IN = {
    **dict.fromkeys(["ms", "millisecond", "milliseconds"], 0.001),
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1.0),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], 60.0),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], 3600.0),
    **dict.fromkeys(["d", "day", "days"], float(DAY_S)),
}

_AMOUNT = re.compile(rf"(-?(?:\d++\.?\d*|\.\d+))\s*({'|'.join(SECONDS_IN)})(?![a-z])\s*")
_AMOUNTS = re.compile(f"(?:{_AMOUNT.pattern})+")
_CLOCK = re.compile(r"(\d{1,5}):([0-5]\d)(?::([0-5]\d))?([.,]\d+)?\s*(?:([ap])\.?m\.?)?", re.IGNORECASE)
_OFFSET = re.compile(r"(?:Z|UTC|([+-])(\d\d):?(\d\d)?)$", re.IGNORECASE)
_DATE_FORMATS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"),
    *("%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%b-%y"),
]


class Start(Struct, frozen=True):
    """What the wall clock reads when a run starts."""

    seconds: float = 0.0
    day: date | None = None


def parse_clock(text: str) -> float:
    """Seconds in `H:MM`, `H:MM:SS` or `M:SS.f`, with an optional am or pm."""
    if not (match := _CLOCK.fullmatch(text.strip())):
        raise ValueError(f"{shown(text)} is not a time such as 95, 0:01:35, 08:30 or 2025-11-01 14:00:42")
    hours, minutes, seconds, fraction, half = match.groups()
    if fraction and seconds is None:
        hours, minutes, seconds = "0", hours, minutes
    hour = int(hours)
    if half:
        if not 1 <= hour <= 12:
            raise ValueError(f"{shown(text)} is not a time on a 12-hour clock")
        hour = hour % 12 + (12 if half in "pP" else 0)
    return hour * 3600 + int(minutes) * 60 + int(seconds or 0) + (float(f".{fraction[1:]}") if fraction else 0.0)


def parse_clock_with_offset(text: str) -> tuple[float, int | None]:
    """Seconds since midnight, and the offset from UTC if one is given."""
    if not (zone := _OFFSET.search(text := text.strip())):
        return parse_clock(text), None
    offset = int(zone[2] or 0) * 3600 + int(zone[3] or 0) * 60
    return parse_clock(text[: zone.start()]), -offset if zone[1] == "-" else offset


def split_timestamp(text: str) -> tuple[str, str]:
    """The date, which may be empty, and the rest."""
    head, colon, tail = text.partition(":")
    day = head.rstrip("0123456789") if colon else ""
    return day.rstrip("T, ").strip(), head[len(day) :] + colon + tail


def parse_dates(texts: Collection[str], anchor: date | None) -> dict[str, date]:
    """Read dates that share one format. Day-first or month-first matters only if it moves them from `anchor`."""
    readings, most_read = [], 0
    for form in _DATE_FORMATS:
        days = {}
        try:
            for text in texts:
                days[text] = datetime.strptime(text, form).date()
            readings.append(days)
        except ValueError:
            most_read = max(most_read, len(days))
    if not readings:
        raise DateError(list(texts)[most_read], "is not a date such as 2025-11-01, in the same form as the others")
    readings = [days for days in readings if anchor in days.values()] or readings
    for text in texts:
        if len({days[text] - (anchor or min(days.values())) for days in readings}) > 1:
            raise DateError(text, "could be day-first or month-first; write dates as 2025-11-01")
    return readings[0]


class DateError(ValueError):
    def __init__(self, text: str, cause: str) -> None:
        super().__init__(f"{shown(text)} {cause}")
        self.text = text


def parse_length(value: float | str) -> float:
    """Seconds in a number, `90s`, `1h 30min` or `1:30:00`."""
    text = str(value).strip().lower()
    if ":" in text:
        seconds = parse_clock(text)
        if text.count(":") == 1:
            raise ValueError(
                f'{shown(value)} could be hours or minutes, and must be a length; write "90min" or "1:30:00"'
            )
    elif _AMOUNTS.fullmatch(text):
        seconds = sum(float(amount) * SECONDS_IN[unit] for amount, unit in _AMOUNT.findall(text))
    else:
        try:
            seconds = float(text)
        except ValueError:
            raise ValueError(f'{shown(value)} is not a length of time such as 90, "15min", "2h" or "1:30:00"') from None
    if not 0 <= seconds <= limits.DURATION_S:
        raise ValueError(f"must be from 0 to {limits.DURATION_S // DAY_S:,} days, not {shown(value)}")
    return seconds


def positive_length(value: float | str) -> float:
    if (seconds := parse_length(value)) < 1e-6:
        raise ValueError(f"must be more than 0, and at least a microsecond, not {shown(value)}")
    return seconds


def parse_moment(value: float | str, start: Start) -> float:
    """Seconds into the run. A clock reading is a time of day; anything else is a length of time since the start."""
    if ":" not in str(value):
        return parse_length(value)
    if (seconds := parse_clock(str(value)) - start.seconds) < 0:
        raise ValueError(before_start(value, start))
    return seconds


def before_start(value: object, start: Start) -> str:
    return (
        f"{shown(value)} is before the start, {clock_text(start.seconds)}; a clock reading is a time of day,"
        " and goes on past midnight as 24:30"
    )


def parse_start(value: str) -> Start:
    if ":" not in value:
        raise ValueError(f'must be a time of day such as "08:00", not {shown(value)}')
    day, clock = split_timestamp(value)
    if (seconds := parse_clock(clock)) >= DAY_S:
        raise ValueError(f"{shown(value)} is not a time of day")
    try:
        return Start(seconds, date.fromisoformat(day) if day else None)
    except ValueError:
        raise ValueError(f"{shown(day)} is not a date such as 2025-11-01") from None


def clock_text(seconds: float) -> str:
    """`08:30`, with seconds only where there are some. Hours go on past 24."""
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}" + (f":{second:02}" if second else "")
