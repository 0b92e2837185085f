from collections import Counter
from itertools import islice, permutations

import numpy as np
import pytest
from scipy import stats

import hoistway
from hoistway import Arrival, Period, PoissonSource, Schedule, office_day
from hoistway.actors.traffic import PATTERNS
from tests.helpers import plain

STOPS = list("012345")
# With the lobby at stop 1 of six: the middle is stop 2, and the upper stops are 3, 4 and 5.
EXTRA_SHARE = {
    "uniform": lambda o, d: 0.8 / 30,
    "up_peak": lambda o, d: 0.8 / 5 * (o == 1),
    "down_peak": lambda o, d: 0.8 / 5 * (d == 1),
    "mixed": lambda o, d: 0.3 / 5 * (o == 1) + 0.3 / 5 * (d == 1) + 0.2 / 30,
    "lunchtime": lambda o, d: 0.4 / 3 * ((o > 2 and d == 2) or (o == 2 and d > 2)),
    "top_floor_peak": lambda o, d: 0.8 / 5 * (o == 5),
}


def take(source, count):
    return list(islice(source, count))


def times(arrivals):
    return np.array([arrival.time for arrival in arrivals])


@pytest.mark.parametrize("pattern", PATTERNS)
def test_pattern_frequencies(pattern):
    layout = hoistway.layout_of({"building": {"floors": 6, "lobby": 1}})
    seen = Counter(
        (int(a.origin), int(a.destination)) for a in take(PoissonSource(layout, pattern=pattern, per_hour=1), 60_000)
    )
    pairs = list(permutations(range(6), 2))
    expected = [60_000 * (0.2 / 30 + EXTRA_SHARE[pattern](*pair)) for pair in pairs]
    assert stats.chisquare([seen[pair] for pair in pairs], expected).pvalue > 0.001


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_pattern_needs_two_stops_and_no_more(pattern):
    trips = {(a.origin, a.destination) for a in take(PoissonSource(["G", "1"], pattern=pattern, per_hour=1), 200)}
    assert trips == {("G", "1"), ("1", "G")}
    with pytest.raises(ValueError, match="two stops"):
        PoissonSource(["G"], pattern=pattern, per_hour=1)


@pytest.mark.parametrize(("positions", "lobby"), [([-4, 0, 4], "s1"), ([9, 3, 6], "s1")])
def test_the_lobby_is_at_zero_or_else_the_lowest(positions, lobby):
    stops = [{"name": f"s{n}", "position": position} for n, position in enumerate(positions)]
    assert hoistway.layout_of({"building": {"stops": stops}}).lobby == lobby


@pytest.mark.parametrize("mean", [1e-6, 1e-5, 0.001, 0.02, 2, 600])
def test_the_rate_is_true_however_short_the_gaps(mean):
    count = len(list(PoissonSource(STOPS, mean_interval=mean, seed=3).until(100_000 * mean)))
    assert abs(count - 100_000) < 3.3 * 100_000**0.5


@pytest.mark.parametrize("mean", [0.005, 2])
def test_gaps_are_exponential_independent_and_uncapped(mean):
    gaps = np.diff(times(take(PoissonSource(STOPS, mean_interval=mean), 150_000))) / mean
    assert stats.kstest(gaps, "expon").pvalue > 0.001
    assert stats.pearsonr(gaps[1:], gaps[:-1]).pvalue > 0.001
    assert gaps.max() > 9.3


def test_weights_are_uniform_and_a_reversed_range_is_the_same():
    arrivals = take(PoissonSource(STOPS, per_hour=1), 5000)
    assert stats.kstest([a.weight for a in arrivals], "uniform", (60, 30)).pvalue > 0.001
    assert take(PoissonSource(STOPS, per_hour=1, weight=(90, 60)), 5000) == arrivals


def test_the_first_matching_period_wins_and_the_fallback_fills_in():
    periods = (Period(100, 200, "up_peak", 36_000), Period(0, 300, "down_peak"), Period(400, 500, "uniform", 0))
    arrivals = list(PoissonSource(STOPS, schedule=Schedule(periods, "top_floor_peak"), per_hour=72_000).until(600))
    for start, per_s, typical in [
        (0, 20, lambda a: a.destination == "0"),
        (100, 10, lambda a: a.origin == "0"),
        (200, 20, lambda a: a.destination == "0"),
        (300, 20, lambda a: a.origin == "5"),
        (500, 20, lambda a: a.origin == "5"),
    ]:
        within = [a for a in arrivals if start <= a.time < start + 100]
        assert abs(len(within) - 100 * per_s) < 3.3 * (100 * per_s) ** 0.5
        assert np.mean([typical(a) for a in within]) == pytest.approx(0.8 + 0.2 / 6, abs=0.04)
    assert not [a for a in arrivals if 400 <= a.time < 500]


def test_a_schedule_whose_periods_hold_the_only_rates_comes_to_an_end():
    source = PoissonSource(STOPS, schedule=Schedule((Period(10, 20, "uniform", 360_000),)))
    assert 10 <= times(arrivals := list(source)).min() <= times(arrivals).max() < 20
    assert (len(arrivals), source.next_due) == (pytest.approx(1000, abs=105), None)


def test_office_day():
    day = [(p.start, p.pattern) for p in office_day(hour=60, fallback="mixed").flatten()]
    assert day == [
        (0, "up_peak"),
        (60, "uniform"),
        (240, "lunchtime"),
        (300, "uniform"),
        (480, "down_peak"),
        (540, "mixed"),
    ]


def test_next_due_says_when_and_takes_nobody():
    source = PoissonSource(STOPS, per_hour=100)
    assert all(source.next_due == source.next_due == next(source).time for _ in range(1200))


@pytest.mark.parametrize(("before", "after"), [(1e6, 2), (0.01, 50)])
def test_after_a_change_the_next_gap_is_fresh(before, after):
    gaps = []
    for seed in range(300):
        source = PoissonSource(STOPS, mean_interval=before, seed=seed)
        source.change(1000, mean_interval=after)
        gaps.append(source.next_due - 1000)
    assert stats.kstest(gaps, "expon", (0, after)).pvalue > 0.001


@pytest.mark.parametrize("now", [0, 77.5])
def test_the_order_of_settings_does_not_matter(now):
    settings = {"seed": 5, "per_hour": 900, "weight": (50, 55), "pattern": "mixed"}
    whole = PoissonSource(STOPS, **settings)
    whole.change(now)
    expected = take(whole, 20)
    for order in permutations(settings):
        source = PoissonSource(STOPS, per_hour=1)
        for key in order:
            source.change(now, **{key: settings[key]})
        assert take(source, 20) == expected


def staff_of(result):
    staff = result.riders["class"] == "staff"
    return [result.riders[column][staff].tolist() for column in ("arrived", "origin", "destination", "weight")]


def test_a_stream_depends_on_neither_the_cars_nor_other_sources():
    staff = {"class": "staff", "pattern": "mixed", "per_hour": 600}
    alone = plain(top={"duration": 600, "traffic": [staff]})
    among = plain(cars=3, dispatcher="look", top={"duration": 600, "traffic": [{"per_hour": 300}, staff]})
    riders = staff_of(hoistway.run(alone))
    assert riders == staff_of(hoistway.run(among)) != staff_of(hoistway.run(alone, seed=1))
    assert riders[0] == times(hoistway.sources_of(alone)["staff-mixed"].until(600)).tolist()


def test_twin_sources_are_independent():
    arrived = hoistway.run(plain(top={"duration": 600, "traffic": [{"per_hour": 300}] * 2})).riders["arrived"]
    assert len(set(arrived)) == len(arrived) > 60


async def test_a_source_changes_during_a_run():
    scenario = plain(cars=4, top={"duration": 2000, "traffic": [{"name": "staff", "per_hour": 0.001}]})
    async with hoistway.open_simulation(scenario) as sim:
        await sim.run_until(1000)
        assert await sim.next_due("staff") is None
        await sim.change_traffic("staff", per_hour=1800, weight=(40, 41), pattern="up_peak")
        due = await sim.next_due("staff")
        await sim.run_until(1500)
        await sim.change_traffic("staff", per_hour=0)
        for name, change, words in [("staf", {}, "did you mean 'staff'"), ("staff", {"per_hour": -1}, "per_hour")]:
            with pytest.raises(hoistway.InputError, match=words):
                await sim.change_traffic(name, **change)
        riders = (await sim.finish()).riders
    assert 1000 < due == riders["arrived"][0] <= riders["arrived"][-1] <= 1500
    assert len(riders["arrived"]) == pytest.approx(250, abs=53)
    assert riders["weight"].max() <= 41


def test_duration_ends_an_endless_source_of_your_own():
    def every_minute():
        for minute in range(10**9):
            yield Arrival(60 * minute, 0, 3, rider_class="robot")

    result = hoistway.run(plain(top={"duration": 180}), sources={"robots": every_minute()})
    assert result.riders["arrived"].tolist() == [0, 60, 120]


@pytest.mark.parametrize(
    ("second", "words"),
    [
        (Arrival(4, "0", "1"), "time must be from 5"),
        (Arrival(float("nan"), "0", "1"), "time must be"),
        (Arrival(6, "0", "roof"), "unknown stop 'roof'"),
        (Arrival(6, "0", "1", -3), "weight must be"),
        ((6, "0", "1"), "gives Arrival objects"),
    ],
)
def test_a_bad_arrival_is_named(second, words):
    with pytest.raises(hoistway.SimulationError, match=f"source:mine failed at 5.*arrival 2: .*{words}"):
        hoistway.run(plain(), sources={"mine": [Arrival(5, "0", "1"), second]})


def test_a_change_reaches_the_periods_of_a_schedule():
    def after(**change):
        source = PoissonSource(STOPS, schedule=Schedule((Period(0, 3600, "down_peak", 2000),)))
        source.change(0, **change)
        return list(source.until(3600))

    assert after(per_hour=0) == []
    assert len(riders := after(pattern="up_peak")) == pytest.approx(2000, abs=150)
    assert np.mean([rider.origin == "0" for rider in riders]) > 0.8


def test_one_poisson_source_gives_every_run_the_same_riders():
    sources = {"mine": PoissonSource(STOPS, per_hour=600)}
    first, second = (hoistway.run(plain(top={"duration": 600}), sources=sources) for _ in range(2))
    assert first == second
    assert first.counts.arrived > 60
