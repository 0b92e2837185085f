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
