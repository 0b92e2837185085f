"""Messages in few words."""

from typing import Any

from hoistway.actors.messages import Ride, Rider
from hoistway.runtime import Delivery, to_seconds
from hoistway.runtime.plain import to_plain


def fields_of(delivery: Delivery) -> str:
    """Riders go by their numbers and times are seconds. Fields that are null are left out."""
    return " ".join(
        _field(key, value) for key, value in to_plain(delivery.message).items() if key != "type" and value is not None
    )


def _field(key: str, value: Any) -> str:
    if key.endswith("_us") and isinstance(value, int):
        return f"{key.removesuffix('_us')}={to_seconds(value):.3f}"
    return f"{key}={_brief(value)}"


def _brief(value: Any) -> str:
    if isinstance(value, dict):
        if tuple(value) == Ride.__struct_fields__:
            return _brief(value["rider"])
        if tuple(value) == Rider.__struct_fields__:
            return f"{value['id']}({value['origin']}>{value['destination']})"
        return "{" + " ".join(_field(key, each) for key, each in value.items() if each is not None) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_brief, value)) + "]"
    return f"{value:.6g}" if isinstance(value, float) else str(value)
