"""The flat record of a leg that has ended."""

import struct

import numpy as np

NEVER = -1
OUTCOMES = ("delivered", "transferred", "abandoned", "unserved")
DELIVERED, TRANSFERRED, ABANDONED, UNSERVED = range(len(OUTCOMES))
REASON_WORDS = {
    "same_stop": "already at their destination",
    "too_heavy": "too heavy or too large for any car",
    "no_route": "no cars connect their stops",
    "not_allowed": "their class may not use the stops or groups needed",
    "stop_closed": "a stop that they needed never reopened",
    "no_service": "the cars that they needed never came back into service",
    "no_ride": "their trip is only a walk between two lobbies",
}
REASONS = ("", *REASON_WORDS)
STRANDED = [REASONS.index("stop_closed"), REASONS.index("no_service")]

_FIELDS = {
    "rider": "q",
    "weight": "d",
    "arrived_us": "q",
    "served_us": "q",
    "boarded_us": "q",
    "opened_us": "q",
    "alighted_us": "q",
    "origin": "h",
    "destination": "h",
    "bound_for": "h",
    "group": "h",
    "car": "h",
    "class": "h",
    "outcome": "b",
    "reason": "b",
}
RECORD = np.dtype([(name, f"<{code}") for name, code in _FIELDS.items()])
pack_record = struct.Struct("<" + "".join(_FIELDS.values())).pack
