"""The names that `import hoistway` gives."""

from hoistway import commands
from hoistway.actors.busy_period import BusyPeriod
from hoistway.actors.busy_tracker import BusyPeriods, Target
from hoistway.actors.dispatch.own import CarStatus, Chooser, HallCall
from hoistway.actors.traffic import Arrival, Later, Mix, Period, PoissonSource, Schedule, Trips, office_day
from hoistway.inputs.criteria import CRITERIA
from hoistway.inputs.errors import InputError
from hoistway.inputs.loading import load_scenario
from hoistway.inputs.scenario import (
    Building,
    BusyPeriodSettings,
    Car,
    Group,
    NamedBuilding,
    RiderClass,
    Scenario,
    Slot,
    Stop,
    Traffic,
    Walk,
)
from hoistway.live import CarNow, Outcome, QueueNow
from hoistway.opening import open_simulation, open_snapshot, run
from hoistway.planning import layout_of, sources_of, up_peak
from hoistway.result import Result
from hoistway.runtime import Delivery, SimulationError, SnapshotError
from hoistway.runtime.trace.format import Filter
from hoistway.simulation import Simulation
from hoistway.studies import compare, highest_demand, open_portfolio, replicate, run_portfolio, size, sweep
from hoistway.tracing import IncompleteTraceWarning, Trace, open_trace

__all__ = [
    "CRITERIA",
    "Arrival",
    "Building",
    "BusyPeriod",
    "BusyPeriodSettings",
    "BusyPeriods",
    "Car",
    "CarNow",
    "CarStatus",
    "Chooser",
    "Delivery",
    "Filter",
    "Group",
    "HallCall",
    "IncompleteTraceWarning",
    "InputError",
    "Later",
    "Mix",
    "NamedBuilding",
    "Outcome",
    "Period",
    "PoissonSource",
    "QueueNow",
    "Result",
    "RiderClass",
    "Scenario",
    "Schedule",
    "Simulation",
    "SimulationError",
    "Slot",
    "SnapshotError",
    "Stop",
    "Target",
    "Trace",
    "Traffic",
    "Trips",
    "Walk",
    "commands",
    "compare",
    "highest_demand",
    "layout_of",
    "load_scenario",
    "office_day",
    "open_portfolio",
    "open_simulation",
    "open_snapshot",
    "open_trace",
    "replicate",
    "run",
    "run_portfolio",
    "size",
    "sources_of",
    "sweep",
    "up_peak",
]
