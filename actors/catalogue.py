"""Every type of message in a building, by the name that it has in files."""

from hoistway.actors import busy_period, commands, elevator, hall, messages, stop
from hoistway.actors.dispatch import dispatcher
from hoistway.actors.traffic import source
from hoistway.runtime import Message, message
from hoistway.runtime.message import tag_of

KINDS = {
    tag_of(kind): kind
    for module in (busy_period, commands, dispatcher, elevator, hall, messages, source, stop, message)
    for kind in vars(module).values()
    if isinstance(kind, type) and issubclass(kind, Message) and kind not in (Message, commands.Command, message.Foreign)
}
PUBLISHED = (
    *(messages.CarDeparted, messages.CarRetargeted, messages.CarOpened, messages.CarLoaded),
    *(messages.CarDiverted, messages.CarHalted, messages.RidersAlighted, messages.RiderGaveUp),
    *(messages.RiderUnserved, messages.ConditionsChanged, busy_period.PopulationChanged),
)
# Only these can hold an infinite number, such as a jerk.
_UNBOUNDED = (commands.Command, messages.ConditionsChanged, source.ChangeTraffic)
SIMPLE = frozenset(kind for kind in KINDS.values() if not issubclass(kind, _UNBOUNDED))
