"""A lift traffic simulator built from async actors."""

from hoistway import commands
from hoistway.actors.busy_period import BusyPeriod
from hoistway.actors.busy_tracker import BusyPeriods, Target
from hoistway.actors.dispatch.own import CarStatus, Chooser, HallCall
from hoistway.actors.traffic import Arrival, Mix, Period, PoissonSource, Schedule, Trips, office_day
from hoistway.inputs.errors import InputError
from hoistway.inputs.loading import load_scenario
from hoistway.inputs.scenario import Building, BusyPeriodSettings, Car, Group, RiderClass, Scenario, Slot, Stop, Traffic
from hoistway.result import Result
from hoistway.runtime import SimulationError
from hoistway.simulation import Simulation, layout_of, open_simulation, run, sources_of, up_peak

__all__ = [
    "Arrival",
    "Building",
    "BusyPeriod",
    "BusyPeriodSettings",
    "BusyPeriods",
    "Car",
    "CarStatus",
    "Chooser",
    "Group",
    "HallCall",
    "InputError",
    "Mix",
    "Period",
    "PoissonSource",
    "Result",
    "RiderClass",
    "Scenario",
    "Schedule",
    "Simulation",
    "SimulationError",
    "Slot",
    "Stop",
    "Target",
    "Traffic",
    "Trips",
    "commands",
    "layout_of",
    "load_scenario",
    "office_day",
    "open_simulation",
    "run",
    "sources_of",
    "up_peak",
]
