"""Textbook queues as actors of your own, measured by the same busy-period actor that the lifts use."""

import math
import random
from collections.abc import Sequence

import trio
from msgspec import Struct

from hoistway.actors.busy_period import BusyPeriodActor, PopulationChanged
from hoistway.runtime import Actor, Message, Started, on, open_runtime


class JobArrived(Message, frozen=True):
    pass


class JobFinished(Message, frozen=True):
    pass


class Arrivals(Actor):
    """A Poisson stream of jobs."""

    def __init__(self, rate: float, to: str, seed: int) -> None:
        self.rate, self.to, self.random = rate, to, random.Random(seed)

    @on(Started)
    def wait(self, _: Message) -> None:
        self.after(self.random.expovariate(self.rate), JobArrived())

    @on(JobArrived)
    def pass_on(self, job: JobArrived) -> None:
        self.send(self.to, job)
        self.wait(job)


class Design(Struct, frozen=True):
    rate: float
    servers: float = 1
    fixed_time: bool = False


class Station(Actor):
    """Servers with one queue. A finished job goes on to another station, or leaves."""

    def __init__(self, design: Design, onward: str | None, seed: int) -> None:
        self.design, self.onward, self.random = design, onward, random.Random(seed)
        self.jobs = 0

    @on(JobArrived)
    def admit(self, _: JobArrived) -> None:
        self.jobs += 1
        self.publish(PopulationChanged(self.name, "job", +1))
        if self.jobs <= self.design.servers:
            self.serve()

    @on(JobFinished)
    def release(self, _: JobFinished) -> None:
        self.jobs -= 1
        self.publish(PopulationChanged(self.name, "job", -1))
        if self.onward:
            self.send(self.onward, JobArrived())
        if self.jobs >= self.design.servers:
            self.serve()

    def serve(self) -> None:
        work = 1.0 if self.design.fixed_time else self.random.expovariate(1.0)
        self.after(work / self.design.rate, JobFinished())


class Network(Struct, frozen=True):
    """Stations in a row, fed at `arrival_rate`, or in a ring round which `jobs` go for ever."""

    stations: Sequence[Design]
    arrival_rate: float = 0.0
    jobs: int = 0
    measured: int = 1  # The first this many stations are the target.


NETWORKS = {
    "M/M/1": Network([Design(1)], arrival_rate=0.5),
    "M/M/3": Network([Design(1, servers=3)], arrival_rate=2),
    "M/M/inf": Network([Design(1, servers=math.inf)], arrival_rate=2),
    "M/D/1": Network([Design(1, fixed_time=True)], arrival_rate=0.5),
    "tandem": Network([Design(1), Design(1.2)], arrival_rate=0.5, measured=2),
    "closed cycle": Network([Design(2), Design(2), Design(1)], jobs=4, measured=2),
}


async def mean_busy_periods(network: Network, seconds: float, seed: int = 0) -> list[float | None]:
    """The mean busy period of orders 1 to 4."""
    names = [f"station {number}" for number in range(len(network.stations))]
    onward = [*names[1:], names[0] if network.jobs else None]
    async with open_runtime() as runtime:
        busy = runtime.add("busy", BusyPeriodActor({"target": names[: network.measured]}, orders=4, warmup=50))
        for number, design in enumerate(network.stations):
            runtime.add(names[number], Station(design, onward[number], seed=10 * seed + number))
        if network.arrival_rate:
            runtime.add("arrivals", Arrivals(network.arrival_rate, names[0], seed=10 * seed + 9))
        for _ in range(network.jobs):
            runtime.send(names[0], JobArrived())
        await runtime.run(until=seconds)
        return [row.mean for row in busy.finish() if row.rider_class is None]


if __name__ == "__main__":
    print("Mean busy period of order 1, 2, 3 and 4")
    for name, network in NETWORKS.items():
        print(f"{name:14}", *(f"{mean:6.2f}" for mean in trio.run(mean_busy_periods, network, 20_000)))
