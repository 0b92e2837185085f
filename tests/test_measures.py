import itertools
import math

import numpy as np
import pytest

import hoistway
from tests.helpers import EXAMPLES, PLAIN, Run, legs_of, plain


@pytest.fixture(scope="module")
def tower():
    scenario = hoistway.load_scenario(EXAMPLES / "sky_lobby.toml")
    traffic = [{"template": "office_lunch"}, {"class": "hasty", "per_hour": 300}]
    small = {
        "duration": 1500,
        "warmup": 200,
        "cooldown": 250,
        "classes": {"hasty": {"patience": 20}},
        "traffic": traffic,
    }
    result = hoistway.run(small | {"start": "12:00", "building": scenario.building, "groups": scenario.groups})
    legs = legs_of(result)
    for _, (first, *rest) in itertools.groupby(legs, lambda leg: leg.rider):
        for leg in (first, *rest):
            leg.first = first
    return result, legs


def left(leg):
    return leg.boarded if leg.car else leg.arrived + leg.wait


def check(measures, legs, trips, measured):
    """Each figure again, by plain loops over the rider table."""
    rides = [leg for leg in legs if leg.car and measured(leg)]
    done = [leg for leg in trips if leg.outcome == "delivered" and measured(leg)]
    for figures, values in [
        (measures.wait, [leg.wait for leg in rides]),
        (measures.transit, [leg.transit for leg in rides]),
        (measures.time_to_destination, [leg.arrived + leg.wait + leg.transit - leg.first.arrived for leg in done]),
        (measures.journey, [leg.alighted - leg.first.arrived for leg in done]),
    ]:
        expected = [np.mean(values), *np.percentile(values, [50, 90, 95, 100])] if values else [None] * 5
        assert [figures.mean, figures.p50, figures.p90, figures.p95, figures.max] == pytest.approx(expected)
    assert measures.riders.abandoned == sum(leg.outcome == "abandoned" for leg in trips)
    assert measures.riders.arrived == sum(leg.outcome != "transferred" for leg in trips)
    if rides:
        assert measures.waits_over == {limit: np.mean([leg.wait > limit for leg in rides]) for limit in (30, 60, 90)}
        slots = {leg.arrived // 300 for leg in rides}
        worst = max(np.mean([leg.wait for leg in rides if leg.arrived // 300 == slot]) for slot in slots)
        assert measures.worst_five_minutes.mean_wait == pytest.approx(worst)


def check_queue(measures, legs, start, end):
    arrived, gone = np.array([(leg.arrived, round(left(leg), 6)) for leg in legs]).reshape(-1, 2).T
    assert measures.queue.mean == pytest.approx(
        (gone.clip(start, end) - arrived.clip(start, end)).sum() / (end - start)
    )
    instants = [start, *arrived[(arrived >= start) & (arrived < end)]]
    assert measures.queue.max == max(((arrived <= now) & (now < gone)).sum() for now in instants)
    carried = [leg.boarded // 300 for leg in legs if start <= leg.boarded < end]
    assert measures.handling_capacity.mean == pytest.approx(len(carried) * 300 / (end - start))
    assert measures.handling_capacity.max == max(map(carried.count, set(carried)), default=0)


def test_measures_overall_by_class_and_by_stop(tower):
    result, legs = tower
    assert result.counts.abandoned > 10
    parts = [(result.overall, lambda leg: True)]
    parts += [(each, lambda leg, name=name: leg.rider_class == name) for name, each in result.by_class.items()]
    parts += [(each, lambda leg, name=name: leg.origin == name) for name, each in result.by_stop.items()]
    for measures, belongs in parts:
        own = list(filter(belongs, legs))
        check(measures, own, [leg for leg in legs if belongs(leg.first)], lambda leg: 200 <= leg.first.arrived < 1250)
        check_queue(measures, own, 200, 1250)


def test_measures_by_slot(tower):
    result, legs = tower
    assert list(result.by_slot)[:3] == ["12:00", "12:05", "12:10"]
    for slot, measures in enumerate(result.by_slot.values()):
        own, trips = (
            [leg for leg in legs if of(leg).arrived // 300 == slot] for of in (lambda x: x, lambda x: x.first)
        )
        check(measures, own, trips, lambda leg: True)
        check_queue(measures, legs, 300 * slot, 300 * slot + 300)


def test_measures_by_group(tower):
    result, legs = tower
    for name, measures in result.by_group.items():
        own = [leg for leg in legs if leg.group == name]
        rides = [leg for leg in own if leg.car and 200 <= leg.first.arrived < 1250]
        assert measures.time_to_destination.mean == pytest.approx(np.mean([leg.wait + leg.transit for leg in rides]))
        assert (measures.riders.arrived, measures.riders.delivered) == (len(own), sum(bool(leg.car) for leg in own))
        check_queue(measures, own, 200, 1250)


def test_starts_stops_distance_and_loading():
    work = Run(plain(), [(0, 2, 5, 100), (0, 2, 9, 300)]).result.by_car["main-1"]
    assert (work.starts, work.stops, work.distance) == (3, 3, 36)
    assert (work.loading.mean, work.loading.max) == pytest.approx((0.35, 0.4))


def kilojoules(trip, **group):
    drive = {"car_kg": 1000, "counterweight": 0.5, "efficiency": 0.8, "start": trip[0]}
    return Run(plain(**drive | group), [(0, *trip)]).result.work.energy_kwh * 3600


def test_energy():
    # Over 20 m at 2 m/s, with 2 m to speed up and 2 m to brake.
    kinetic, lifting = (1000 + 1500 + 900) * 2**2 / 2e3, 400 * 9.81 / 1e3
    assert kilojoules((0, 5, 900)) == pytest.approx((kinetic + 18 * lifting + (2 * lifting - kinetic)) / 0.8)
    assert kilojoules((5, 0, 900)) == 0
    assert kilojoules((5, 0, 900), regeneration=0.5) == pytest.approx(-0.5 * 20 * lifting)
    assert kilojoules((0, 5, 500), standby_w=200) == pytest.approx(3000 * 2**2 / 2e3 / 0.8 + 0.2 * 22)


def test_round_trip_and_interval():
    lone = Run(plain(capacity_persons=1), [(0, 0, 9)] * 5).result.by_group["main"]
    assert (lone.round_trip_time.count, lone.round_trip_time.mean, lone.interval.mean) == (4, 2 * (20 + 8), 56)
    pair = Run(plain(cars=2), [(0, 0, 2), (10, 0, 9), (100, 0, 1)]).result.by_group["main"]
    assert (pair.round_trip_time.mean, pair.interval.count, pair.interval.max) == (100 + 6, 2, 96)


@pytest.mark.parametrize(("riders", "round_trip"), [(16.8, 176.33), (16, 172.093), (17, 177.377)])
def test_the_classical_calculation(riders, round_trip):
    """Khaleel, Al-Sharif and Salahat (2013)."""
    floors = zip(np.cumsum([0, 5.0, *[4.5] * 10, *[4.0] * 3]), [0, 150, 150, *[100] * 10, 50, 50], strict=True)
    stops = [{"name": n, "position": height, "population": people} for n, (height, people) in enumerate(floors)]
    group = {"cars": 5, "speed": 4, "jerk": 1, "door_dwell": 0, "capacity_kg": 5000, "capacity_persons": 21}
    theory = hoistway.up_peak({"building": {"stops": stops}, "groups": [group]}, loading=riders / 21)["main"]
    assert theory.round_trip_time == pytest.approx(round_trip, abs=0.01 if riders % 1 else 0.0005)
    assert theory.interval == pytest.approx(round_trip / 5, abs=0.002)
    assert theory.handling_capacity_percent == pytest.approx(100 * 300 * riders * 5 / round_trip / 1400, abs=0.002)
    if riders == 16.8:
        assert (theory.probable_stops, theory.highest_reversal) == (
            pytest.approx(9.737, abs=5e-4),
            pytest.approx(58.28, abs=5e-3),
        )


def test_the_calculation_counts_the_dwell_as_the_cars_do():
    total = 0
    for floors in itertools.product([1, 2, 3], repeat=4):
        stops = sorted(set(floors))
        flying = sum(2 * abs(high - low) + 2 for low, high in itertools.pairwise([0, *stops, 0]))
        total += flying + sum(4 + max(4, 1.5 * moving) for moving in (4, *map(floors.count, stops)))
    theory = hoistway.up_peak(plain(4, capacity_persons=4, transfer_time=1.5), loading=1)["main"]
    assert theory.round_trip_time == pytest.approx(total / 81)


def test_a_shuttle_s_population_is_that_of_the_floors_above_its_sky_lobby():
    groups = [PLAIN | {"name": "shuttle", "serves": [0, 5]}, PLAIN | {"name": "local", "serves": ["5..9"]}]
    theory = hoistway.up_peak({"building": {"floors": 10, "population": {"6..9": 50}}, "groups": groups})["shuttle"]
    assert (theory.probable_stops, theory.round_trip_time) == (1, 2 * (12 + 8))
    assert math.isclose(theory.handling_capacity_percent, 100 * theory.handling_capacity / 200)
