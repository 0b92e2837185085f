"""What the results of all studies share."""

from typing import Self

import msgspec
from msgspec import Struct

from hoistway.result import Result, as_html
from hoistway.runtime import SimulationError
from hoistway.studies.jobs import Design, Failure, Job, work


class Finding(Struct, frozen=True, dict=True):
    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()

    def example(self) -> Result:
        """The first run of the design that it is chiefly about, made again in full."""
        answer: Result | Failure = work(vars(self)["_example"])
        if isinstance(answer, Failure):
            raise SimulationError(answer.error)
        return answer

    def about(self, design: Design, seed: int) -> Self:
        vars(self)["_example"] = Job(design, seed, "result")
        return self

    def __repr__(self) -> str:
        """In full it would run to thousands of lines."""
        return f"<{type(self).__name__} with {', '.join(self.__struct_fields__)}>"

    def _repr_html_(self) -> str | None:
        return as_html(self)
