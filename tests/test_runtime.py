import pickle

import pytest
import trio
from hypothesis import given
from hypothesis import strategies as st

from hoistway.runtime import (
    Actor,
    ActorError,
    InstantSettled,
    LimitError,
    Limits,
    Message,
    Started,
    UndeliverableError,
    on,
    open_runtime,
    subscribes,
)


class Note(Message, frozen=True):
    text: str


class Other(Message, frozen=True):
    pass


class Scripted(Actor):
    """Logs each note, then does what its script has for it."""

    def __init__(self, log, **script):
        self.log, self.script = log, script

    @on(Started, InstantSettled)
    @subscribes(Note)
    def act(self, message):
        text = getattr(message, "text", type(message).__name__)
        if text != "Started":
            self.log.append((self.now, self.name, text))
        self.script.get(text, lambda _: None)(self)


@pytest.fixture(params=[False, True], ids=["inline", "own task"])
def play(request):
    async def play(limits=None, **scripts):
        log = []
        async with open_runtime(limits=limits) as runtime:
            for name, script in scripts.items():
                runtime.add(name, Scripted(log, **script), own_task=request.param)
            await runtime.run()
        return log

    return play


async def test_order_is_by_time_then_by_when_sent(play):
    def start(a):
        a.after(2, Note("late"))
        a.after(1, Note("first"))
        a.after(1, Note("second"), to="b")

    def first(a):
        a.after(0, Note("third"))
        a.send("b", Note("fourth"))

    assert await play(a={"Started": start, "first": first}, b={}) == [
        (1, "a", "first"),
        (1, "b", "second"),
        (1, "a", "third"),
        (1, "b", "fourth"),
        (2, "a", "late"),
    ]


async def test_a_timer_can_be_cancelled_in_the_instant_it_is_due(play):
    def start(a):
        a.after(1, Note("cancel"))
        a.doomed = a.after(1, Note("never"))
        a.after(1, Note("kept"))

    log = await play(a={"Started": start, "cancel": lambda a: a.cancel(a.doomed)})
    assert [text for *_, text in log] == ["cancel", "kept"]


async def test_a_cancelled_timer_does_not_move_the_clock():
    async with open_runtime() as runtime:
        runtime.add("a", Scripted([], Started=lambda a: (a.after(1, Note("x")), a.cancel(a.after(9, Note("y"))))))
        await runtime.run(0)
        assert runtime.peek() == 1
        await runtime.run()
        assert (runtime.now, runtime.peek()) == (1, None)


@given(st.lists(st.tuples(st.integers(0, 20), st.booleans()), min_size=150, max_size=400))
def test_timers_fire_in_order_however_many_are_cancelled(timers):
    def start(a):
        ids = [a.after(delay, Note(str(index))) for index, (delay, _) in enumerate(timers)]
        for timer, (_, kept) in zip(ids, timers, strict=True):
            if not kept:
                a.cancel(timer)

    async def main():
        async with open_runtime() as runtime:
            runtime.add("a", Scripted(log, Started=start))
            await runtime.run()

    log = []
    trio.run(main)
    kept = sorted((delay, index) for index, (delay, kept) in enumerate(timers) if kept)
    assert log == [(delay, "a", str(index)) for delay, index in kept]


async def test_a_fact_reaches_every_subscriber(play):
    log = await play(a={"Started": lambda a: a.publish(Note("news"))}, b={}, c={})
    assert log == [(0, name, "news") for name in "abc"]


async def test_settled_notices_come_once_and_the_last_kind_comes_last(play):
    log = await play(
        auditor={"Started": lambda a: (a.notify_when_settled(last=True), a.after(1, Note("next")))},
        doer={
            "Started": lambda a: (a.notify_when_settled(), a.notify_when_settled(), a.send("doer", Note("pending"))),
            "InstantSettled": lambda a: a.send("auditor", Note("afterthought")),
        },
    )
    assert log == [
        (0, "doer", "pending"),
        (0, "doer", "InstantSettled"),
        (0, "auditor", "afterthought"),
        (0, "auditor", "InstantSettled"),
        (1, "auditor", "next"),
    ]


async def test_run_until_includes_its_instant_and_leaves_it_open_to_input():
    log = []
    async with open_runtime() as runtime:
        runtime.add(
            "a", Scripted(log, Started=lambda a: a.after(5, Note("x")), x=lambda a: a.notify_when_settled(last=True))
        )
        await runtime.run(5)
        runtime.send("a", Note("outside"))
        await runtime.run(7.5)
        assert runtime.now == 7.5
        for wrong in (7, float("nan"), float("inf"), -float("inf")):
            with pytest.raises(ValueError, match="cannot run until"):
                await runtime.run(wrong)
    assert log == [(5, "a", "x"), (5, "a", "outside"), (5, "a", "InstantSettled")]


async def test_an_error_names_actor_message_and_time(play):
    with pytest.raises(ActorError, match=r"clerk failed at 2\.500000 s while handling Note\(text='sum'\)") as caught:
        await play(clerk={"Started": lambda a: a.after(2.5, Note("sum")), "sum": lambda a: 1 / 0})
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda a: a.send("b", Other()), "a sent Other to b, which handles only"),
        (lambda a: a.after(1, Other(), to="b"), "a sent Other to b, which handles only"),
        (lambda a: a.send("z", Note("")), "a sent Note to z, but there is no such actor"),
        (lambda a: a.after(-1, Note("")), "in the past"),
    ],
)
async def test_a_wrong_send_fails_in_the_sender(play, mistake, words):
    with pytest.raises(ActorError, match=words):
        await play(a={"Started": mistake}, b={})


async def test_a_failed_runtime_stays_failed_and_its_neighbour_runs_on():
    log = []
    async with open_runtime() as broken, open_runtime() as sound:
        broken.add("a", Scripted([], Started=lambda a: 1 / 0))
        sound.add("a", Scripted(log, Started=lambda a: a.after(1, Note("fine"))))
        for _ in range(2):
            with pytest.raises(ActorError):
                await broken.run()
        with pytest.raises(UndeliverableError):
            sound.send("a", Other())
        await sound.run()
    assert log == [(1, "a", "fine")]


@pytest.mark.parametrize(
    ("delay", "words"), [(0, "stuck at 0.000000 s.* last to a"), (1, "longer than 100 s: a still")]
)
async def test_runaways_hit_a_limit(play, delay, words):
    def again(a):
        a.after(delay, Note("again"))

    with pytest.raises(LimitError, match=words):
        await play(Limits(messages_per_instant=500, run_length=100), a={"Started": again, "again": again})


class Slow(Actor):
    def __init__(self, log):
        self.log = log
        self.entered, self.released = trio.Event(), trio.Event()

    @on(Note)
    async def fetch(self, note):
        self.entered.set()
        await self.released.wait()
        self.log.append((self.now, trio.lowlevel.current_task().name, note.text))


async def test_the_clock_waits_for_an_async_actor_even_across_a_cancellation():
    log = []
    async with open_runtime() as runtime:
        slow = runtime.add("slow", Slow(log))
        runtime.add("a", Scripted(log, Started=lambda a: (a.after(1, Note("io"), "slow"), a.after(2, Note("later")))))
        async with trio.open_nursery() as nursery:
            nursery.start_soon(runtime.run)
            await slow.entered.wait()
            nursery.cancel_scope.cancel()
        assert (runtime.now, log) == (1, [])
        slow.released.set()
        await runtime.run()
    assert log == [(1, "slow", "io"), (2, "a", "later")]


async def test_an_endless_inline_run_lets_neighbours_run_and_can_be_cancelled():
    def again(a):
        a.after(1, Note("again"))

    async with open_runtime() as runtime, trio.open_nursery() as nursery:
        runtime.add("a", Scripted([], Started=again, again=again))
        nursery.start_soon(runtime.run)
        while runtime.now < 1000:
            await trio.lowlevel.checkpoint()
        with pytest.raises(RuntimeError, match="already running"):
            await runtime.run()
        nursery.cancel_scope.cancel()


def test_mistakes_in_declaring_handlers_are_named():
    with pytest.raises(TypeError, match="Twice has two handlers for Note"):

        class Twice(Actor):
            @on(Note)
            def one(self, _): ...

            @on(Note)
            def two(self, _): ...

    with pytest.raises(TypeError, match="Message subclasses"):
        on(lambda self, message: None)
