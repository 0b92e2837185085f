"""A lift traffic simulator built from async actors."""

from hoistway.actors.busy_period import BusyPeriod
from hoistway.actors.busy_tracker import BusyPeriods, Target
from hoistway.actors.traffic import Arrival, Period, PoissonSource, Schedule, office_day
from hoistway.inputs.errors import InputError
from hoistway.inputs.loading import load_scenario
from hoistway.inputs.scenario import Building, BusyPeriodSettings, Group, Scenario, Slot, Stop, Traffic
from hoistway.result import Result
from hoistway.runtime import SimulationError
from hoistway.simulation import Simulation, layout_of, open_simulation, run, sources_of

__all__ = [
    "Arrival",
    "Building",
    "BusyPeriod",
    "BusyPeriodSettings",
    "BusyPeriods",
    "Group",
    "InputError",
    "Period",
    "PoissonSource",
    "Result",
    "Scenario",
    "Schedule",
    "Simulation",
    "SimulationError",
    "Slot",
    "Stop",
    "Target",
    "Traffic",
    "layout_of",
    "load_scenario",
    "office_day",
    "open_simulation",
    "run",
    "sources_of",
]
