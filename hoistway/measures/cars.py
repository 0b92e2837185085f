"""What the cars did: loading, stops, starts, distance, energy and round trips."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from hoistway.actors.car_state import FLIGHT, CarState
from hoistway.actors.layout import CarSpec, Layout
from hoistway.measures.statistics import Array, Level, Statistics, Window, statistics_of
from hoistway.runtime import to_seconds

_GRAVITY = 9.81
_JOULES_PER_KWH = 3.6e6


class CarWork(Struct, frozen=True):
    """`starts` are flights, and `stops` those that ended in opening. `loading` is over flights with riders."""

    starts: int
    stops: int
    distance: float
    loading: Level
    energy_kwh: float


class CarLog:
    """One car's flights that began in the measured window."""

    def __init__(self, state: CarState, layout: Layout, window: Window) -> None:
        flights = np.frombuffer(bytes(state.flights), FLIGHT)
        departed = flights["departed_us"]
        self.flights = flights = flights[window.holds(departed) & (departed <= window.end_us)]
        self.rises = np.take(layout.positions, flights["target"]) - np.take(layout.positions, flights["origin"])
        self.shares = np.zeros(len(flights))
        self.joules = state.spec.drive.standby_w * to_seconds(window.length_us)
        era = np.searchsorted([since_us for since_us, _ in state.specs], flights["departed_us"], "right") - 1
        for number in np.unique(era).tolist():
            spec, during = state.specs[number][1], era == number
            load_kg = flights["load_kg"][during].astype(float)
            self.shares[during] = np.maximum(
                load_kg / spec.capacity_kg, flights["places"][during] / spec.capacity_persons
            )
            self.joules += float(flight_joules(spec, self.rises[during], load_kg).sum())

    def departures_from(self, stop: int, direction: int) -> Array:
        departures: Array = self.flights["departed_us"][(self.flights["origin"] == stop) & (self.rises * direction > 0)]
        return departures


def flight_joules(spec: CarSpec, rises: Array, load_kg: Array) -> NDArray[np.float64]:
    """The drive lifts what the counterweight does not balance, and speeds up and brakes all that moves.

    Work done in each of the three phases costs its energy over the efficiency. Work taken back earns the share
    that is regenerated.
    """
    drive, motion = spec.drive, spec.motion
    distances, flight = np.unique(np.abs(rises), return_inverse=True)
    peaks, speeding, braking = np.array([motion.ramps(distance) for distance in distances.tolist()])[flight].T
    kinetic = (drive.car_kg + drive.counterweight_kg + load_kg) * peaks**2 / 2
    force = (drive.car_kg + load_kg - drive.counterweight_kg) * _GRAVITY * np.sign(rises)
    cruising = np.abs(rises) - speeding - braking
    work = np.array([force * speeding + kinetic, force * cruising, force * braking - kinetic])
    joules: NDArray[np.float64] = np.where(work > 0, work / drive.efficiency, work * drive.regeneration).sum(axis=0)
    return joules


def work_of(logs: Sequence[CarLog]) -> CarWork:
    shares = np.concatenate([log.shares[log.shares > 0] for log in logs])
    return CarWork(
        starts=sum(len(log.flights) for log in logs),
        stops=sum(int(log.flights["opened"].sum()) for log in logs),
        distance=sum(float(np.abs(log.rises).sum()) for log in logs),
        loading=Level(float(shares.mean()), float(shares.max())) if len(shares) else Level(),
        energy_kwh=sum(log.joules for log in logs) / _JOULES_PER_KWH,
    )


def round_trips(logs: Sequence[CarLog], lobby: int, direction: int) -> tuple[Statistics, Statistics]:
    """The times between one car's departures from the lobby, and between any cars'."""
    departures = [log.departures_from(lobby, direction) for log in logs]
    own = np.concatenate([np.diff(each) for each in departures])
    return statistics_of(own), statistics_of(np.diff(np.sort(np.concatenate(departures))))
