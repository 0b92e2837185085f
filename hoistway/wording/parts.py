"""The pieces that a finding is told in, and how figures and criteria are worded."""

import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from hoistway.inputs.criteria import UNDELIVERED
from hoistway.studies.intervals import Interval

HEADLINES = {
    "wait.mean": "Mean wait",
    "wait.p90": "90% wait",
    "wait.max": "Longest wait",
    "transit.mean": "Transit",
    "time_to_destination.mean": "Mean time to destination",
    "journey.mean": "Journey",
    "work.energy_kwh": "Energy, kWh",
}
BREAKDOWNS = {"by_class": "Class", "by_building": "Building", "by_group": "Group, by leg"}
BUSY_ORDERS = (1, 5, 10, 20, 50, 100)
BUSY_MEANING = "A busy period of order n lasts while n or more riders are there."


class Table(Struct, frozen=True):
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: bool = False  # Whether its cells are prose and not figures.


class Answer(Struct, frozen=True):
    """A sentence that a reader must not miss."""

    text: str
    good: bool | None = None


Part = Answer | Table | str


def label(measure: str) -> str:
    return "Not delivered" if measure == UNDELIVERED else HEADLINES.get(measure, measure)


def unit(measure: str) -> str:
    return " s" * bool(re.search(r"(wait|transit|time_to_destination|journey)\.(?!count)\w+$|mean_wait$", measure))


def figure(value: float | None, sign: str = "") -> str:
    return "-" if value is None else f"{value:{sign},.{1 if abs(value) >= 0.3 or not value else 2}f}"


def estimate(interval: Interval | None, sign: str = "") -> str:
    if interval is None or interval.low is None:
        return figure(interval.mean if interval else None, sign)
    return f"{figure(interval.mean, sign)} ± {figure(interval.half_width)}"


def amount(measure: str, value: Interval | None) -> str:
    return f"{value.mean:.1%}" if value and measure == UNDELIVERED else estimate(value)


def limit_text(measure: str, limit: float) -> str:
    return f"{100 * limit:g}%" if measure == UNDELIVERED else f"{limit:g}{unit(measure)}"


def against(
    criteria: Mapping[str, float], measures: Mapping[str, Interval], overloaded: bool, who: str = "The design"
) -> Iterator[Answer]:
    """The verdict on the whole and, where that would hide it, on a group that falls short."""
    if not criteria:
        return
    meets = not overloaded and all(name in measures and measures[name].mean <= most for name, most in criteria.items())
    shown = {name: most for name, most in criteria.items() if name != UNDELIVERED or measures[name].mean} or criteria
    yield Answer(f"{who} {'meets' if meets else 'does not meet'} its criteria: {_details(shown, measures)}.", meets)
    groups = parts_in(measures, "by_group")
    for group in groups if meets and len(groups) > 1 else ():
        own = {name: measures[key] for name in criteria if (key := f"by_group.{group}.{name}") in measures}
        if missed := {name: criteria[name] for name in own if own[name].mean > criteria[name]}:
            yield Answer(f"On its own, group {group} does not: {_details(missed, own)}.", False)


def parts_in(measures: Mapping[str, Interval], breakdown: str) -> list[str]:
    """The names of its parts in which anyone rode."""
    found = (re.fullmatch(rf"{breakdown}\.(.*)\.wait\.mean", key) for key in measures)
    return [each[1] for each in found if each]


def _details(criteria: Mapping[str, float], measures: Mapping[str, Interval]) -> str:
    return "; ".join(
        f"{label(name).lower()} {amount(name, measures.get(name))}{unit(name)} against at most {limit_text(name, most)}"
        for name, most in criteria.items()
    )
