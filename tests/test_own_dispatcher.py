import itertools
import runpy

import pytest

import hoistway
from tests.helpers import EXAMPLES, busy_traffic, legs_of, mirror_of_nearest_car, plain

ONE = {"one": [hoistway.Arrival(5, 3, 0)]}


def test_the_named_car_goes_and_is_shown_what_a_controller_knows():
    asked = []

    def farthest(call, cars):
        asked.append((call, cars))
        return max(cars, key=lambda car: car.estimated_wait).name

    (leg,) = legs_of(hoistway.run(plain(cars=[{}, {"start": 9}]), sources=ONE, dispatcher=farthest))
    ((call, cars),) = asked
    assert (leg.car, leg.wait) == ("main-2", 14)
    assert call == hoistway.HallCall(now=5, stop="3", position=12, direction=-1, since=5)
    assert [(car.stop, car.estimated_wait, car.busy) for car in cars] == [("0", 8, False), ("9", 14, False)]
    with pytest.raises(AttributeError):
        cars[0].stop = "1"


def test_costs_are_revised_as_a_built_in_dispatcher_s_are():
    scenario = busy_traffic(capacity_persons=5)
    assert hoistway.run(scenario, dispatcher=mirror_of_nearest_car) == hoistway.run(scenario, dispatcher="nearest_car")


def test_a_class_starts_afresh_in_each_run_and_takes_the_parameters():
    class InTurn:
        def __init__(self, first=0):
            self.turns = itertools.count(first)

        def __call__(self, call, cars):
            return cars[next(self.turns) % len(cars)].name

    trips = {"trips": [hoistway.Arrival(100 * n, 3, 0) for n in range(4)]}
    for _ in range(2):
        result = hoistway.run(plain(cars=3), sources=trips, dispatcher=InTurn)
        assert result.riders["car"].tolist() == ["main-1", "main-2", "main-3", "main-1"]


def test_a_scenario_names_a_file_beside_it(tmp_path, command):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/mine.py").write_text("def fixed(call, cars, number):\n    return cars[number].name\n")
    (tmp_path / "site/s.toml").write_text(
        "duration = 600\nbuilding.floors = 5\ntraffic = [{ per_hour = 60 }]\n"
        'groups = [{ dispatcher = "mine.py:fixed", parameters = { number = 2 } }]'
    )
    assert command("run", "site/s.toml", "--riders", "r.csv").returncode == 0
    assert {line.split(",")[6] for line in (tmp_path / "r.csv").read_text().splitlines()[1:]} == {"main-3"}


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        ("main-9", "there is no car 'main-9'; the cars are main-1, main-2"),
        (1, "there is no car 1"),
        ([], r"there is no car \[\]"),
        ("main-2", "main-2 cannot serve it"),
        ({"main-1": "soon"}, "a cost must be a number"),
        ({"main-1": float("nan")}, "a cost must be a number"),
    ],
)
def test_a_bad_answer_is_named(answer, complaint):
    with pytest.raises(hoistway.SimulationError, match=f"dispatcher:main failed at 5.0.*call at '3'.*{complaint}"):
        hoistway.run(plain(cars=[{}, {"serves": [0, 9]}]), sources=ONE, dispatcher=lambda call, cars: answer)


def test_a_dispatcher_that_strands_riders_ends_the_run_with_a_diagnosis():
    def never_from_three(call, cars):
        return None if call.stop == "3" else cars[0].name

    with pytest.raises(hoistway.SimulationError, match=r"never_from_three\(\) has stranded .* from '3'.* waiting"):
        hoistway.run(plain(), sources=ONE | {"two": [hoistway.Arrival(9, 0, 9)]}, dispatcher=never_from_three)


def test_a_call_that_is_put_off_is_asked_about_again():
    def only_idle_cars(call, cars):
        return next((car.name for car in cars if not car.busy), None)

    counts = hoistway.run(busy_traffic(), dispatcher=only_idle_cars).counts
    assert counts.delivered == counts.arrived > 100


@pytest.mark.parametrize(
    ("dispatcher", "complaint"),
    [
        ("nowhere.py:choose", "there is no file"),
        (f"{EXAMPLES}/own_dispatcher.py:least_bussy", "did you mean 'least_busy'"),
        (lambda call: None, "must take a call, the cars"),
        (3, "must be a name, a function or a class"),
        ({"mian": "look"}, "did you mean 'main'"),
    ],
)
def test_what_is_no_dispatcher_is_refused_before_the_run(dispatcher, complaint):
    with pytest.raises(hoistway.InputError, match=complaint):
        hoistway.run(plain(), dispatcher=dispatcher)


def test_the_example_beats_nearest_car(capsys):
    runpy.run_path(str(EXAMPLES / "own_dispatcher.py"), run_name="__main__")
    journeys = {line.split()[0]: float(line.split()[-2]) for line in capsys.readouterr().out.splitlines()}
    assert journeys["least_busy"] < journeys["nearest_car"]


def test_costs_may_name_cars_that_cannot_serve():
    def for_all(call, cars):
        return {car.name: car.estimated_wait for car in cars}

    def for_the_able(call, cars):
        return {car.name: car.estimated_wait for car in cars if car.can_serve}

    assert hoistway.run(busy_traffic(), dispatcher=for_all) == hoistway.run(busy_traffic(), dispatcher=for_the_able)


def test_a_file_may_import_its_neighbours_and_its_errors_have_a_line(tmp_path):
    (tmp_path / "its_neighbour.py").write_text("ZERO = 0")
    (tmp_path / "mine.py").write_text("from its_neighbour import ZERO\ndef choose(call, cars):\n    return 1 / ZERO")
    with pytest.raises(hoistway.SimulationError, match=r"ZeroDivisionError.*\(mine.py, line 3\)"):
        hoistway.run(plain(), sources=ONE, dispatcher=f"{tmp_path}/mine.py:choose")
