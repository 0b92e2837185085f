"""A scenario as its author writes it. Every field is a key of the file, and its `about` is what an editor shows."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from hoistway.actors.commands import AnyCommand, CapacityKg, CapacityPersons, Jerk, Pause, Rate
from hoistway.actors.layout import DEFAULT_CLASS
from hoistway.actors.traffic import Mix
from hoistway.inputs import limits

Name = str | int
Time = float | str
Amount = Annotated[float, Meta(ge=0, le=1e12)]
Share = Annotated[float, Meta(ge=0, le=1)]
Portion = Annotated[float, Meta(gt=0, le=1)]
Efficiency = Annotated[float, Meta(ge=0.001, le=1)]
People = Annotated[float, Meta(ge=0, le=1e7)]
Weight = Annotated[float, Meta(gt=0, le=limits.WEIGHT_KG)]
# A list, because msgspec 0.23 crashes the interpreter on a union of a bounded number and a fixed tuple.
Weights = Weight | Annotated[list[Weight], Meta(min_length=2, max_length=2)]
Columns = list[str] | dict[str, str | Annotated[int, Meta(ge=1, le=1000)]]
Matrix = Annotated[list[list[Amount]], Meta(max_length=limits.STOPS)] | dict[str, dict[str, Amount]]
Sizes = Annotated[list[Amount], Meta(min_length=1, max_length=1000)]


def about(text: str) -> Meta:
    return Meta(description=text)


class Section(Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    pass


class Stop(Section, kw_only=True, frozen=True):
    name: Name
    position: Annotated[float, Meta(ge=-1e5, le=1e5), about("Height in metres.")]
    population: Annotated[People | None, about("People who belong on this floor.")] = None
    walk_time: Annotated[Pause | None, about("Seconds to change cars here, if not the building's.")] = None


class Building(Section, kw_only=True, frozen=True):
    floors: Annotated[Annotated[int, Meta(ge=2, le=limits.STOPS)] | None, about('Stops named "0" upward.')] = None
    basements: Annotated[Annotated[int, Meta(ge=0, le=limits.STOPS)] | None, about('Stops named "-1" downward.')] = None
    floor_height: Annotated[Annotated[float, Meta(ge=0.001, le=1e4)] | None, about("Metres; 4 by default.")] = None
    stops: Annotated[
        Annotated[list[Stop], Meta(min_length=2, max_length=limits.STOPS)] | None,
        about("Named stops at any heights, instead of floors."),
    ] = None
    lobby: Annotated[Name | None, about("By default the stop at position 0, else the lowest.")] = None
    entrances: Annotated[dict[str, Amount] | None, about("Each entrance's share; by default only the lobby.")] = None
    population: Annotated[
        People | dict[str, People] | None,
        about('People on each floor above the lobby, or by stops, as in { "1..9" = 80 }.'),
    ] = None
    walk_time: Annotated[Pause, about("Seconds to change from one car to another.")] = 10.0


class NamedBuilding(Building, kw_only=True, frozen=True):
    name: Annotated[Name, about("Its stops are NAME/0, NAME/1, ...")]


class Walk(Section, kw_only=True, frozen=True):
    between: Annotated[list[Name], Meta(min_length=2, max_length=2), about("Two buildings.")]
    time: Annotated[Time, about("From one lobby to the other, either way.")]


class Car(Section, kw_only=True, frozen=True):
    """One car's settings. What it leaves out comes from its group, and then from the defaults."""

    serves: Annotated[list[Name] | None, about('Stops and ranges, as in ["0", "10..19"]; by default all.')] = None
    start: Annotated[Name | None, about("Where it starts; by default its nearest stop to the lobby.")] = None
    speed: Annotated[Rate | None, about("m/s; 2.5 by default.")] = None
    acceleration: Annotated[Rate | None, about("m/s2; 1 by default.")] = None
    deceleration: Annotated[Rate | None, about("m/s2; by default the acceleration.")] = None
    jerk: Annotated[Jerk | Literal["inf"] | None, about("m/s3, or inf for no limit; 1.5 by default.")] = None
    capacity_kg: Annotated[CapacityKg | None, about("1275 by default.")] = None
    capacity_persons: Annotated[CapacityPersons | None, about("Places; by default no limit but the weight.")] = None
    bypass_load: Annotated[Portion | None, about("Above this share of its capacity it passes hall calls.")] = None
    door_open: Annotated[Pause | None, about("Seconds; 2 by default.")] = None
    door_close: Annotated[Pause | None, about("Seconds; 3 by default.")] = None
    door_dwell: Annotated[Pause | None, about("The least time fully open; 3 s by default.")] = None
    transfer_time: Annotated[Pause | None, about("For one rider to get in or out; 1.2 s by default.")] = None
    start_delay: Annotated[Pause | None, about("From doors shut to moving; 0.5 s by default.")] = None
    car_kg: Annotated[Weight | None, about("The empty car; by default 1.2 times its capacity.")] = None
    counterweight: Annotated[Share | None, about("The share of capacity that is balanced; 0.5 by default.")] = None
    efficiency: Annotated[Efficiency | None, about("Work done over energy drawn; 0.75 by default.")] = None
    regeneration: Annotated[Share | None, about("The share of braking work fed back; 0 by default.")] = None
    standby_w: Annotated[Amount | None, about("Watts drawn all the time; 0 by default.")] = None


class Group(Car, kw_only=True, frozen=True):
    """Cars under one dispatcher, and the settings that they share."""

    name: Annotated[Name | None, about("Its cars are NAME-1, NAME-2, ...")] = None
    cars: Annotated[
        Annotated[int, Meta(ge=1, le=limits.CARS)] | Annotated[list[Car], Meta(min_length=1, max_length=limits.CARS)],
        about("How many, or a table for each with what sets it apart."),
    ] = 4
    building: Annotated[Name | None, about("On a campus, the one that it is in.")] = None
    classes: Annotated[list[str] | None, about("The only classes of rider that may use it.")] = None
    dispatcher: Annotated[
        str, about('etd, lookahead, destination, rsr, sector, nearest_car, look, scan, or your own as "file.py:name".')
    ] = "etd"
    parameters: Annotated[dict[str, Any], about("The dispatcher's own settings.")] = {}
    parking: Annotated[str, about("Where idle cars wait: auto, stay, lobby, spread or demand.")] = "auto"


class RiderClass(Section, kw_only=True, frozen=True):
    weight: Annotated[Weights | None, about("Kilograms, or a range.")] = None
    space: Annotated[float, Meta(ge=0.1, le=1000), about("How many of capacity_persons one takes up.")] = 1.0
    transfer_time: Annotated[Pause | None, about("Seconds to get in or out, if not the car's.")] = None
    patience: Annotated[Time | None, about("They give up after waiting this long at a stop.")] = None
    crowd_limit: Annotated[Share | None, about("They do not enter a car that is fuller than this share.")] = None
    stops: Annotated[list[Name] | None, about("The only stops that they may use.")] = None
    groups: Annotated[list[Name] | None, about("The only groups that they may use.")] = None


class Demand(Section, kw_only=True, frozen=True):
    """Who goes where, and how many."""

    template: Annotated[str | None, about("office_morning, office_lunch, hotel or residential.")] = None
    pattern: Annotated[str | None, about("uniform, up_peak, down_peak, mixed, lunchtime or top_floor_peak.")] = None
    mix: Annotated[
        Mix | Annotated[list[Amount], Meta(min_length=3, max_length=3)] | None,
        about("Shares of incoming, outgoing and interfloor trips."),
    ] = None
    matrix: Annotated[Matrix | str | None, about("Shares of trips by origin and destination, or a CSV file.")] = None
    per_hour: Annotated[Amount | None, about("Riders an hour.")] = None
    mean_interval: Annotated[Time | None, about("The mean time between riders.")] = None
    percent: Annotated[Amount | None, about("Riders in five minutes, as a percentage of the population.")] = None


class Slot(Demand, kw_only=True, frozen=True):
    """One range of a schedule."""

    start: Time = field(name="from")
    end: Time = field(name="to")


class ListedRider(Section, kw_only=True, frozen=True):
    time: Time
    origin: Name
    destination: Name
    weight: Weight | None = None
    rider_class: str | None = field(default=None, name="class")


class Traffic(Demand, kw_only=True, frozen=True):
    name: Annotated[Name | None, about("Decides its random stream; by default its class and pattern.")] = None
    rider_class: str = field(default=DEFAULT_CLASS, name="class")
    schedule: Annotated[
        str | Annotated[list[Slot], Meta(max_length=limits.PERIODS)] | None,
        about('"office_day", or ranges of time with their own demand.'),
    ] = None
    building: Annotated[Name | None, about("On a campus, the one that these riders are in.")] = None
    to: Annotated[Name | None, about("Another building, to whose floors they go from this one's.")] = None
    fallback: Annotated[str | None, about("The pattern outside a schedule's ranges.")] = None
    hour: Annotated[Time | None, about("The length of office_day's hour.")] = None
    profile: Annotated[
        Annotated[dict[str, Amount], Meta(min_length=2, max_length=limits.PERIODS)] | None,
        about("Riders an hour at each of these times, joined by straight lines."),
    ] = None
    survey: Annotated[str | None, about("A CSV file of counts by time.")] = None
    slot: Annotated[Time | None, about("How long each row of the survey covers.")] = None
    batch: Annotated[
        Annotated[float, Meta(ge=1, le=1000)] | Sizes | None,
        about("The mean size of a party, or the shares of parties of 1, 2, 3, ..."),
    ] = None
    weight: Annotated[Weights | None, about("Kilograms, or a range; by default the class's, or 60 to 90.")] = None
    file: Annotated[str | None, about("A passenger list, instead of random arrivals.")] = None
    riders: Annotated[
        Annotated[list[ListedRider], Meta(max_length=limits.RIDERS)] | None,
        about("A passenger list, written out here."),
    ] = None
    columns: Annotated[Columns | None, about("Which column of the file or survey is which.")] = None
    decimal: Annotated[Literal[".", ","] | None, about("The file's decimal mark, where it is in doubt.")] = None


class BusyPeriodSettings(Section, kw_only=True, frozen=True):
    orders: Annotated[int, Meta(ge=0, le=limits.ORDERS), about("The highest order measured; 0 for none.")] = 10
    sets: Annotated[
        dict[str, Annotated[list[str], Meta(min_length=1)]],
        Meta(max_length=limits.SETS),
        about('Your own targets, each a list such as ["stop:1", "car:main-1"].'),
    ] = {}


class Scenario(Section, kw_only=True, frozen=True):
    """A building, its lifts and its traffic."""

    name: Name | None = None
    seed: Annotated[int, Meta(ge=0)] = 0
    start: Annotated[str | None, about('The time of day when the run starts, as in "08:00".')] = None
    duration: Annotated[Time | None, about('How long riders arrive for: seconds, "15min", "1:30:00" or "endless".')] = (
        None
    )
    keep_riders: Annotated[bool, about("With false, memory stays flat and only overall measures are kept.")] = True
    warmup: Annotated[Time, about("Measures leave out riders who arrive in this first part.")] = 0.0
    cooldown: Annotated[Time, about("Measures leave out riders who arrive in this last part.")] = 0.0
    building: Building | None = None
    buildings: Annotated[
        Annotated[list[NamedBuilding], Meta(min_length=1, max_length=limits.BUILDINGS)] | None,
        about("A campus, instead of one building."),
    ] = None
    walks: Annotated[list[Walk], Meta(max_length=limits.BUILDINGS**2)] = []
    groups: Annotated[list[Group], Meta(min_length=1, max_length=limits.CARS)] = field(
        default_factory=lambda: [Group()]
    )
    classes: Annotated[dict[str, RiderClass], Meta(max_length=limits.CLASSES)] = {}
    traffic: Annotated[list[Traffic], Meta(max_length=limits.SOURCES)] = []
    events: Annotated[list[AnyCommand], Meta(max_length=limits.EVENTS)] = []
    criteria: Annotated[
        str | dict[str, Amount] | None, about('office, hotel or residential, or limits such as { "wait.mean" = 25 }.')
    ] = None
    busy_periods: BusyPeriodSettings = BusyPeriodSettings()
