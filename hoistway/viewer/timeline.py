"""Where everything was at any moment, from a trace's messages."""

import math
from bisect import bisect_right
from typing import Any

import numpy as np
from msgspec import Struct

from hoistway.actors import messages as m
from hoistway.actors.elevator import VisitEnded
from hoistway.actors.layout import DOWN, UP, CarSpec
from hoistway.actors.stop import WalkEnded
from hoistway.inputs.plan import Plan
from hoistway.live import CarNow, doors_at
from hoistway.runtime import US_PER_S, Message, to_seconds

HEARD = frozenset(
    kind.__name__
    for kind in (
        *(m.CarDeparted, m.CarRetargeted, m.CarOpened, VisitEnded, m.ConditionsChanged),
        *(m.RiderArrived, WalkEnded, m.RidersBoarded, m.RidersAlighted, m.RiderGaveUp, m.RiderUnserved),
    )
)
_RIDERS_SHOWN = 12
_NOT_YET = 2**62
_LEG = np.dtype(
    [(name, "i8") for name in ("rider", "stop", "way", "car", "arrived", "served", "boarded", "left", "delivered")]
    + [("kg", "f8")]
)
_RIDER, _STOP, _WAY, _CAR, _ARRIVED, _SERVED, _BOARDED, _LEFT, _DELIVERED, _KG = range(len(_LEG.descr))


class _Move(Struct, gc=False):
    """A flight or, with no target, a visit."""

    start_us: int
    stop: str
    target: str | None
    heading: int
    spec: CarSpec
    ends_us: int = _NOT_YET


class Timeline:
    def __init__(self, plan: Plan) -> None:
        self._layout = plan.layout
        self._planned = {f"car:{car.name}": car for car in plan.cars}
        self._numbers = {address: number for number, address in enumerate(self._planned)}
        self._specs = {address: [(0, car)] for address, car in self._planned.items()}
        self._moves: dict[str, list[_Move]] = {address: [] for address in self._planned}
        self._closures: list[tuple[int, tuple[str, ...]]] = [(0, ())]
        self._rows: list[list[Any]] = []
        self._open: dict[int, list[Any]] = {}
        self._legs = np.zeros(0, _LEG)

    def hear(self, now_us: int, sender: str, recipient: str, message: Message) -> None:
        match message:
            case m.CarDeparted() | m.CarOpened() if not recipient.startswith("dispatcher:"):
                pass  # A subscriber's copy.
            case m.CarDeparted(_, stop, target):
                self._moves[sender].append(
                    _Move(now_us, stop, target, self._way(stop, target), self._specs[sender][-1][1])
                )
            case m.CarOpened(_, stop) | m.CarRetargeted(_, stop) if stop not in self._layout.number:
                raise KeyError(stop)
            case m.CarOpened(_, stop, heading):
                self._moves[sender].append(_Move(now_us, stop, None, heading, self._specs[sender][-1][1]))
            case VisitEnded() if self._moves[recipient]:
                self._moves[recipient][-1].ends_us = now_us
            case m.RidersBoarded(riders):
                for rider in riders:
                    leg = self._leg_of(rider)
                    leg[_CAR], leg[_BOARDED] = self._numbers[recipient], now_us
                    leg[_WAY] = self._way(rider.origin, rider.destination)
            case m.RiderArrived(rider) | WalkEnded(rider):
                self._open.pop(rider.id, None)
                if self._layout.way_out(rider.origin, rider.destination) != rider.origin:  # Else they set off on foot.
                    self._leg_of(rider)
            case m.RidersAlighted(_, stop, rides) if recipient == "recorder":
                for ride in rides:
                    leg = self._leg_of(ride.rider)
                    leg[_CAR], leg[_SERVED], leg[_BOARDED] = self._numbers[sender], ride.served_us, ride.boarded_us
                    leg[_LEFT], leg[_DELIVERED] = now_us, stop == ride.rider.bound_for
            case m.RiderGaveUp(rider) | m.RiderUnserved(rider):
                self._leg_of(rider)[_LEFT] = now_us
            case m.CarRetargeted(_, target) if self._moves[sender]:
                self._moves[sender][-1].target = target
            case m.ConditionsChanged(conditions) if planned := self._planned.get(recipient):
                self._closures.append((now_us, conditions.closed))
                self._specs[recipient].append(
                    (now_us, next((car for car in conditions.cars if car.name == planned.name), planned))
                )

    def close(self) -> None:
        self._legs = np.array(list(map(tuple, self._rows)), _LEG)
        self._rows, self._open = [], {}

    def span_of(self, rider: int) -> tuple[int, int]:
        legs = self._legs[self._legs["rider"] == rider]
        if not len(legs):
            raise ValueError(f"rider {rider} is not in this trace")
        return int(legs["arrived"].min()), int(legs["left"].max())

    def frame(self, now_us: int) -> dict[str, Any]:
        legs = self._legs
        inside = legs[(legs["arrived"] <= now_us) & (legs["left"] > now_us)]
        waiting, aboard = inside[inside["boarded"] > now_us], inside[inside["boarded"] <= now_us]
        queues, closed = {}, self._closures[bisect_right(self._closures, now_us, key=lambda each: each[0]) - 1][1]
        for number, stop in enumerate(self._layout.names):
            here = waiting[waiting["stop"] == number]
            up, down = (int((here["way"] == way).sum()) for way in (UP, DOWN))
            queues[stop] = {
                "up": up,
                "down": down,
                "stranded": 0,
                "closed": stop in closed,
                "riders": here["rider"][:_RIDERS_SHOWN].tolist(),
            }
        cars = {
            car.name: self._car(address, aboard[aboard["car"] == self._numbers[address]], now_us)
            for address, car in self._planned.items()
        }
        rode = (legs["left"] <= now_us) & (legs["served"] < _NOT_YET)
        waits = (legs["served"][rode] - legs["arrived"][rode]) / US_PER_S
        wait = {"mean": float(waits.mean()), "max": float(waits.max())} if len(waits) else {}
        measures = {"riders": {"delivered": int(legs["delivered"][rode].sum())}, "wait": wait}
        return {"now": to_seconds(now_us), "cars": cars, "queues": queues, "measures": measures}

    def _car(self, address: str, aboard: Any, now_us: int) -> CarNow:
        layout, moves, specs = self._layout, self._moves[address], self._specs[address]
        spec = specs[bisect_right(specs, now_us, key=lambda each: each[0]) - 1][1]
        begun = bisect_right(moves, now_us, key=lambda move: move.start_us)
        move = moves[begun - 1] if begun else _Move(0, moves[0].stop if moves else spec.start, None, 0, spec, 0)
        stop, target, heading, position = (
            move.stop,
            move.target,
            move.heading,
            layout.elevation(layout.number[move.stop]),
        )
        doors = (
            doors_at(move.spec, move.start_us, move.ends_us - move.spec.leaving_us, now_us)
            if target is None
            else "shut"
        )
        if target is not None:
            distance, elapsed = (
                abs(layout.elevation(layout.number[target]) - position),
                to_seconds(now_us - move.start_us),
            )
            position += math.copysign(move.spec.motion.covered(distance, elapsed), heading)
            if elapsed >= move.spec.motion.flight_time(distance):
                stop, target, heading = target, None, 0
        heading *= now_us < move.ends_us
        riders, load_kg = aboard["rider"].tolist(), float(aboard["kg"].sum())
        return CarNow(spec.name, spec.mode.value, stop, target, position, heading, doors, riders, load_kg, [])

    def _leg_of(self, rider: m.Rider) -> list[Any]:
        """One that began before the trace did is opened when it is first heard of."""
        if (leg := self._open.get(rider.id)) is None:
            way = self._way(rider.origin, self._layout.way_out(rider.origin, rider.destination))
            stop = self._layout.number[rider.origin]
            leg = self._open[rider.id] = [
                rider.id,
                stop,
                way,
                -1,
                rider.arrived_us,
                *[_NOT_YET] * 3,
                False,
                rider.weight,
            ]
            self._rows.append(leg)
        return leg

    def _way(self, origin: str, destination: str) -> int:
        return UP if self._layout.number[destination] > self._layout.number[origin] else DOWN
