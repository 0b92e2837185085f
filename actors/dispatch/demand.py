"""What a controller learns about the traffic from its load sensors and car buttons."""

import math

from msgspec import Struct, field

from hoistway.actors.layout import DOWN, UP

MEMORY_S = 600.0
_RIDERS_REMEMBERED = 50
PRESSURE_S = 30.0
_LEAST_USUAL_WAIT_S = 5.0


class Demand(Struct):
    """Running averages that forget. Instead of fading every old count, each new one weighs more than the last."""

    boarded: list[float]  # By stop. Times `scale`, riders a second.
    terminals: dict[int, int]  # By direction, the group's last stop.
    lobby: int
    upward: list[float]  # The part of `boarded` that went up.
    homing: float = 0.3  # Of riders who set off toward the lobby, the share who go there.
    usual_wait: float = 15.0  # How long a hall button stays lit.
    epoch: float = 0.0
    # By direction: the chance that a rider lights a new car button, and the share of the shaft ahead that they ride.
    new_stops: dict[int, float] = field(default_factory=lambda: {UP: 0.8, DOWN: 0.8})
    reach: dict[int, float] = field(default_factory=lambda: {UP: 0.5, DOWN: 0.5})

    def note(self, now: float, stop: int, heading: int, riders: float, buttons: list[int]) -> None:
        if now - self.epoch > 20 * MEMORY_S:
            fade = self.scale(now) * MEMORY_S
            self.boarded, self.upward = ([count * fade for count in counts] for counts in (self.boarded, self.upward))
            self.epoch = now
        weight = riders * math.exp((now - self.epoch) / MEMORY_S)
        self.boarded[stop] += weight
        if heading == UP:
            self.upward[stop] += weight
        lit, remembered = len(buttons), _RIDERS_REMEMBERED + riders
        if (self.lobby - stop) * heading > 0:
            self.homing += (riders - (lit - (self.lobby in buttons)) - riders * self.homing) / remembered
        new_stops, reach = self.new_stops, self.reach
        new_stops[heading] += (lit - riders * new_stops[heading]) / remembered
        ahead = self.terminals[heading] - stop
        for button in buttons:
            reach[heading] += ((button - stop) / ahead - reach[heading]) / _RIDERS_REMEMBERED

    def note_wait(self, seconds: float) -> None:
        self.usual_wait = max(_LEAST_USUAL_WAIT_S, self.usual_wait + (seconds - self.usual_wait) / _RIDERS_REMEMBERED)

    def pressures(self, scale: float, cars: int) -> tuple[float, float]:
        """How many riders each car can expect in half a minute: from all stops, and from the lobby."""
        scale *= PRESSURE_S / cars
        return sum(self.boarded) * scale, self.boarded[self.lobby] * scale

    def rate(self, stop: int, direction: int, scale: float) -> float:
        """Riders a second who set off this way."""
        return scale * (self.upward[stop] if direction == UP else self.boarded[stop] - self.upward[stop])

    def lobby_bound(self) -> float:
        """The share of all riders who go to the lobby."""
        return self.homing * (1.0 - self.boarded[self.lobby] / (sum(self.boarded) or 1.0))

    def scale(self, now: float) -> float:
        return math.exp((self.epoch - now) / MEMORY_S) / MEMORY_S
