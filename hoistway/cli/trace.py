"""The `hoistway trace` commands."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Annotated

import msgspec
from cyclopts import App, Parameter, validators

from hoistway.cli.filters import Choosing
from hoistway.cli.serve import view
from hoistway.cli.terminal import printable, say, utf8_stdout
from hoistway.inputs.times import clock_text, parse_start
from hoistway.runtime import Delivery
from hoistway.runtime.plain import to_plain
from hoistway.tracing import Trace, open_trace
from hoistway.tracing.text import fields_of

Chosen = Annotated[Choosing, Parameter(name="*")]
Count = Annotated[int, Parameter(validator=validators.Number(gte=1, lte=10**12))]
_ALL = Choosing()

app = App(name="trace", help="Look into a run that was recorded with --trace.")
app.command(view)


@app.command
def show(
    file: Path,
    /,
    *,
    only: Chosen = _ALL,
    limit: Count | None = None,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
) -> None:
    """List messages.

    Parameters
    ----------
    limit
        Stop after this many.
    as_json
        Print JSON Lines instead of a table.
    """
    trace = open_trace(file)
    messages = islice(trace.messages(only.filter(trace.scenario)), limit)
    if as_json:
        with utf8_stdout() as out:
            for each in messages:
                print(
                    msgspec.json.encode(msgspec.structs.replace(each, message=to_plain(each.message))).decode(),
                    file=out,
                )
    elif not _table(messages):
        # A user's own actors and types have names that nothing lists, so a slip cannot be refused beforehand.
        slip = only.slip(trace.stats().by_recipient)
        say("no message matches" + (f": {slip}" if slip else ""))


@app.command
def stats(file: Path, /, *, only: Chosen = _ALL) -> None:
    """Count messages by type and by recipient."""
    trace = open_trace(file)
    found = trace.stats(only.filter(trace.scenario))
    _say_if_it_failed(trace)
    span = f" from {found.start:.3f} to {found.end:.3f} s" if found.messages else ""
    print(printable(f"{trace.scenario.name or file}, seed {trace.scenario.seed}: {found.messages:,} messages{span}"))
    for heading, counts in (("Type", found.by_type), ("Recipient", found.by_recipient)):
        print(f"\n{heading:28} {'Messages':>12} {'Share':>7}")
        for name, count in counts.items():
            print(f"{printable(name):28} {count:12,} {count / found.messages:7.1%}")


@app.command
def rider(file: Path, number: int | None = None, /) -> None:
    """Tell one rider's story.

    Parameters
    ----------
    number
        Their number in the rider table. By default, whoever waited longest.
    """
    trace = open_trace(file)
    events = trace.story(number)
    _say_if_it_failed(trace)
    print(f"{'clock':8} {'time':>10} {'seq':>8}")
    for event in events:
        print(f"{_clock(trace, event.time):8} {event.time:10.1f} {event.seq:8}  {printable(event.text)}")


@app.command
def why(file: Path, seq: int, /, *, depth: Count = 20) -> None:
    """Show the chain of messages that led to one.

    Parameters
    ----------
    depth
        Go back at most this many.
    """
    chain = open_trace(file).why(seq, depth)
    _table(chain)
    if (cause := chain[0].cause) is not None:
        hint = "--depth shows more" if len(chain) == depth else "it was not recorded"
        print(f"The first of these was caused by message {cause}; {hint}.")


@app.command
def replay(file: Path, /) -> int:
    """Run it again from the file alone. The status is 0 if every message is the same, and 1 if not."""
    trace = open_trace(file)
    found = trace.replay()
    _say_if_it_failed(trace)
    if found.parting is None:
        print(f"The same: {found.confirmed:,} messages confirmed.")
        return 0
    print(f"The replay parts from the trace after {found.confirmed:,} messages.")
    _sides({"trace": found.parting.expected, "replay": found.parting.found})
    if found.parting.error:
        print(printable(found.parting.error))
    for package, (then, now) in found.other_versions.items():
        print(printable(f"The versions differ: it was recorded with {package} {then}, and this is {now}."))
    return 1


@app.command
def diff(one: Path, other: Path, /, *, context: Count = 5) -> int:
    """Show the first message where two runs part. The status is 0 if they are the same, and 1 if not.

    Parameters
    ----------
    context
        Show this many messages before it.
    """
    ours, theirs = open_trace(one), open_trace(other)
    if (found := ours.diff(theirs, context)) is None:
        print("The same.")
        return 0
    keys = [
        key for key in ours.scenario.__struct_fields__ if getattr(ours.scenario, key) != getattr(theirs.scenario, key)
    ]
    print("The runs part." + (f" Their scenarios differ in: {', '.join(keys)}." if keys else ""))
    _table(found.before)
    _sides({"first": found.ours, "second": found.theirs})
    return 1


@app.command
def check(file: Path, /) -> int:
    """Check that riders are conserved, no car is overloaded or moves open, and time never goes back."""
    violations = open_trace(file).check()
    for each in violations:
        print(printable(f"{each.seq} at {each.time:.3f} s, {each.law}: {each.detail}"))
    if not violations:
        print("No law is broken.")
    return int(bool(violations))


@app.command
def perfetto(file: Path, /, *, output: Annotated[Path, Parameter(alias="-o")], only: Chosen = _ALL) -> None:
    """Export for ui.perfetto.dev.

    Parameters
    ----------
    output
        The JSON file to write.
    """
    trace = open_trace(file)
    trace.to_perfetto(output, only.filter(trace.scenario))


@app.command
def mermaid(file: Path, /, *, only: Chosen = _ALL) -> None:
    """Print a few messages as a Mermaid sequence diagram."""
    trace = open_trace(file)
    with utf8_stdout() as out:
        out.write(trace.to_mermaid(only.filter(trace.scenario)))


def _say_if_it_failed(trace: Trace) -> None:
    if trace.failure:
        say(f"the recorded run ended in an error: {trace.failure}")


def _clock(trace: Trace, time: float) -> str:
    text = clock_text(int(time) + (parse_start(trace.scenario.start).seconds if trace.scenario.start else 0))
    return text if text.count(":") > 1 else f"{text}:00"


def _row(*cells: object) -> str:
    return printable("{:>8} {:>11} {:>8}  {:20} {:20} {:18} {}".format(*cells)).rstrip()


def _cells(each: Delivery) -> tuple[object, ...]:
    return each.seq, f"{each.time:.3f}", each.cause or "", each.sender, each.recipient, each.type, fields_of(each)


def _table(messages: Iterable[Delivery]) -> int:
    count = 0
    for count, each in enumerate(messages, 1):
        if count == 1:
            print(_row("seq", "time", "cause", "from", "to", "type", ""))
        print(_row(*_cells(each)))
    return count


def _sides(sides: dict[str, Delivery | None]) -> None:
    for name, each in sides.items():
        print(f"The {name} has {'no message here.' if each is None else 'next:'}")
        if each:
            print(
                printable(
                    f"  {each.seq} at {each.time:.6f} s, {each.sender} to {each.recipient}: {to_plain(each.message)}"
                )
            )
