"""Virtual time, in whole microseconds so that "the same instant" is exact."""

US_PER_S = 1_000_000


def to_us(seconds: float) -> int:
    return round(seconds * US_PER_S)


def to_seconds(us: float) -> float:
    return us / US_PER_S


class Clock:
    """One simulation's time. Only its scheduler moves it."""

    __slots__ = ("now_us",)

    def __init__(self) -> None:
        self.now_us = 0
