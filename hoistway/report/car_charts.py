"""Charts of the building and of what its cars did."""

import numpy as np
from matplotlib.figure import Figure

from hoistway.actors.car_state import FLIGHT, CarState
from hoistway.actors.layout import GroupSpec, Layout
from hoistway.report.style import COLOURS, GREY, SKY, canvas, clock_axis, label_some, legend, short
from hoistway.result import Result
from hoistway.runtime import to_seconds, to_us

_WINDOW_S = 600
_MOST_GROUPS, _MOST_CARS = 6, 16
_POINTS_IN_A_FLIGHT = 9


def building(result: Result) -> Figure:
    layout = result.layout
    parts = layout.buildings or {"": layout}
    tallest = max(len(part.names) for part in parts.values())
    figure, (axes,) = canvas(height := min(5.5, 1.8 + 0.13 * tallest))
    cars, x, middles, names = sum(len(group.cars) for group in result.groups), 0.0, [], []
    mark = min(7.0, 380 / (cars + 3 * len(result.groups)), 36 * height / tallest)
    for name, part in parts.items():
        left = x
        for number, group in enumerate(result.groups):
            if group.cars[0].start not in part.number:
                continue
            colour, places = COLOURS[number % len(COLOURS)], x + 1 + np.arange(len(group.cars))
            ends = np.array([[part.height(car.serves[end]) for car in group.cars] for end in (0, -1)])
            axes.vlines(places, ends[0], ends[1], colors=colour, linewidth=mark, alpha=0.3)
            doors = [
                (place, part.height(stop)) for place, car in zip(places, group.cars, strict=True) for stop in car.serves
            ]
            axes.plot(
                *np.transpose(doors),
                "s",
                color=colour,
                markersize=mark,
                markeredgewidth=0,
                rasterized=len(doors) > 3000,
            )
            middles.append(places.mean())
            names.append(f"{short(group.name, 14)}\n{len(group.cars)} at {group.cars[0].motion.speed:g} m/s")
            x += len(group.cars) + max(1.0, cars / 12)
        axes.hlines(part.positions, left, x := max(x, left + 2), colors="#d5d5d5", linewidth=0.6, zorder=0)
        axes.text((left + x) / 2, part.positions[-1], short(name) + "\n", ha="center", va="bottom", weight="bold")
        x += 1
    label_some(axes.xaxis, middles, names, 9)
    kept = dict(zip(middles, names, strict=True))
    axes.set_xticks(ticks := axes.get_xticks(), [kept[tick] for tick in ticks])
    axes.set(ylabel="Height, m", xlim=(-max(0, 5 - x / 2), x - 1 + max(0, 5 - x / 2)))
    axes.margins(y=0.1 if layout.buildings else 0.04)
    axes.grid(False)
    axes.tick_params(axis="x", length=0)
    if not layout.buildings:
        stops = axes.secondary_yaxis("right")
        label_some(stops.yaxis, layout.positions, layout.names, round(5 * height))
        stops.set_ylabel("Stop")
    return figure


def window_of(result: Result) -> tuple[float, float]:
    """Ten minutes round the worst five."""
    middle = result.worst_five_minutes.start + 150 if result.worst_five_minutes else 0
    start = max(0.0, min(middle - _WINDOW_S / 2, result.ended - _WINDOW_S))
    return start, min(start + _WINDOW_S, max(result.ended, 1))


def space_time(result: Result) -> Figure:
    start, end = window_of(result)
    groups: list[GroupSpec] = result.groups[:_MOST_GROUPS]
    figure, panels = canvas(3.4 if len(groups) == 1 else 0.5 + 1.7 * len(groups), len(groups), sharex=True)
    for axes, group in zip(panels, groups, strict=True):
        cars, lines = [car for car in result.cars if car.spec.group == group.name][:_MOST_CARS], []
        for number, car in enumerate(cars):
            dashes = "-" if number < len(COLOURS) else "--"
            path = _path(car, result.layout, start, end)
            lines += axes.plot(*path, dashes, color=COLOURS[number % len(COLOURS)], linewidth=1.1)
        part = result.layout.building_of(group.cars[0].start)
        served = [stop for stop in part.names if stop in group.serves]
        label_some(axes.yaxis, list(map(part.height, served)), served, 14 if len(groups) == 1 else 7)
        axes.set(ylabel="Stop", title=short(group.name, 60) * (len(result.groups) > 1))
        legend(axes, lines, [car.spec.name for car in cars])
    clock_axis(panels[-1], result, start, end)
    return figure


def _path(car: CarState, layout: Layout, start: float, end: float) -> tuple[list[float], list[float]]:
    flights = np.frombuffer(car.flights, FLIGHT)
    first, last = np.searchsorted(flights["departed_us"], [to_us(start), to_us(end)])
    times, heights = [], []
    for flight in flights[max(0, first - 1) : last]:
        motion = [spec.motion for since_us, spec in car.specs if since_us <= flight["departed_us"]][-1]
        low, high = layout.elevation(flight["origin"]), layout.elevation(flight["target"])
        for elapsed in np.linspace(0, motion.flight_time(abs(high - low)), _POINTS_IN_A_FLIGHT).tolist():
            times.append(to_seconds(flight["departed_us"]) + elapsed)
            heights.append(low + np.sign(high - low) * motion.covered(abs(high - low), elapsed))
    if not times:
        times, heights = [start], [layout.elevation(layout.number[car.spec.start])]
    return [min(start, times[0]), *times, max(end, times[-1])], [heights[0], *heights, heights[-1]]


def loading_and_energy(result: Result) -> Figure:
    figure, (loads, energy) = canvas(2.9, 1, 2)
    shares = np.concatenate([log.shares[log.shares > 0] for log in result.logs.values()])
    counts, edges = np.histogram(np.minimum(100 * shares, 100), 10, (0, 100))
    loads.bar(edges[:-1] + 5, 100 * counts / max(1, len(shares)), 9.4, color=SKY)
    loads.set(title="Loading", xlabel="Share of capacity, %", ylabel="Share of flights with riders, %")
    numbers = {group.name: number for number, group in enumerate(result.groups)}
    colours = [COLOURS[numbers[car.spec.group] % len(COLOURS)] for car in result.cars]
    energy.bar(range(len(colours)), [work.energy_kwh for work in result.by_car.values()], color=colours)
    label_some(energy.xaxis, range(len(colours)), list(result.by_car), 16)
    energy.tick_params(axis="x", labelrotation=90 if len(colours) > 4 else 0, color=GREY)
    energy.set(
        title="Energy", ylabel="kWh", xlim=(-0.7 - (spare := max(0, 2 - len(colours) / 2)), len(colours) - 0.3 + spare)
    )
    return figure
