"""Whether a scenario from the network may run."""

from hoistway.inputs.campus import plan_site
from hoistway.inputs.loading import files_named
from hoistway.inputs.plan import Plan, make_plan
from hoistway.inputs.scenario import Scenario
from hoistway.service.settings import Settings


def admit(scenario: Scenario, settings: Settings) -> Plan:
    """The cheap checks come first, as they bound the work of making a plan. Raises ValueError."""
    if files_named(scenario):
        raise ValueError(
            "a scenario from the network cannot name a file or code (file, survey, matrix or dispatcher);"
            " write riders, profile or matrix out in it, and use remote=true for your own dispatcher"
        )
    stops = len(plan_site(scenario).names)
    cars = sum(group.cars if isinstance(group.cars, int) else len(group.cars) for group in scenario.groups)
    ranges = sum(
        1 + (len(each.schedule) if isinstance(each.schedule, list) else 4 * bool(each.schedule))
        for each in scenario.traffic
    )
    _within("building: stops", stops, settings.stops)
    _within("groups: cars", cars, settings.cars)
    _within("traffic: stops squared, times sources and ranges", max(stops, 20) ** 2 * ranges, settings.trip_cells)
    _within(
        "busy_periods: orders, times sets and stations",
        scenario.busy_periods.orders * (stops + cars + len(scenario.busy_periods.sets)),
        20_000,
    )
    plan = make_plan(scenario)
    _within("traffic: riders", round(plan.sources.expected_riders), settings.riders)
    return plan


def _within(what: str, amount: int, most: int) -> None:
    if amount > most:
        raise ValueError(f"{what} come to {amount:,}, and this service's limit is {most:,}")
