"""What a controller learns about the traffic from its load sensors and car buttons."""

import math

from msgspec import Struct, field

from hoistway.actors.layout import DOWN, UP

MEMORY_S = 600.0
_RIDERS_REMEMBERED = 50


class Demand(Struct):
    """Running averages that forget. Instead of fading every old count, each new one weighs more than the last."""

    boarded: list[float]  # By stop. Times `scale`, riders a second.
    terminals: dict[int, int]  # By direction, the group's last stop.
    epoch: float = 0.0
    # By direction: the chance that a rider lights a new car button, and the share of the shaft ahead that they ride.
    new_stops: dict[int, float] = field(default_factory=lambda: {UP: 0.8, DOWN: 0.8})
    reach: dict[int, float] = field(default_factory=lambda: {UP: 0.5, DOWN: 0.5})

    def note(self, now: float, stop: int, heading: int, riders: float, buttons: list[int]) -> None:
        if now - self.epoch > 20 * MEMORY_S:
            fade = self.scale(now) * MEMORY_S
            self.boarded, self.epoch = [count * fade for count in self.boarded], now
        self.boarded[stop] += riders * math.exp((now - self.epoch) / MEMORY_S)
        new_stops, reach = self.new_stops, self.reach
        new_stops[heading] += (len(buttons) - riders * new_stops[heading]) / (_RIDERS_REMEMBERED + riders)
        ahead = self.terminals[heading] - stop
        for button in buttons:
            reach[heading] += ((button - stop) / ahead - reach[heading]) / _RIDERS_REMEMBERED

    def scale(self, now: float) -> float:
        return math.exp((self.epoch - now) / MEMORY_S) / MEMORY_S
