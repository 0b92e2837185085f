"""Which car answers which call."""

from typing import Any

from hoistway.actors.dispatch.classic import Look, NearestCar, Scan, Sector
from hoistway.actors.dispatch.destination import Destination
from hoistway.actors.dispatch.etd import Etd
from hoistway.actors.dispatch.lookahead import Lookahead
from hoistway.actors.dispatch.rsr import Rsr
from hoistway.actors.dispatch.strategy import Strategy
from hoistway.actors.layout import Control

STRATEGIES: dict[str, type[Strategy[Any]]] = {
    "etd": Etd,
    "lookahead": Lookahead,
    "destination": Destination,
    "rsr": Rsr,
    "sector": Sector,
    "nearest_car": NearestCar,
    "look": Look,
    "scan": Scan,
}


def control_of(dispatcher: str) -> Control:
    """A user's own dispatcher has ordinary buttons."""
    return STRATEGIES.get(dispatcher, Strategy).control
