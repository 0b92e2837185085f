"""What goes over the wire. The OpenAPI document is made from these."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from hoistway.actors.dispatch.own import CarStatus, HallCall
from hoistway.actors.layout import DEFAULT_CLASS
from hoistway.inputs.scenario import Name, Weight
from hoistway.live import CarNow, Outcome, QueueNow
from hoistway.measures.riders import Measures

Pace = Annotated[float, Meta(gt=0, le=1e6)] | Literal["max"]
Phase = Literal["queued", "waiting", "running", "done", "failed", "cancelled"]


class Strict(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class RunQuery(Strict, frozen=True):
    live: bool = False
    pace: Pace = 1.0
    paused: bool = False
    record: bool = False
    remote: bool = False
    answer_limit: Annotated[float, Meta(gt=0, le=600)] = 10.0
    fallback: str | None = None


class RunStatus(Struct, frozen=True):
    id: str
    name: str
    live: bool
    status: Phase
    notices: list[str]
    error: str | None
    now: float | None = None
    pace: Pace | None = None
    paused: bool | None = None


class NewRider(Strict, frozen=True):
    origin: Name
    destination: Name
    weight: Weight | None = None
    rider_class: str = field(default=DEFAULT_CLASS, name="class")


class RiderStatus(Struct, frozen=True):
    rider: int
    outcome: Outcome | None


class ClockChange(Strict, frozen=True):
    pace: Pace | None = None
    paused: bool | None = None


class State(Struct, frozen=True):
    now: float
    cars: dict[str, CarNow]
    queues: dict[str, QueueNow]


class MeasuresSoFar(Struct, frozen=True):
    now: float
    measures: Measures


class PredictionQuery(Strict, frozen=True):
    car: str
    stop: str


class Prediction(Struct, frozen=True):
    time: float | None


class MessagesQuery(Strict, frozen=True):
    type: list[str] = field(default_factory=list)
    actor: list[str] = field(default_factory=list)
    hold: bool = False


class Question(Struct, frozen=True):
    id: int
    call: HallCall
    cars: list[CarStatus]


class Reply(Strict, frozen=True):
    id: int
    answer: str | dict[str, float | None] | None


class Health(Struct, frozen=True):
    status: Literal["ok"]
    version: str


class Problem(Struct, frozen=True):
    error: str


Json = dict[str, Any]
