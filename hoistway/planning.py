"""What can be learnt from a scenario without running it."""

from collections.abc import Iterable

from hoistway.actors.layout import Layout
from hoistway.actors.traffic import Arrival
from hoistway.inputs.loading import ScenarioLike
from hoistway.inputs.plan import make_plan
from hoistway.measures.up_peak import USUAL_LOADING, UpPeak, calculate_up_peak


def layout_of(scenario: ScenarioLike) -> Layout:
    """A scenario's stops, to build a source on."""
    return make_plan(scenario).layout


def sources_of(scenario: ScenarioLike, *, seed: int | None = None) -> dict[str, Iterable[Arrival]]:
    """A scenario's sources by name, fresh, giving the same riders that a run would see."""
    return make_plan(scenario, seed=seed).sources.by_name


def up_peak(scenario: ScenarioLike, *, loading: float = USUAL_LOADING) -> dict[str, UpPeak | None]:
    """The classical calculation for each group, with cars that leave this full. Nothing is simulated."""
    if not 0 < loading <= 1:
        raise ValueError(f"loading is a share of capacity, above 0 and at most 1, not {loading}")
    plan = make_plan(scenario, traffic=[])
    return {group.name: calculate_up_peak(group, plan.router, loading) for group in plan.groups}
