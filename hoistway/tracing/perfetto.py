"""A trace in the Trace Event JSON format, which ui.perfetto.dev opens."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

import msgspec

from hoistway.actors.busy_period import PopulationChanged
from hoistway.actors.elevator import FlightEnded, VisitEnded
from hoistway.actors.messages import CarDeparted, CarOpened, CarRetargeted
from hoistway.runtime import Delivery
from hoistway.runtime.plain import to_plain

Event = dict[str, Any]

_MESSAGES, _CARS, _QUEUES = 1, 2, 3
_REMEMBERED_CAUSES = 100_000


def write_perfetto(deliveries: Iterable[Delivery], file: TextIO) -> None:
    separator = '{"displayTimeUnit":"ms","traceEvents":[\n'
    for event in _Tracks().events(deliveries):
        file.write(separator + msgspec.json.encode(event).decode())
        separator = ",\n"
    file.write("\n]}\n")


class _Tracks:
    def __init__(self) -> None:
        self._tracks: dict[tuple[int, str], int] = {}
        self._began: dict[str, tuple[int, str]] = {}
        self._populations = Counter[str]()
        self._places: dict[int, Event] = {}

    def events(self, deliveries: Iterable[Delivery]) -> Iterator[Event]:
        for process, name in ((_MESSAGES, "Messages"), (_CARS, "Cars"), (_QUEUES, "Queues and loads")):
            yield {"ph": "M", "name": "process_name", "pid": process, "args": {"name": name}}
        now_us, earlier = -1, 0
        for each in deliveries:
            # An arrow needs a slice at each end, so the messages of one instant are drawn a few nanoseconds apart.
            now_us, earlier = each.now_us, earlier + 1 if each.now_us == now_us else 0
            yield from self._message(each, now_us + 0.004 * earlier)
            yield from self._car(each)
            if isinstance(delta := each.message, PopulationChanged) and each.recipient == "busy_periods":
                for station, change in ((delta.station, delta.change), (delta.source, -delta.change)):
                    if station is not None:
                        self._populations[station] += change
                        riders = {"riders": self._populations[station]}
                        yield {"ph": "C", "name": station, "pid": _QUEUES, "ts": now_us, "args": riders}

    def _message(self, each: Delivery, time_us: float) -> Iterator[Event]:
        yield from self._name_track(_MESSAGES, each.recipient)
        place = {"pid": _MESSAGES, "tid": self._tracks[_MESSAGES, each.recipient], "ts": round(time_us, 3)}
        about = {"seq": each.seq, "sender": each.sender, "cause": each.cause, "payload": to_plain(each.message)}
        yield {"ph": "X", "name": each.type, "dur": 0.003, "args": about} | place
        if start := self._places.get(each.cause or 0):
            arrow = {"name": "caused", "cat": "cause", "id": each.seq}
            yield {"ph": "s"} | arrow | start
            yield {"ph": "f", "bp": "e"} | arrow | place
        self._places[each.seq] = place | {"ts": round(time_us + 0.001, 3)}
        if len(self._places) > 2 * _REMEMBERED_CAUSES:
            self._places = dict(list(self._places.items())[_REMEMBERED_CAUSES:])

    def _car(self, each: Delivery) -> Iterator[Event]:
        match each.message:
            case CarDeparted(_, _, target):
                self._began[each.sender] = each.now_us, f"flight to {target}"
            case CarRetargeted(_, target) if each.sender in self._began:
                self._began[each.sender] = self._began[each.sender][0], f"flight to {target}"
            case CarOpened(_, stop):
                self._began[each.sender] = each.now_us, f"doors at {stop}"
            case FlightEnded() | VisitEnded() if each.recipient in self._began:
                start_us, name = self._began.pop(each.recipient)
                yield from self._name_track(_CARS, each.recipient)
                track = self._tracks[_CARS, each.recipient]
                yield {
                    "ph": "X",
                    "name": name,
                    "pid": _CARS,
                    "tid": track,
                    "ts": start_us,
                    "dur": each.now_us - start_us,
                }

    def _name_track(self, process: int, actor: str) -> Iterator[Event]:
        if (process, actor) not in self._tracks:
            # Numbered clear of the processes, as a thread that shares its process's number is taken for its main one.
            track = self._tracks[process, actor] = 10 + len(self._tracks)
            yield {"ph": "M", "name": "thread_name", "pid": process, "tid": track, "args": {"name": actor}}
