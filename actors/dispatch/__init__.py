"""Which car answers which call."""

from hoistway.actors.dispatch.classic import Look, NearestCar
from hoistway.actors.dispatch.etd import Etd
from hoistway.actors.dispatch.strategy import Strategy

STRATEGIES: dict[str, type[Strategy]] = {"etd": Etd, "look": Look, "nearest_car": NearestCar}
