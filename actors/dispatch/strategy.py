"""What all dispatch strategies share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from hoistway.actors.dispatch.view import GroupView, flights_of
from hoistway.actors.layout import Layout


class Strategy(ABC):
    """Prices hall calls. It reads the view, and keeps nothing of its own that changes."""

    def __init__(self, group: GroupView, layout: Layout) -> None:
        self.group = group
        self.layout = layout
        self.flights = flights_of(group, layout)

    @abstractmethod
    def cheapest(self, cars: Sequence[int], stop: int, direction: int, now_us: int) -> tuple[int, float]:
        """Which of these cars should take a call that none of them has, and at what cost in seconds."""
