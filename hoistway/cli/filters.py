"""Choosing messages on the command line."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Annotated

from cyclopts import Parameter

from hoistway.actors.catalogue import KINDS
from hoistway.inputs.errors import in_file, unknown
from hoistway.inputs.scenario import Scenario
from hoistway.inputs.times import Start, parse_moment, parse_start
from hoistway.runtime.trace.format import Filter


@dataclass(frozen=True)
class Choosing:
    start: Annotated[str | None, Parameter(name="from")] = None
    """Only messages from this moment on: seconds, "15min" or "08:30"."""
    end: Annotated[str | None, Parameter(name="to")] = None
    """Only those up to this moment."""
    actor: list[str] = field(default_factory=list)
    """Only those from or to this actor, such as car:main-1. May be repeated, as may the next two."""
    type: list[str] = field(default_factory=list)
    """Only those of this type, such as CallMade."""
    rider: list[int] = field(default_factory=list)
    """Only those that name this rider."""

    def filter(self, scenario: Scenario) -> Filter:
        clock = Start() if scenario.start is None else parse_start(scenario.start)
        with in_file("--from"):
            start = None if self.start is None else parse_moment(self.start, clock)
        with in_file("--to"):
            end = None if self.end is None else parse_moment(self.end, clock)
            if start is not None and end is not None and end < start:
                raise ValueError("it is before --from")
        return Filter(start, end, self.actor, self.type, self.rider)

    def slip(self, actors: Collection[str]) -> ValueError | None:
        slips = [unknown("type", name, KINDS) for name in self.type if name not in KINDS]
        slips += [unknown("actor", name, actors) for name in self.actor if name not in actors]
        return slips[0] if slips else None
