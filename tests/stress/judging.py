"""What counts as a right outcome for bad input."""

import traceback
from itertools import count

from hoistway import InputError
from hoistway.inputs import errors
from hoistway.runtime.errors import LimitError

_LONGEST_COMPLAINT = 1000
# Input may rightly ask for millions of riders, so only a run that is over by then is finished.
_MESSAGES = 3000


def refused(error: InputError, *files):
    """Holds a refusal to being one short line that names a file, in words that were meant for a user."""
    words, origin = str(error), error
    # Any ValueError is given a place on its way out, even one that Python raised in words of its own.
    while _last_frame(origin).filename == errors.__file__ and origin.__context__:
        origin = origin.__context__
    if not _last_frame(origin).line.startswith("raise") or "site-packages" in _last_frame(origin).filename:
        origin.add_note("This reached the user as it stands.")
        raise origin
    assert words.startswith(tuple(map(str, files))), f"names no file: {words!r}"
    assert len(words) <= _LONGEST_COMPLAINT, f"too long: {words!r:.300}"
    assert words.isprintable(), f"not one printable line: {words!r}"
    return "refused"


async def exercise(sim):
    """What was accepted must also run, be looked at and be saved."""
    delivered = count()
    try:
        going = await sim.step_until(lambda _: next(delivered) > _MESSAGES)
        await sim.cars_and_queues()
        await sim.measures()
        await sim.save("saved")
        if going:
            return "begun"
        (await sim.finish()).to_json()
    except LimitError:
        return "stopped at a limit"
    return "finished"


def _last_frame(error):
    return traceback.extract_tb(error.__traceback__)[-1]
