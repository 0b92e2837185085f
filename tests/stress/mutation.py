"""Small changes to bytes and to trees of plain data."""

import copy
import math
from functools import reduce

NUMBERS = [0, 1, -1, 2, 0.5, -0.0, 1e-7, 5e-324, 1000, 86_400, 2**15, 2**31, 1e12, 2**62, 2**63, 2**64, 1e308, 10**400]
NUMBERS += [-(2**63), math.inf, -math.inf, math.nan]
TEXTS = [
    *("", " ", "0", "-1", "1e999", "nan", "inf", "null", "1_0", "9" * 5000, "x" * 5000, "..", "0..", "0..1", "/", "'="),
    *("\0", "a\nb", "\x1b[2J", "\ud800", "\u202e", "\u00b2", "\u0663", "\u0130", "\u00df", "\U0001f6d7", "`", "{0}"),
    *("08:00", "24:30", "99999:59", "1:2", "0:00:00.0000001", "12:00 am", "2025-02-30 08:00", "0001-01-01 00:00"),
    *("9999-12-31T23:59+99:99", "1h 30min", "3650d", "-1s", "1ms", "endless", "a` - at `$.b", "type"),
]
# Enough for work that grows as a square to show as a hang.
_SWOLLEN = 100_000
_DEEP = reduce(lambda inner, _: [inner], range(200), [])


def mutated_bytes(draw, data):
    data = bytearray(data)
    for _ in range(draw.choice([1, 1, 2, 8])):
        start = draw.randrange(len(data) + 1)
        end = draw.choice([start, start + 1, start + 1, start + draw.randrange(40), len(data)])
        word = draw.choice([*TEXTS, *'"[]{},;=\r\n', "[" * 5000]).encode(errors="surrogatepass")
        swollen = draw.choice([data[start : start + 1], b" ", b"1"]) * _SWOLLEN
        data[start:end] = draw.choice([b"", draw.randbytes(1), word, word, data[start : start + 40] * 2, swollen])
    return bytes(data)


def mutated(draw, tree):
    """A copy with a few changes. Most keep a value's type, so that they get past the first checks."""
    root = [copy.deepcopy(tree)]
    for _ in range(draw.choice([1, 1, 1, 2, 3])):
        holder, key = _some_place(draw, root)
        value, chance = holder[key], draw.random()
        if chance < 0.04:
            holder[key] = value[:1] * 300 if type(value) is list else _DEEP
            break
        if chance < 0.65:
            holder[key] = _alike(draw, value, root)
        elif chance < 0.8 or holder is root:
            holder[key] = draw.choice([None, True, [], {}, [value], {"a": value}, *draw.sample(NUMBERS + TEXTS, 4)])
        elif chance < 0.92:
            del holder[key]
        elif isinstance(holder, dict):
            holder[_alike(draw, key, root)] = holder.pop(key)
        else:
            holder.insert(key, copy.deepcopy(draw.choice(holder)))
    return root[0]


def places(tree, path=()):
    """Each value's path without its numbers, its holder and its key."""
    for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree) if isinstance(tree, list) else ():
        yield (inner := (*path, key if isinstance(tree, dict) else None)), tree, key
        yield from places(value, inner)


def _some_place(draw, root):
    """Evenly by path, or the longest list would take nearly every change."""
    by_path = {}
    for path, holder, key in places(root):
        by_path.setdefault(path, []).append((holder, key))
    return draw.choice(draw.choice(list(by_path.values())))


def _alike(draw, value, root):
    kin = copy.deepcopy(draw.choice([value] + [at[key] for _, at, key in places(root) if type(at[key]) is type(value)]))
    match value:
        case bool():
            return not value
        case int() | float():
            return draw.choice([kin, value + 1, value - 1, -value, value * 1000, *draw.sample(NUMBERS, 4)])
        case str():
            misspelt = mutated_bytes(draw, value.encode(errors="replace")).decode(errors="replace")
            return draw.choice([kin, kin, value.upper(), misspelt, *draw.sample(TEXTS, 2)])
        case bytes():
            return mutated_bytes(draw, value)
        case list():
            return type(value)(draw.choice([kin, value[::-1], value[:1], value + copy.deepcopy(value), []]))
    return kin
