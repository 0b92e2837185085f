"""Many runs: portfolios, replications, comparisons, sweeps and sizing."""

from hoistway.studies.capacity import Capacity, highest_demand
from hoistway.studies.comparison import Comparison, compare
from hoistway.studies.intervals import Interval, PooledMean
from hoistway.studies.portfolio import Entry, open_portfolio, run_portfolio
from hoistway.studies.replication import Study, replicate
from hoistway.studies.runner import Progress
from hoistway.studies.sizing import Sizing, size
from hoistway.studies.sweeps import sweep

__all__ = [
    "Capacity",
    "Comparison",
    "Entry",
    "Interval",
    "PooledMean",
    "Progress",
    "Sizing",
    "Study",
    "compare",
    "highest_demand",
    "open_portfolio",
    "replicate",
    "run_portfolio",
    "size",
    "sweep",
]
