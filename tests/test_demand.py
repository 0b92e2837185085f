"""Traffic as lift engineers describe it."""

from collections import Counter

import numpy as np
import pytest
from scipy import stats

import hoistway
from hoistway import InputError

BUILDING = {"floors": 4, "basements": 1, "entrances": {"0": 75, "-1": 25}, "population": {"1": 100, "2": 300, "3": 600}}
DOORS, FLOORS = {"-1": 0.25, "0": 0.75}, {"1": 0.1, "2": 0.3, "3": 0.6}


def drawn(duration=20 * 3600, start="08:00", **traffic):
    scenario = {"start": start, "duration": duration, "building": BUILDING, "traffic": [traffic]}
    end = duration or 1e9
    return [rider for source in hoistway.sources_of(scenario).values() for rider in source.until(end)]


def assert_counts(seen, expected):
    """Each count is Poisson with its own mean, so the total is tested too."""
    assert set(seen) <= {key for key, mean in expected.items() if mean}
    terms = [(seen[key] - mean) ** 2 / mean for key, mean in expected.items() if mean]
    assert stats.chi2.sf(sum(terms), len(terms)) > 0.001


def trips(riders):
    return Counter((rider.origin, rider.destination) for rider in riders)


@pytest.mark.parametrize(
    ("traffic", "percent", "mix"),
    [
        ({"template": "office_morning"}, 12, (85, 10, 5)),
        ({"template": "office_lunch"}, 13, (45, 45, 10)),
        ({"template": "hotel"}, 12, (50, 50, 0)),
        ({"template": "residential"}, 7, (50, 50, 0)),
        ({"template": "hotel", "percent": 20}, 20, (50, 50, 0)),
        ({"template": "hotel", "mix": {"incoming": 0.2, "interfloor": 0.8}}, 12, (20, 0, 80)),
        ({"percent": 9, "mix": [1, 2, 1]}, 9, (25, 50, 25)),
    ],
)
def test_percent_and_mix(traffic, percent, mix):
    incoming, outgoing, interfloor = (percent * 10 * 12 * 20 * share / 100 for share in mix)
    expected = {}
    for floor, share in FLOORS.items():
        expected |= {(door, floor): incoming * share * used for door, used in DOORS.items()}
        expected |= {(floor, door): outgoing * share * used for door, used in DOORS.items()}
        expected |= {(floor, other): interfloor * share * FLOORS[other] / 0.54 for other in FLOORS if other != floor}
    assert_counts(trips(drawn(**traffic)), expected)


def test_a_matrix_in_any_form(tmp_path):
    riders = drawn(matrix={"0": {"3": 5, "-1": 1}, "3": {"0": 2.5}}, per_hour=850)
    assert_counts(trips(riders), {("0", "3"): 10_000, ("0", "-1"): 2000, ("3", "0"): 5000})
    assert drawn(matrix=[[0] * 5, [1, 0, 0, 0, 5], [0] * 5, [0] * 5, [0, 2.5, 0, 0, 0]], per_hour=850) == riders
    for text in ("Trips\nFrom \\ To;-1;0;3\n0;1;-;5\n3;;2,5;0\n", "from,to,trips\n0,3,5\n0,-1,1\n3,0,2.5\n"):
        (tmp_path / "od.csv").write_text(text)
        assert drawn(matrix=tmp_path / "od.csv", per_hour=850) == riders
    for heading, words in [
        ("From,,3", "needs a corner cell"),
        ("From,3,", "line 2: has 3 cells"),
        ("From,0,,3", "column 3"),
        ("To/From,0,3", "across the top"),
    ]:
        (tmp_path / "od.csv").write_text(f"{heading}\n1,5,7\n")
        with pytest.raises(InputError, match=words):
            drawn(matrix=tmp_path / "od.csv", per_hour=850)


@pytest.mark.parametrize(
    ("batch", "shares"), [([6, 0, 3, 1], [0.6, 0, 0.3, 0.1]), (1.5, stats.poisson.pmf(range(9), 0.5))]
)
def test_parties_arrive_together_and_the_rate_stays_in_riders(batch, shares):
    parties = Counter((rider.time, rider.origin, rider.destination) for rider in drawn(batch=batch, per_hour=1000))
    mean = np.dot(shares, range(1, len(shares) + 1))
    assert_counts(Counter(parties.values()), {size: 20_000 / mean * share for size, share in enumerate(shares, 1)})


def test_a_profile_is_followed_exactly():
    riders = drawn(duration=None, profile={"09:00": 0, "10:00": 40_000, "10:30": 40_000, "11:00": 10_000})
    hours = np.array([rider.time for rider in riders]) / 3600 - 1
    falling = np.clip(hours - 1.5, 0, None)
    expected_by = 20_000 * np.minimum(hours, 1) ** 2 + 40_000 * np.clip(hours - 1, 0, None) - 30_000 * falling**2
    assert 0 < hours.min() < hours.max() < 2
    assert len(riders) == pytest.approx(52_500, abs=3.3 * 52_500**0.5)
    assert stats.kstest(np.diff(expected_by), "expon").pvalue > 0.001


def test_a_schedule_reads_the_clock_and_takes_templates():
    riders = drawn(schedule=[{"from": "12:00", "to": "14:00", "template": "office_lunch"}])
    assert_counts(Counter(int(rider.time // 3600) for rider in riders), {4: 1560, 5: 1560})


SURVEY = "time,count\n08:00,1000\n08:05,3000\n08:15,500\n"


@pytest.fixture
def surveyed(tmp_path):
    def surveyed(text, duration=None, **more):
        (tmp_path / "survey.csv").write_text(text, encoding="utf-8")
        return drawn(duration, survey=tmp_path / "survey.csv", **more)

    return surveyed


def test_a_survey_sets_the_rate_of_each_slot(surveyed):
    assert_counts(Counter(rider.time // 300 for rider in surveyed(SURVEY)), {0: 1000, 1: 3000, 3: 500})
    assert_counts(Counter(rider.time // 60 for rider in surveyed(SURVEY, slot="1min")), {0: 1000, 5: 3000, 15: 500})


@pytest.mark.parametrize(
    "text",
    [
        "Lobby count\n\nPeriod;People;Notes\n08:15-08:20;500;\n08:00 \N{EN DASH} 08:05;1000;rain\n08:05-08:10;3000;\n",
        'From,To,Passengers\n8:00 AM,8:05 AM,"1,000.0"\n8:05 AM,8:10 AM,3000\n8:15 AM,8:20 AM,500\n',
        "timestamp\tarrivals\n2025-11-01 08:00:00\t1000\n2025-11-01 08:05:00\t3000\n2025-11-01 08:15:00\t500\n",
        "time,count\n0,1000\n300,3000\n900,500",
    ],
)
def test_a_survey_as_people_save_it(surveyed, text):
    assert surveyed(text) == surveyed(SURVEY)


def test_one_marker_serves_both_ends_of_a_range(surveyed):
    assert surveyed("time,count\n11:55-12:00 PM,50\n1:00-1:05 PM,50") == surveyed(
        "time,count\n11:55-12:00,50\n13:00-13:05,50"
    )


def test_a_survey_of_ins_and_outs(surveyed):
    riders = surveyed("Time,In,Out,Total\n08:00,900,100,1000\n08:05,,700,700\n")
    seen = Counter((rider.time // 300, rider.origin in DOORS, rider.destination in DOORS) for rider in riders)
    assert_counts(seen, {(0, True, False): 900, (0, False, True): 100, (1, False, True): 700})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SURVEY.replace("3000", "-3"), "line 3, column 2 (count): must be 0 or more"),
        (SURVEY.replace("08:15", "08:05"), "line 4, column 1 (time): this row overlaps"),
        (SURVEY + "Total,4500\n", "line 5, column 1 (time): 'Total' is not a time"),
        (SURVEY.replace("count", "heads"), "line 1: the header 'time,heads' has no count column"),
        ("time,in,total\n08:00,5,9\n", "line 2, column 3 (count): this is not the sum of incoming"),
        ("08:00,5\n", 'columns = ["time", "count"]'),
        (SURVEY.replace("count", "riders (per hour)"), "unknown unit 'perhour'"),
        (SURVEY.replace("count", "count (%)"), "unknown unit '%'"),
        (SURVEY.replace(":", "."), "'08.00' looks like a time of day"),
        ("time,count\n", "has no rows"),
        ("time,count\n08:00,1e11", "the limit is 20,000,000"),
    ],
)
def test_a_bad_survey_is_named(surveyed, text, message):
    with pytest.raises(InputError) as caught:
        surveyed(text)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("traffic", "message"),
    [
        ({"template": "ofice_morning"}, "traffic[0].template: unknown template 'ofice_morning'; did you mean"),
        ({"percent": 5, "per_hour": 5}, "give per_hour or percent, not both"),
        ({"percent": 5, "mix": [0, 0, 0]}, "traffic[0].mix: the shares of a mix"),
        ({"percent": 5, "mix": {"incomming": 1}}, "traffic[0].mix: unknown key 'incomming'; did you mean 'incoming'?"),
        ({"percent": 5, "matrix": [[0, 1], [1, 0]]}, "traffic[0].matrix: needs 5 rows of 5 numbers"),
        ({"percent": 5, "matrix": {"1": {"1": 2}}}, "trips from '1' to itself"),
        ({"percent": 5, "matrix": {"1": {"2": -2}}}, "traffic[0].matrix.1.2: must be at least 0"),
        ({"percent": 5, "batch": 0.5}, "traffic[0].batch: must be at least 1"),
        ({"profile": {"07:00": 5, "09:00": 5}}, "traffic[0].profile: '07:00' is before the start"),
    ],
)
def test_bad_demand_is_named(traffic, message):
    with pytest.raises(InputError) as caught:
        drawn(**traffic)
    assert message in str(caught.value)


def test_a_percentage_needs_a_population():
    with pytest.raises(InputError, match=r"traffic\[0\]\.template: .*give the building or its stops a population"):
        hoistway.run({"duration": 60, "building": {"floors": 5}, "traffic": [{"template": "hotel"}]})
