"""Trips that nothing can serve, as far as the scenario shows them before the run."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from hoistway.actors.records import REASON_WORDS
from hoistway.actors.routing import Router
from hoistway.actors.traffic import Arrival, PassengerList, PoissonSource
from hoistway.actors.traffic.patterns import pattern_matrix

# An origin and a destination by number, a class, a weight, and how many such trips there are.
Trip = tuple[int, int, str, float, float]


def unserved_notices(name: str, source: Iterable[Arrival], router: Router) -> Iterator[str]:
    if isinstance(source, PassengerList):
        trips = _listed_trips(source, router)
    elif isinstance(source, PoissonSource):
        trips = _possible_trips(source, router)
    else:
        return
    names = router.layout.names
    totals: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for origin, destination, rider_class, weight, count in trips:
        traits = router.classes.of(rider_class)
        if reason := router.obstacle(names[origin], names[destination], traits, weight):
            totals[reason] += int(count)
            examples.setdefault(reason, f"{names[origin]!r} to {names[destination]!r}")
    for reason, total in totals.items():
        who = f"{total:,} of its {len(source):,} riders" if isinstance(source, PassengerList) else "some of its riders"
        yield f"source {name!r}: {who} will be unserved, such as from {examples[reason]}: {REASON_WORDS[reason]}"


def _goes_anywhere(router: Router, rider_class: str, weight: float) -> bool:
    """Whether one car serves every trip, which spares looking at each."""
    traits = router.classes.of(rider_class)
    return traits.stops is None and any(
        len(car.serves) == len(router.layout.names)
        and weight <= car.capacity_kg
        and traits.space <= car.capacity_persons
        and (traits.groups is None or car.group in traits.groups)
        for car in router.planned.specs.values()
    )


def _listed_trips(riders: PassengerList, router: Router) -> Iterator[Trip]:
    heaviest = riders.weights.max(initial=0.0)
    carefree = np.array([_goes_anywhere(router, name, heaviest) for name in riders.class_names], bool)
    doubtful = (riders.origins == riders.destinations) | ~carefree[riders.classes]
    # All weights between two capacities fare alike.
    steps = [*router.planned.capacities_kg, np.inf]
    columns = riders.origins, riders.destinations, riders.classes, np.searchsorted(steps, riders.weights)
    kinds = Counter(zip(*(column[doubtful].tolist() for column in columns), strict=True))
    for (origin, destination, number, step), count in kinds.items():
        ends = router.layout.number[riders.stops[origin]], router.layout.number[riders.stops[destination]]
        yield *ends, riders.class_names[number], steps[step], count


def _possible_trips(source: PoissonSource, router: Router) -> Iterator[Trip]:
    settings = source.state.settings
    if _goes_anywhere(router, source.rider_class, settings.weight[1]):
        return
    numbers = [router.layout.number[stop] for stop in source.layout.names]
    for pattern in settings.patterns_used():
        for origin, destination in np.argwhere(pattern_matrix(pattern, source.layout, source.within)).tolist():
            yield numbers[origin], numbers[destination], source.rider_class, settings.weight[1], 1
