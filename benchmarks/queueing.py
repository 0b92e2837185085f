"""An M/M/1 queue with busy periods of orders 1 to 4, here and in SimPy and Ciw.

All three feed the same tracker, so that they do the same work, and each must find the mean that theory gives.
"""

import random
import runpy

import ciw
import simpy
import trio

from benchmarks.timing import EXAMPLES, paired
from hoistway import BusyPeriods, Target
from hoistway.runtime import open_runtime, to_seconds

ARRIVAL_RATE, SERVICE_RATE, SECONDS, ORDERS = 0.5, 1.0, 60_000, 4
EXAMPLE = runpy.run_path(str(EXAMPLES / "queueing.py"))


def check(mean):
    assert abs(mean * (SERVICE_RATE - ARRIVAL_RATE) - 1) < 0.1


def in_hoistway():
    check(trio.run(EXAMPLE["mean_busy_periods"], EXAMPLE["NETWORKS"]["M/M/1"], SECONDS)[0])


async def with_no_actor_between():
    """As the peers do it: the station calls the tracker itself."""
    periods = BusyPeriods([Target("queue", ["station"])], ORDERS)

    class Station(EXAMPLE["Station"]):
        def publish(self, delta):
            periods.track(delta.station, delta.rider_class, delta.change, self.clock.now_us)

    async with open_runtime() as runtime:
        runtime.add("station", Station(EXAMPLE["Design"](SERVICE_RATE), None, seed=0))
        runtime.add("arrivals", EXAMPLE["Arrivals"](ARRIVAL_RATE, "station", seed=9))
        await runtime.run(SECONDS)
    check(to_seconds(periods.mean("queue", 1)))


def in_simpy():
    env, draw, periods = simpy.Environment(), random.Random(0), BusyPeriods([Target("queue", [0])], ORDERS)
    server = simpy.Resource(env)

    def job():
        periods.track(0, 0, +1, env.now)
        with server.request() as turn:
            yield turn
            yield env.timeout(draw.expovariate(SERVICE_RATE))
        periods.track(0, 0, -1, env.now)

    def arrivals():
        while True:
            yield env.timeout(draw.expovariate(ARRIVAL_RATE))
            env.process(job())

    env.process(arrivals())
    env.run(SECONDS)
    check(periods.mean("queue", 1))


def in_ciw():
    periods = BusyPeriods([Target("queue", [0])], ORDERS)

    class Tracker(ciw.trackers.StateTracker):
        def change_state_accept(self, node, ind):
            periods.track(0, 0, +1, self.simulation.current_time)

        def change_state_release(self, node, destination, ind, blocked):
            periods.track(0, 0, -1, self.simulation.current_time)

    ciw.seed(0)
    network = ciw.create_network(
        arrival_distributions=[ciw.dists.Exponential(ARRIVAL_RATE)],
        service_distributions=[ciw.dists.Exponential(SERVICE_RATE)],
        number_of_servers=[1],
    )
    ciw.Simulation(network, tracker=Tracker()).simulate_until_max_time(SECONDS)
    check(periods.mean("queue", 1))


if __name__ == "__main__":
    for name, peer in (("SimPy", in_simpy), ("Ciw", in_ciw)):
        by_actor, direct = paired(peer, in_hoistway), paired(peer, lambda: trio.run(with_no_actor_between))
        print(f"{by_actor:.2f} times as fast as {name} with the busy-period actor, {direct:.2f} with the tracker alone")
