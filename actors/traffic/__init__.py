"""Where riders come from. A source is any iterable of `Arrival` in order of time, and needs no simulation."""

from hoistway.actors.traffic.arrivals import Arrival, Later, PassengerList
from hoistway.actors.traffic.patterns import PATTERNS, Mix, Pattern, Trips
from hoistway.actors.traffic.poisson import PoissonSource
from hoistway.actors.traffic.schedule import Period, Schedule, office_day

__all__ = [
    "PATTERNS",
    "Arrival",
    "Later",
    "Mix",
    "PassengerList",
    "Pattern",
    "Period",
    "PoissonSource",
    "Schedule",
    "Trips",
    "office_day",
]
