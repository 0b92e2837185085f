"""Charts of what riders met with. Each bins its data first, so its size does not depend on the run's."""

import math

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from hoistway.actors.busy_period import BusyPeriod
from hoistway.actors.records import DELIVERED
from hoistway.measures.statistics import SLOT_US, Array, largest
from hoistway.report.style import BLACK, BLUE, COLOURS, ORANGE, RED, SKY, canvas, clock_axis, label_some, legend
from hoistway.result import Result
from hoistway.runtime import US_PER_S, to_us

_MOST_SLOTS = 300
_MOST_TARGETS = 6


def demand_and_waits(result: Result) -> Figure:
    records, legs = result.riders.records, result.legs
    arrived = records["arrived_us"]
    slots = int(arrived.max()) // SLOT_US + 1
    merged = math.ceil(slots / _MOST_SLOTS)
    count, bins = math.ceil(slots / merged), arrived // (merged * SLOT_US)
    edges = np.minimum(np.arange(count + 1) * merged, slots) * 300.0
    waits, rode = (records["served_us"] - arrived)[legs.rode] / US_PER_S, bins[legs.rode]
    sizes = np.bincount(rode, minlength=count)
    sizes = np.where(sizes, sizes, np.nan)

    figure, (above, below) = canvas(4.4, 2, sharex=True)
    riders = np.bincount(bins[legs.first == np.arange(len(bins))], minlength=count) * 300 / np.diff(edges)
    above.stairs(riders, edges, fill=True, color=SKY)
    above.set(ylabel="Riders in 5 minutes", title="Demand" + f", as means over {5 * merged:,} minutes" * (merged > 1))
    longest = below.stairs(largest(waits, rode, count) * sizes / sizes, edges, color=ORANGE, baseline=None)
    mean = below.stairs(np.bincount(rode, waits, count) / sizes, edges, color=BLUE, linewidth=2, baseline=None)
    below.set(ylabel="Seconds", title="Waits, by when they began")
    below.set_ylim(bottom=0)
    legend(below, [longest, mean], ["Longest", "Mean"])
    clock_axis(below, result, 0, edges[-1])
    return figure


def distributions(result: Result) -> Figure:
    records, legs = result.riders.records, result.legs
    measured, began = legs.measured(), records["arrived_us"][legs.first]
    waits = (records["served_us"] - records["arrived_us"])[measured & legs.rode]
    trips = (records["opened_us"] - began)[measured & (records["outcome"] == DELIVERED)]
    figure, panels = canvas(3.2, 1, 2)
    kinds = ("Wait", waits, result.wait), ("Time to destination", trips, result.time_to_destination)
    for axes, (name, lengths_us, known) in zip(panels, kinds, strict=True):
        axes.set(title=name, xlabel="Seconds", ylabel="Share of riders, %")
        if not known.count:
            continue
        counts, edges = np.histogram(
            lengths_us / US_PER_S, min(50, 4 + int(known.count**0.5)), (0, max(known.max or 0, 1))
        )
        axes.stairs(100 * counts / known.count, edges, fill=True, color=SKY)
        for words, value, dashes in (("mean", known.mean, "-"), ("90%", known.p90, "--")):
            axes.axvline(value or 0, color=BLACK, linestyle=dashes, linewidth=1, label=f"{words} {value:,.1f} s")
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.22), ncols=2)
    return figure


def queues(result: Result) -> Figure:
    records, names = result.riders.records, result.layout.names
    width_us = max(10 * US_PER_S, math.ceil(to_us(result.ended) / 240))
    count = to_us(result.ended) // width_us + 1

    def seconds_since(instants_us: Array) -> Array:
        """By stop and end of bin, the time since each of these instants, added up."""
        cells = records["origin"].astype(np.intp) * count + instants_us // width_us
        number, total = (
            np.bincount(cells, each, len(names) * count).reshape(-1, count).cumsum(axis=1)
            for each in (None, instants_us)
        )
        since: Array = number * (np.arange(1.0, count + 1) * width_us) - total
        return since

    waited = np.diff(seconds_since(records["arrived_us"]) - seconds_since(result.legs.left_us), axis=1, prepend=0)
    means = np.maximum(waited / width_us, 0).round(3)
    tall = min(4.5, 0.8 + 0.14 * len(names))
    figure, (total, axes) = canvas(1.9 + tall, 2, sharex=True, height_ratios=[1.2, tall])
    total.stairs(means.sum(axis=0), np.arange(count + 1) * width_us / US_PER_S, fill=True, color=BLUE)
    total.set_ylabel("Waiting in all")
    extent = 0, count * width_us / US_PER_S, -0.5, len(names) - 0.5
    axes.set_ylim(-0.5 - len(names) / 100, len(names) - 0.5)
    scale = PowerNorm(0.5, 0, max(1.0, means.max()))
    image = axes.imshow(
        np.ma.masked_equal(means, 0),
        "YlGnBu",
        scale,
        aspect="auto",
        interpolation="nearest",
        origin="lower",
        extent=extent,
    )
    figure.colorbar(image, label="Riders waiting", pad=0.02)
    label_some(axes.yaxis, range(len(names)), names, 28)
    axes.set_ylabel("Stop")
    axes.grid(False)
    clock_axis(axes, result, 0, extent[1])
    return figure


def main_busy_periods(result: Result) -> dict[str, list[BusyPeriod]]:
    """The wide targets, and the busiest stop."""
    rows: dict[str, list[BusyPeriod]] = {}
    for row in result.busy_periods:
        if row.rider_class is None:
            rows.setdefault(row.target, []).append(row)
    wide = [target for target in rows if not target.startswith(("stop:", "car:", "group:"))][: _MOST_TARGETS - 1]
    stops = sorted(
        (target for target in rows if target.startswith("stop:")), key=lambda target: -rows[target][0].time_share
    )
    return {target: rows[target] for target in wide + stops[:1]}


def busy_periods(result: Result) -> Figure:
    figure, (lengths, shares) = canvas(3.0, 1, 2)
    targets, lines, rings = main_busy_periods(result), [], []
    for rows, colour, marker in zip(targets.values(), COLOURS, "osD^vP", strict=False):
        orders = [row.order for row in rows]
        look = {"color": colour, "marker": marker, "markersize": 4, "markevery": 1 + len(rows) // 25}
        lengths.plot(orders, [row.mean or np.nan for row in rows], **look)  # type: ignore[arg-type]
        lines += shares.plot(orders, [100 * row.time_share for row in rows], **look)  # type: ignore[arg-type]
        if still_open := [row for row in rows if row.open_for is not None]:
            places = [row.order for row in still_open], [100 * row.time_share for row in still_open]
            rings = shares.plot(*places, "o", markersize=10, markerfacecolor="none", color=RED)
    lengths.set(title="Mean length", ylabel="Seconds")
    if (means := [row.mean for rows in targets.values() for row in rows if row.mean]) and max(means) > 30 * min(means):
        lengths.set_yscale("log")
        lengths.yaxis.set_major_formatter("{x:,g}")
        lengths.yaxis.set_minor_formatter("")
    shares.set(title="Share of the time", ylabel="%", ylim=(0, 105))
    for axes in (lengths, shares):
        axes.set_xlabel("Order: at least this many riders")
        axes.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)  # type: ignore[call-arg]
    legend(shares, lines + rings, [*targets, *["still open"] * len(rings)])
    return figure
