"""What the page needs in order to draw a building."""

from collections.abc import Sequence

from msgspec import Struct

from hoistway.inputs.plan import Plan


class Shaft(Struct, frozen=True):
    car: str
    group: str
    serves: Sequence[str]
    heights: list[float]  # Of those stops.
    capacity_kg: float


class Drawing(Struct, frozen=True):
    name: str
    start: float  # What the clock reads at time zero, in seconds.
    stops: Sequence[str]
    shafts: list[Shaft]

    @classmethod
    def of(cls, plan: Plan) -> "Drawing":
        layout = plan.layout
        shafts = [
            Shaft(
                car.name,
                car.group,
                car.serves,
                [layout.elevation(layout.number[stop]) for stop in car.serves],
                car.capacity_kg,
            )
            for car in plan.cars
        ]
        return cls(plan.name, plan.start.seconds, layout.names, shafts)
