"""How every chart looks, and how it gets into a page."""

import io
import math
import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import matplotlib
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from hoistway.result import Result

# Okabe and Ito's palette, which stays distinct for colour-blind readers.
BLUE, RED, GREEN, ORANGE, PINK, SKY, BLACK, GREY = COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#e69f00"),
    *("#cc79a7", "#56b4e9", "#222222", "#8a8a8a"),
)
WIDTH_IN = 8.0
_CLOCK_STEPS_S = (10, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200)
_DAY_S = 86_400
_SETTINGS: Any = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "font.size": 9,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "hoistway",
    "text.parse_math": False,  # So that a $ in a name stays one.
    "text.usetex": False,
}


def styled() -> AbstractContextManager[None]:
    return matplotlib.rc_context(_SETTINGS)


def canvas(height_in: float, rows: int = 1, columns: int = 1, **sharing: Any) -> tuple[Figure, list[Axes]]:
    figure = Figure((WIDTH_IN, height_in), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)


def short(name: str, most: int = 22) -> str:
    return name if len(name) <= most else name[: most - 1] + "…"


def legend(axes: Axes, handles: Sequence[Any], names: Sequence[str]) -> None:
    """Beside the chart, where it hides nothing. Names are passed apart, or one with a leading _ would be dropped."""
    key = axes.legend(
        handles, ["x"] * len(names), loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, ncols=1 + len(names) // 13
    )
    for text, name in zip(key.get_texts(), names, strict=True):
        text.set_text(short(name))


def label_some(axis: Axis, places: Sequence[float], names: Sequence[str], most: int) -> None:
    """As many names as fit without touching, when `most` would fill the axis."""
    kept, gap = [0], (places[-1] - places[0]) / most
    for number, place in enumerate(places):
        if place - places[kept[-1]] >= gap > 0:
            kept.append(number)
    axis.set_ticks([places[number] for number in kept], [short(names[number], 16) for number in kept])


def clock_axis(axes: Axes, result: Result, start: float, end: float) -> None:
    span = max(end - start, 1.0)
    step = next((step for step in _CLOCK_STEPS_S if span / step <= 9), _DAY_S * math.ceil(span / _DAY_S / 9))
    in_days = span > 2 * _DAY_S
    text: Callable[[float, Any], str] = (
        (lambda seconds, _: f"{(result.start + seconds) / _DAY_S:g}")
        if in_days
        else (lambda seconds, _: result.clock(round(seconds)))
    )
    axes.set_xlim(start, start + span)
    axes.set_xticks(
        [
            each - result.start
            for each in range(
                math.ceil((result.start + start) / step) * step, int(result.start + start + span) + 1, step
            )
        ]
    )
    axes.xaxis.set_major_formatter(ticker.FuncFormatter(text))
    axes.set_xlabel("Days" if in_days else "Time of day")


def to_svg(figure: Figure) -> str:
    out = io.StringIO()
    with styled(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser draws the text, with its own fonts.
        figure.savefig(out, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return re.sub(r"\A.*?(?=<svg)", "", out.getvalue(), flags=re.DOTALL)
