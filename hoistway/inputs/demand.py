"""The keys that say who goes where and how many, turned into a Poisson source's settings."""

from hoistway.actors.traffic import PATTERNS, Mix, Pattern, Period, Schedule, office_day
from hoistway.inputs.context import Context
from hoistway.inputs.errors import at, unknown
from hoistway.inputs.matrix import plan_matrix
from hoistway.inputs.scenario import Demand, Traffic
from hoistway.inputs.times import parse_moment, positive_length

# Customary figures, not a standard's: the percentage of the population in five minutes, and the mix.
TEMPLATES = {
    "office_morning": (12.0, Mix(85, 10, 5)),
    "office_lunch": (13.0, Mix(45, 45, 10)),
    "hotel": (12.0, Mix(50, 50, 0)),
    "residential": (7.0, Mix(50, 50, 0)),
}
PATTERN_KEYS = ("pattern", "mix", "matrix", "fallback")
RATE_KEYS = ("per_hour", "mean_interval", "percent", "profile", "survey")


def given_keys(section: object, keys: tuple[str, ...]) -> list[str]:
    return [key for key in keys if getattr(section, key, None) is not None]


def plan_schedule(traffic: Traffic, context: Context) -> Schedule:
    if traffic.fallback is not None and traffic.schedule is None:
        raise ValueError("fallback needs a schedule")
    if traffic.hour is not None and not isinstance(traffic.schedule, str):
        raise ValueError('hour needs schedule = "office_day"')
    fallback = _pattern(traffic, traffic, context) or "uniform"
    if isinstance(traffic.schedule, str):
        with at("schedule"):
            if traffic.schedule != "office_day":
                raise unknown("schedule", traffic.schedule, ["office_day"])
        with at("hour"):
            return office_day(3600.0 if traffic.hour is None else positive_length(traffic.hour), fallback)
    periods = []
    for index, slot in enumerate(traffic.schedule or ()):
        with at(f"schedule[{index}]"):
            with at("from"):
                start = parse_moment(slot.start, context.start)
            with at("to"):
                end = parse_moment(slot.end, context.start)
            periods.append(Period(start, end, _pattern(slot, traffic, context) or fallback, per_hour(slot, context)))
    return Schedule(tuple(periods), fallback)


def per_hour(demand: Demand, context: Context) -> float | None:
    """The steady rate, if one is given. A template's is used unless something else sets the rate."""
    key = _only_one(demand, RATE_KEYS)
    if demand.mean_interval is not None:
        with at("mean_interval"):
            return 3600 / positive_length(demand.mean_interval)
    percent = _template(demand.template)[0] if demand.template is not None and not key else demand.percent
    if percent is None:
        return demand.per_hour
    with at(key or "template"):
        if not (population := sum(context.layout.populations)):
            raise ValueError("a percentage of nobody is nobody; give the building or its stops a population")
    return percent / 100 * population * 12


def plan_profile(traffic: Traffic, context: Context) -> list[tuple[float, float]] | None:
    if traffic.profile is None:
        return None
    with at("profile"):
        # To the clock's microsecond, as the slope between two points that are any closer may be infinite.
        points = [(round(parse_moment(moment, context.start), 6), rate) for moment, rate in traffic.profile.items()]
    return sorted(points)


def _pattern(demand: Demand, traffic: Traffic, context: Context) -> Pattern | None:
    template = None if demand.template is None else _template(demand.template)[1]
    if not (key := _only_one(demand, PATTERN_KEYS)):
        return template
    with at(key):
        if demand.mix is not None:
            return Mix(*demand.mix) if isinstance(demand.mix, list) else demand.mix
        if demand.matrix is not None:
            return plan_matrix(demand.matrix, traffic.decimal, context)
        if (name := str(getattr(demand, key))) not in PATTERNS:
            raise unknown("pattern", name, PATTERNS)
        return name


def _template(name: str) -> tuple[float, Mix]:
    with at("template"):
        if name not in TEMPLATES:
            raise unknown("template", name, TEMPLATES)
    return TEMPLATES[name]


def _only_one(demand: Demand, keys: tuple[str, ...]) -> str | None:
    if len(given := given_keys(demand, keys)) > 1:
        raise ValueError(f"give {given[0]} or {given[1]}, not both")
    return given[0] if given else None
