"""The overall measures, from running totals."""

from hoistway.actors.records import ABANDONED, DELIVERED, UNSERVED
from hoistway.actors.totals import LONG_WAITS_S, Spread, Totals
from hoistway.measures.riders import Counts, Measures
from hoistway.measures.statistics import Level, Statistics
from hoistway.runtime import to_seconds


def measures_of(totals: Totals) -> Measures:
    ended, waits = [totals.outcomes[outcome] for outcome in (DELIVERED, ABANDONED, UNSERVED)], totals.wait.count
    return Measures(
        riders=Counts(sum(ended), *ended),
        wait=_statistics(totals.wait),
        transit=_statistics(totals.transit),
        time_to_destination=_statistics(totals.time_to_destination),
        journey=_statistics(totals.journey),
        waits_over={
            long: over / waits if waits else None for long, over in zip(LONG_WAITS_S, totals.long_waits, strict=True)
        },
        worst_five_minutes=None,
        queue=Level(),
        handling_capacity=Level(),
    )


def _statistics(spread: Spread) -> Statistics:
    if not spread.count:
        return Statistics()
    figures = spread.total_us / spread.count, *map(spread.quantile_us, (0.5, 0.9, 0.95)), spread.longest_us
    return Statistics(spread.count, *map(to_seconds, figures))
