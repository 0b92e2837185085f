"""Limits on measures, which a design meets or does not."""

import math
import re
from collections.abc import Mapping
from numbers import Real

from hoistway.inputs.errors import unknown

Criteria = str | Mapping[str, float]

# Customary figures to start from, in seconds. They are no standard's.
CRITERIA = {
    "office": {"wait.mean": 25.0, "time_to_destination.mean": 90.0},
    "hotel": {"wait.mean": 40.0, "time_to_destination.mean": 110.0},
    "residential": {"wait.mean": 60.0, "time_to_destination.mean": 130.0},
}
_BY_PART = r"by_(class|group|building)\.[^\0-\x1f\ud800-\udfff]*"
_TIMES = ("wait", "transit", "time_to_destination", "journey")
# Times leave out those who gave up or were unserved, so any criteria limit their share too, unless they say otherwise.
UNDELIVERED, _MOST_UNDELIVERED = "undelivered", 0.01
OVERALL_MEASURES = (
    UNDELIVERED,
    *(f"riders.{count}" for count in ("arrived", "delivered", "abandoned", "unserved")),
    *(f"{time}.{figure}" for time in _TIMES for figure in ("mean", "p50", "p90", "p95", "max")),
    *("waits_over.30", "waits_over.60", "waits_over.90", "worst_five_minutes.mean_wait"),
    *(f"{level}.{figure}" for level in ("queue", "handling_capacity", "work.loading") for figure in ("mean", "max")),
    *("work.starts", "work.stops", "work.distance", "work.energy_kwh"),
)


def limits_of(criteria: Criteria) -> dict[str, float]:
    limits = given_limits(criteria)
    if not limits.keys() & {"riders.abandoned", "riders.unserved"}:
        limits.setdefault(UNDELIVERED, _MOST_UNDELIVERED)
    return limits


def given_limits(criteria: Criteria) -> dict[str, float]:
    if isinstance(criteria, str):
        if criteria not in CRITERIA:
            raise unknown("preset", criteria, CRITERIA)
        criteria = CRITERIA[criteria]
    if not (criteria and isinstance(criteria, Mapping)) or not all(
        isinstance(limit, Real) and 0 <= limit < math.inf for limit in criteria.values()
    ):
        raise ValueError('give one or more limits of 0 or more, as in {"wait.mean": 25}')
    for measure in criteria:
        if measure not in OVERALL_MEASURES and not re.fullmatch(_BY_PART, measure):
            raise unknown("measure", measure, OVERALL_MEASURES)
    return {measure: float(limit) for measure, limit in criteria.items()}
