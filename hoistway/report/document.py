"""One offline page. Every word goes through `escape`, and the page may load and run nothing."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from html import escape
from pathlib import Path

from matplotlib.figure import Figure

from hoistway.inputs.errors import InputError
from hoistway.output import replacing
from hoistway.report import car_charts, rider_charts, study_charts
from hoistway.report.inputs import input_parts
from hoistway.report.style import styled, to_svg
from hoistway.result import Result
from hoistway.snapshot import made_by
from hoistway.studies import Capacity, Comparison, Sizing, Study
from hoistway.wording.of_a_run import breakdowns, kept_up, lifts_table, result_answers, times_table
from hoistway.wording.of_a_study import parts_of
from hoistway.wording.parts import Answer, Part, Table, figure

Found = Result | Study | Comparison | Sizing | Capacity

# A notice may start with a file, and a client has no use for its folder.
_FOLDERS = re.compile(r"^[^:']*[/\\]")
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_THEORY = (
    "The interval is the time between departures from a group's lobby. Up-peak theory is the classical calculation, in"
    " which every car leaves the lobby 80% full. Simulated times include idling, so they agree only in a busy up-peak."
)
_CHARTS: dict[str, tuple[str, Callable[[Result], Figure]]] = {
    "building": ("The building", car_charts.building),
    "demand_and_waits": ("Demand and waits", rider_charts.demand_and_waits),
    "distributions": ("How long riders took", rider_charts.distributions),
    "space_time": ("Where the cars were", car_charts.space_time),
    "queues": ("Queues", rider_charts.queues),
    "busy_periods": ("Busy periods", rider_charts.busy_periods),
    "loading_and_energy": ("Loading and energy", car_charts.loading_and_energy),
}


def figures(found: Found) -> dict[str, Figure]:
    """The report's charts by name, as matplotlib figures. A study's are of its `example` run, and one of its own."""
    return _study_figures(found) | _run_figures(_run_of(found), _CHARTS)


def write_report(found: Found, path: str | os.PathLike[str]) -> None:
    check_name(Path(path))
    with replacing(Path(path)) as file:
        file.write(to_html(found))


def to_html(found: Found) -> str:
    result = _run_of(found)
    title = escape(str(result.scenario.get("name", result.name)))
    body = [f"<header><p>Lift traffic report</p><h1>{title}</h1></header>", _lead(found)]
    if found is not result:
        body.append(f"<p class=note>What follows is one run, with seed {result.seed}: {escape(result.name)}.</p>")
    for name, chart in _run_figures(result, _CHARTS).items():
        body.append(_section(_CHARTS[name][0], _chart(chart, _CHARTS[name][0]) + _html(_remarks(name, result))))
        if name == "building":
            body.append(_section("Inputs", _html(input_parts(result))))
            if result.keeps_riders:
                body.append(_section("Round trips and handling capacity", _html([lifts_table(result), _THEORY])))
    versions = ", ".join(f"{package} {version}" for package, version in made_by().items())
    repeat = f"The same scenario with seed {found.seed}, under {versions}, gives the same figures."
    caveat = "They come from a simulation, and the criteria claim compliance with no standard."
    body.append(_section("To repeat it", _html([f"{repeat} {caveat}"])))
    head = f'<meta charset=utf-8><meta name=viewport content="width=device-width"><title>{title}</title>'
    policy = f'<meta http-equiv=Content-Security-Policy content="{_POLICY}">'
    return (
        f"<!doctype html>\n<html lang=en>{head}{policy}{_style()}<main class=hoistway>{''.join(body)}</main></html>\n"
    )


def to_fragment(found: Found) -> str:
    """The answer and one chart, for a notebook."""
    charts = _run_figures(found, ["demand_and_waits"]) if isinstance(found, Result) else {}
    drawn = "".join(_chart(each, name) for name, each in charts.items())
    return f"{_style()}<div class=hoistway>{_lead(found)}{drawn}</div>"


def _run_of(found: Found) -> Result:
    if not isinstance(found, Found):
        raise TypeError(f"a report is of a result, a study, a comparison or a sizing, not {type(found).__name__}")
    return found if isinstance(found, Result) else found.example()


def check_name(path: Path) -> None:
    if path.suffix.lower() == ".pdf":
        raise InputError(f"{path}: a report is HTML; open it in a browser, and print it to get a PDF")


def _run_figures(result: Result, names: Iterable[str]) -> dict[str, Figure]:
    """Those that there is anything to draw in."""
    drawable = {"building"} | ({"busy_periods"} if result.busy_periods else set())
    if result.keeps_riders and result.counts.arrived:
        drawable |= _CHARTS.keys() - {"busy_periods"}
    with styled():
        return {name: _CHARTS[name][1](result) for name in names if name in drawable}


def _study_figures(found: Found) -> dict[str, Figure]:
    with styled():
        if isinstance(found, Comparison):
            return {"differences": study_charts.differences(found)}
        return {"trials": study_charts.trials(found)} if isinstance(found, Sizing | Capacity) else {}


def _lead(found: Found) -> str:
    parts: list[Part] = (
        [*result_answers(found), *kept_up(found), times_table(found), *breakdowns(found)]
        if isinstance(found, Result)
        else list(parts_of(found))
    )
    charts = "".join(_chart(chart, name) for name, chart in _study_figures(found).items())
    return _html([*parts, *(f"Note: {_FOLDERS.sub('', notice)}." for notice in found.notices[:20])]) + charts


def _remarks(chart: str, result: Result) -> Iterator[Part]:
    if chart == "building":
        yield "Each column is a car's shaft, and each square a stop that it serves."
    elif chart == "demand_and_waits" and (worst := result.worst_five_minutes):
        yield f"The worst five minutes, from {result.clock(worst.start)}, had a mean wait of {worst.mean_wait:,.1f} s."
    elif chart == "distributions" and result.wait.count:
        shares = ", ".join(f"{share:.1%} over {seconds} s" for seconds, share in result.waits_over.items())
        yield f"A wait ends, as a trip does, when the doors start to open. Waits were {shares}."
    elif chart == "space_time":
        yield "Each line is a car, round the worst five minutes. Where it is level, the car is at a stop."
    elif chart == "queues":
        yield f"In all, {figure(result.queue.mean)} were waiting on average, and {result.queue.max or 0:,} at most."
    elif chart == "loading_and_energy":
        work = result.work
        kilometres, kwh = figure(work.distance / 1000), figure(work.energy_kwh)
        yield f"The cars made {work.starts:,} starts, went {kilometres} km, and drew {kwh} kWh."
    elif chart == "busy_periods":
        yield (
            "A busy period of order n lasts for as long as n or more riders are in the building, are waiting, or are"
            " at one stop. It has a length only if it began after any warm-up, and has ended."
        )
        for target, rows in rider_charts.main_busy_periods(result).items():
            if still := [row for row in rows if row.open_for is not None]:
                yield Answer(
                    f"At {target}, periods up to order {still[-1].order} were still open at the end, the first for"
                    f" {figure(still[0].open_for)} s.",
                    False,
                )


def _section(heading: str, content: str) -> str:
    return f"<section><h2>{heading}</h2>{content}</section>"


def _chart(chart: Figure, name: str) -> str:
    return f'<figure role=img aria-label="Chart: {name}">{to_svg(chart)}</figure>'


def _html(parts: Iterable[Part]) -> str:
    return "".join(map(_part, parts))


def _part(part: Part) -> str:
    if isinstance(part, Table):
        rows = [_row("th", part.headings), *(_row("td", row) for row in part.rows)]
        return f"<table{' class=words' * part.words}>{''.join(rows)}</table>"
    if isinstance(part, Answer):
        mood = {True: "good", False: "bad", None: ""}[part.good]
        return f'<p class="answer {mood}">{escape(part.text)}</p>'
    return f"<p>{escape(part)}</p>"


def _row(tag: str, cells: Iterable[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def _style() -> str:
    return f"<style>{Path(__file__).with_name('report.css').read_text(encoding='utf-8')}</style>"
