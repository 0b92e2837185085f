"""Charts of what many runs found."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hoistway.report.style import BLUE, GREY, RED, canvas, legend, short
from hoistway.studies import Capacity, Comparison, Interval, Sizing
from hoistway.studies.verdicts import Verdict
from hoistway.wording.of_a_study import worth_showing
from hoistway.wording.parts import label, unit

_COMPARED = ("wait.mean", "transit.mean", "journey.mean")
_MOST_CRITERIA = 3


def _error(interval: Interval) -> float:
    return 0.0 if interval.low is None else interval.half_width


def differences(comparison: Comparison) -> Figure:
    names = list(comparison.changes)
    figure, panels = canvas(1.3 + 0.3 * len(names), 1, len(_COMPARED), sharey=True)
    for axes, measure in zip(panels, _COMPARED, strict=True):
        for place, changes in enumerate(comparison.changes.values()):
            if change := changes.get(measure):
                colour = {"lower": BLUE, "higher": RED}.get(change.verdict, GREY)
                axes.errorbar(
                    change.difference.mean, place, xerr=_error(change.difference), fmt="o", color=colour, capsize=3
                )
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set(title=label(measure), xlabel="Difference, s", ylim=(len(names) - 0.5, -0.5))
        axes.margins(x=0.15)
    panels[0].set_yticks(range(len(names)), [short(name, 28) for name in names])
    return figure


def trials(found: Sizing | Capacity) -> Figure:
    points: Sequence[tuple[float, Verdict]] = (
        [(each.cars, each) for each in found.tried] if isinstance(found, Sizing) else list(found.tried.items())
    )
    criteria = dict(list(worth_showing(found.criteria, [verdict for _, verdict in points]).items())[:_MOST_CRITERIA])
    figure, panels = canvas(3.0, 1, len(criteria))
    for axes, (measure, limit) in zip(panels, criteria.items(), strict=True):
        marks = _plot_trials(axes, points, measure, limit)
        axes.set(title=short(label(measure), 40), xlabel="Cars" if isinstance(found, Sizing) else "Times the demand")
        axes.xaxis.get_major_locator().set_params(integer=isinstance(found, Sizing), min_n_ticks=1)  # type: ignore[call-arg]
    legend(panels[-1], list(marks.values()), list(marks))
    return figure


def _plot_trials(
    axes: Axes, points: Sequence[tuple[float, Verdict]], measure: str, limit: float
) -> Mapping[str, object]:
    """A figure far over its limit is drawn at the top, so that it does not flatten the rest."""
    marks: dict[str, object] = {"limit": axes.axhline(limit, color="black", linestyle="--", linewidth=1)}
    top = 3 * limit or 1.0
    for x, verdict in (point for point in points if measure in point[1].checks):
        value = verdict.checks[measure].value
        name, shape, colour = ("passes", "o", BLUE) if verdict.passes else ("fails", "x", RED)
        if value.mean > top:
            marks["off the scale"] = axes.plot(x, top, "^", color=RED)[0]
        else:
            marks[name] = axes.errorbar(x, value.mean, _error(value), fmt=shape, color=colour, capsize=3)[0]
    axes.set_ylim(0, min(1.05 * top, axes.get_ylim()[1] * 1.05))
    axes.set_ylabel("Seconds" if unit(measure) else "")
    return marks
