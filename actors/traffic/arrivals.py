"""One arrival, and many of them held as columns."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from hoistway.actors.layout import DEFAULT_CLASS

BLOCK = 512


class Arrival(Struct, frozen=True, gc=False):
    """Someone reaches a stop, `time` seconds from the start. Without a weight, they have their class's."""

    time: float
    origin: str
    destination: str
    weight: float | None = None
    rider_class: str = DEFAULT_CLASS


class Later(Struct, frozen=True, tag=True, array_like=True):
    """What a program's own source or dispatcher says, to be asked again after this much virtual time."""

    seconds: float

    def __post_init__(self) -> None:
        if not 1e-6 <= self.seconds <= 1e9:
            raise ValueError(f"Later takes from a microsecond to 1e9 seconds, not {self.seconds}")


class PassengerList(Struct, frozen=True, eq=False):
    """Arrivals in order of time. Origins and destinations are numbers in `stops`, and classes in `class_names`."""

    stops: Sequence[str]
    class_names: Sequence[str]
    times: NDArray[np.float64]
    origins: NDArray[np.intp]
    destinations: NDArray[np.intp]
    weights: NDArray[np.float64]
    classes: NDArray[np.intp]

    @classmethod
    def of(cls, arrivals: Sequence[Arrival], stops: Sequence[str]) -> "PassengerList":
        ordered, numbers = sorted(arrivals, key=lambda each: each.time), {stop: n for n, stop in enumerate(stops)}
        classes = {name: n for n, name in enumerate(dict.fromkeys(each.rider_class for each in ordered))}
        times, weights = np.array([(each.time, each.weight) for each in ordered], float).reshape(-1, 2).T
        rows = [(numbers[each.origin], numbers[each.destination], classes[each.rider_class]) for each in ordered]
        origins, destinations, kinds = np.array(rows, np.intp).reshape(-1, 3).T
        return cls(stops, list(classes), times, origins, destinations, weights, kinds)

    def __len__(self) -> int:
        return len(self.times)

    def __iter__(self) -> Iterator[Arrival]:
        for start in range(0, len(self), BLOCK):
            block = slice(start, start + BLOCK)
            yield from map(
                Arrival,
                self.times[block].tolist(),
                map(self.stops.__getitem__, self.origins[block].tolist()),
                map(self.stops.__getitem__, self.destinations[block].tolist()),
                self.weights[block].tolist(),
                map(self.class_names.__getitem__, self.classes[block].tolist()),
            )
