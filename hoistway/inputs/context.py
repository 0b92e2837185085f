"""What the readers of traffic need to know of the rest of the scenario, and where they leave their remarks."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from hoistway.actors.layout import STANDARD_RIDER_KG, ClassTraits, Layout
from hoistway.inputs import limits
from hoistway.inputs.cells import DecimalMark, Floats, times
from hoistway.inputs.errors import shown
from hoistway.inputs.header import Column, Mapped, find_header
from hoistway.inputs.table import Table
from hoistway.inputs.text import Classes, Names, read_text
from hoistway.inputs.times import Start, clock_text


class Context:
    def __init__(
        self, layout: Layout, start: Start, duration: float | None, spellings: Classes, classes: ClassTraits
    ) -> None:
        self.layout = layout
        self.start = start
        self.duration = duration
        self.endless = False
        self.stops = Names("stop", layout.names)
        self.spellings = spellings
        self.classes = classes
        self.notices: list[str] = []
        self._first_day: date | None = None

    @contextmanager
    def inside(self, building: Layout) -> Iterator[None]:
        """For the traffic of one building of a campus."""
        whole = self.layout, self.stops
        self.layout, self.stops = building, Names("stop", building.names, building.prefix)
        try:
            yield
        finally:
            self.layout, self.stops = whole

    def usual_weight(self, rider_class: str) -> float:
        """For a rider whose weight is not given: the middle of their class's range."""
        weight = self.classes.of(rider_class).weight
        return STANDARD_RIDER_KG if weight is None else sum(weight) / 2

    def read_table(self, path: Path, columns: list[Column], mapped: Mapped | None, most_rows: int) -> Table:
        text = read_text(path, limits.LIST_BYTES)
        table = Table(text, find_header(text, columns, mapped), most_rows)
        if ignored := table.header.ignored:
            self.notices.append(f"{path}: not using the columns {', '.join(map(shown, ignored[:20]))}")
        return table

    def read_times(self, table: Table, decimal: DecimalMark | None) -> Floats:
        seconds, first_day = times(table, "time", decimal, self.start)
        if first_day and self._first_day not in (None, first_day):
            raise ValueError(
                f"it begins on {first_day} and another file on {self._first_day};"
                f' say when the run starts, as in start = "{self._first_day} 08:00"'
            )
        self._first_day = self._first_day or first_day
        if self.duration and len(seconds) and seconds.min() >= self.duration:
            raise ValueError(
                f"every row is after duration has ended, the first at {clock_text(self.start.seconds + seconds.min())};"
                " set start, or lengthen duration"
            )
        return seconds

    def note_cut(self, path: Path | str, late: float, total: float) -> None:
        if late >= 0.5:
            self.notices.append(
                f"{path}: {late:,.0f} of {total:,.0f} riders arrive after duration ends, and are left out"
            )
