"""Collective control: the order in which a car serves its calls. Sets of stops are bit masks, lowest stop first."""

from hoistway.actors.layout import DOWN, UP


def lowest(stops: int) -> int:
    return (stops & -stops).bit_length() - 1


def highest(stops: int) -> int:
    return stops.bit_length() - 1


def heading_from(stop: int, heading: int, car_calls: int, ups: int, downs: int) -> int:
    """The way that a car leaves a stop: onward while it has work there, else back, else nowhere (0)."""
    here = 1 << stop
    work = car_calls | ups | downs
    above, below = work >> (stop + 1), work & (here - 1)
    if not (above or ups & here):
        return DOWN if below or downs & here else 0
    if not (below or downs & here):
        return UP
    if heading:
        return heading
    if work & here:
        return UP if ups & here else DOWN
    return UP if lowest(above) + 1 <= stop - highest(below) else DOWN


def next_stop(first: int, heading: int, car_calls: int, ups: int, downs: int) -> int | None:
    """From `first` onward: the nearest call going this way, else the farthest going the other."""
    if heading == UP:
        if onward := (car_calls | ups) >> first:
            return first + (onward & -onward).bit_length() - 1
        return highest(downs) if downs >> first else None
    reach = (2 << first) - 1
    if onward := (car_calls | downs) & reach:
        return onward.bit_length() - 1
    return lowest(ups) if ups & reach else None


def heading_on_landing(stop: int, heading: int, car_calls: int, ups: int, downs: int, end: int = 0) -> int | None:
    """The heading that a car shows as it opens at the end of a flight, or None if it has no reason to open.

    While it has work, it goes on to `end`, if that holds a stop.
    """
    here = 1 << stop
    if car_calls & here:
        car_calls ^= here
        return heading_from(stop, heading, car_calls | end if car_calls or ups or downs else 0, ups, downs)
    if (ups if heading == UP else downs) & here:
        return heading
    return -heading if (ups | downs) & here and not (car_calls or end) else None


def refuge(wanted: int, first: int, heading: int, stops: int) -> int:
    """Of `stops`, the nearest to `wanted` from `first` onward, or else the nearest behind."""
    onward = stops & (-1 << first if heading == UP else (2 << first) - 1) or stops
    return min((stop for stop in range(onward.bit_length()) if onward >> stop & 1), key=lambda stop: abs(stop - wanted))
