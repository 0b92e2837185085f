"""A few messages as a Mermaid sequence diagram."""

import re
from collections.abc import Iterable
from itertools import islice

from hoistway.runtime import Delivery
from hoistway.tracing.text import fields_of

# Mermaid itself refuses a diagram of more than 500 arrows or 50,000 characters.
MOST_MESSAGES = 300
_LABEL_CHARACTERS = 70


def mermaid(deliveries: Iterable[Delivery]) -> str:
    window = list(islice(deliveries, MOST_MESSAGES + 1))
    if not 0 < len(window) <= MOST_MESSAGES:
        raise ValueError(f"a diagram needs 1 to {MOST_MESSAGES} messages; choose them by time, actor, type or rider")
    names = dict.fromkeys(name for each in window for name in (each.sender, each.recipient))
    ids = {name: f"a{number}" for number, name in enumerate(names, 1)}
    lines, now_us = [f"participant {ids[name]} as {_text(name)}" for name in ids], None
    for each in window:
        if each.now_us != now_us:
            lines.append(f"Note over {ids[each.sender]}: {each.time:.3f} s")
            now_us = each.now_us
        label = f"{each.seq} {each.type} {fields_of(each)}"[:_LABEL_CHARACTERS].strip()
        lines.append(f"{ids[each.sender]}->>{ids[each.recipient]}: {_text(label)}")
    return "\n    ".join(["sequenceDiagram", *lines]) + "\n"


def _text(words: str) -> str:
    """Anything that could be Mermaid's syntax, or HTML's, becomes a character code."""
    return re.sub(r"[^\w =,.-]", lambda match: f"#{ord(match[0]) if match[0].isprintable() else 65533};", words)
