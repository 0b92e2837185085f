"""Values made from the product's own types, so that a new key is fuzzed as soon as it exists."""

import math

from msgspec import inspect

from hoistway.actors.dispatch import STRATEGIES
from hoistway.actors.dispatch.parking import POLICIES
from hoistway.actors.traffic import PATTERNS
from hoistway.inputs.criteria import CRITERIA, OVERALL_MEASURES
from hoistway.inputs.demand import TEMPLATES
from tests.stress.mutation import NUMBERS, TEXTS

_TIMES = ["0", "90s", "00:05", "1h", "3650d", "1ms", "1e-320", "endless"]
_STOPS = ["0", "1", "2", "0..1", "x/0"]
# What each key takes, where its type says only "text".
_WORDS = {
    **dict.fromkeys(["pattern", "fallback"], tuple(PATTERNS)),
    **dict.fromkeys(["duration", "warmup", "cooldown", "at", "from", "to", "time", "hour", "patience"], _TIMES),
    **dict.fromkeys(["mean_interval", "profile", "slot"], _TIMES),
    **dict.fromkeys(["class", "classes"], ("plain", "hasty", "wide", "goods")),
    **dict.fromkeys(["group", "groups"], ("a", "b", "main")),
    "dispatcher": list(STRATEGIES),
    "parking": list(POLICIES),
    "template": list(TEMPLATES),
    "schedule": ["office_day"],
    "criteria": [*CRITERIA, *OVERALL_MEASURES, "by_class.plain.wait.mean", "by_group.a"],
    "car": ["a-1", "a-2", "main-1"],
    "sets": ["stop:0", "car:a-1", "group:a", "waiting", "mine"],
}


def invented(draw, kind, key=""):
    """A value of a type as `msgspec.inspect` describes it. Numbers favour their bounds."""
    match kind:
        case _ if key == "parameters":
            return invented(draw, inspect.type_info(draw.choice(list(STRATEGIES.values())).tuning))
        case inspect.Metadata():
            return invented(draw, kind.type, key)
        case inspect.UnionType():
            return invented(draw, draw.choice([each for each in kind.types if each != inspect.NoneType()]), key)
        case inspect.StructType():
            fields = [each for each in kind.fields if each.required or draw.random() < 1.5 / len(kind.fields)]
            table = {each.encode_name: invented(draw, each.type, each.encode_name) for each in fields}
            return table | ({kind.tag_field: kind.tag} if kind.tag else {})
        case inspect.ListType():
            return [invented(draw, kind.item_type, key) for _ in range((kind.min_length or 0) + draw.randrange(3))]
        case inspect.DictType():
            return {_word(draw, key): invented(draw, kind.value_type, key) for _ in range(draw.randrange(4))}
        case inspect.IntType() | inspect.FloatType():
            above = None if kind.gt is None else math.nextafter(kind.gt, math.inf)
            bounds = [each for each in (kind.ge, above, kind.le) if each is not None]
            return draw.choice([*bounds, *bounds, 1, 3, 50, draw.choice(NUMBERS)])
        case inspect.LiteralType():
            return draw.choice(kind.values)
        case inspect.BoolType():
            return draw.random() < 0.5
    return _word(draw, key)


def extend(draw, table, kind):
    """Sets one key, in this table or in one inside it."""
    field = draw.choice(kind.fields)
    value, inner = table.get(field.encode_name), list(_tables_in(field.type))
    if isinstance(value, list) and value:
        value = draw.choice(value)
    if isinstance(value, dict) and inner and draw.random() < 0.9:
        if field.encode_name == "classes" and value:
            value = draw.choice(list(value.values()))
        extend(draw, value, next((each for each in inner if each.tag == value.get("type")), inner[0]))
    else:
        table[field.encode_name] = invented(draw, field.type, field.encode_name)


def _tables_in(kind):
    if isinstance(kind, inspect.StructType):
        yield kind
    for inner in getattr(kind, "types", [getattr(kind, key, None) for key in ("type", "item_type", "value_type")]):
        if inner:
            yield from _tables_in(inner)


def _word(draw, key):
    return draw.choice(TEXTS if draw.random() < 0.1 else _WORDS.get(key, _STOPS))
