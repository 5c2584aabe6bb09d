"""Races, made deterministic: one operation is held at the model's gate while another gets its chance."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Literal

from sessionspec.actions.compacting import finish_compact, prove
from sessionspec.actions.creating import begin_create, finish_create
from sessionspec.actions.ending import finish_delete, finish_reset
from sessionspec.driver import views
from sessionspec.driver.ledger import Fate, Handle, Session
from sessionspec.driver.turn import Turn, note_compaction
from sessionspec.driver.world import SECOND_HANDLE, SECOND_PROCESS, NeverStored, World
from sessionspec.errors import CallFailed, NotExercised, Refused, Unsupported, Violation
from sessionspec.model.script import Action, Injection
from sessionspec.protocol.connection import Call
from sessionspec.vocabulary import Reach, action

MINTING = "/conversations"
TRIES_WITHOUT_A_GATE = 10


@contextlib.contextmanager
def held(world: World, turn: Turn, gate: Injection | None = None) -> Iterator[None]:
    """Begins a turn, and keeps it running until the block ends. A plain store's turn cannot be held."""
    with world.injecting(gate or turn.injection(Action.HOLD)) as injection:
        turn.begin()
        if (gate or world.can("model")) and not world.reach_gate(injection, turn.call):
            turn.finish()
            if not world.wait_for(injection.fired.is_set):
                raise NotExercised(f"{turn.entry.label} never reached the gate")
        yield


def overlap(world: World, session: Session, other: Callable[[], Handle], gate: Injection | None = None) -> None:
    """Of the two turns, one may be refused or fail."""
    for _ in range(1 if gate or world.can("model") else TRIES_WITHOUT_A_GATE):
        first = Turn(world, session, handle=world.handle(session, current=world.can("open")))
        second = Turn(world, session, handle=other())
        with held(world, first, gate):
            world.let_run(second.begin().call)
            if gate and second.handle.process is not first.handle.process:
                _let_bind(world, second)
        acknowledged = [turn.finish(may_fail=True, alone=False) for turn in (first, second)]
        if not any(acknowledged):
            raise Violation(f"both of two overlapping turns failed: {first.failure}; {second.failure}")
        world.settle()


def _let_bind(world: World, turn: Turn) -> None:
    """A late binding goes on after its turn has been acknowledged."""
    world.wait_for(lambda: turn.entry.marker in world.instance.script.homes)


def _current_handle(world: World, session: Session, client: str) -> Handle:
    with world.acting_in(client):
        return world.handle(session, current=True)


@action('two turns of "{session}" overlap on one handle')
def overlap_on_one_handle(world: World, session: Session) -> None:
    overlap(world, session, lambda: world.handle(session))


@action('two turns of "{session}" overlap on two handles', "open")
def overlap_on_two_handles(world: World, session: Session) -> None:
    overlap(world, session, lambda: _current_handle(world, session, SECOND_HANDLE))


@action('two turns of "{session}" overlap in two processes', "open shared", Reach.PROCESSES)
def overlap_in_two_processes(world: World, session: Session) -> None:
    overlap(world, session, lambda: _current_handle(world, session, SECOND_PROCESS))


@action('two first turns of "{session}" overlap while the backend is slow', "backend")
def overlap_while_binding(world: World, session: Session) -> None:
    overlap(world, session, lambda: world.handle(session), _minting_gate(world))


@action(
    'two first turns of "{session}" overlap in two processes while the backend is slow',
    "backend open shared",
    Reach.PROCESSES,
)
def overlap_in_two_processes_while_binding(world: World, session: Session) -> None:
    try:
        overlap(world, session, lambda: _current_handle(world, session, SECOND_PROCESS), _minting_gate(world))
    except NeverStored:
        raise Unsupported("a session that opens before its first turn") from None


def _minting_gate(world: World) -> Injection | None:
    """None where the first turn does not ask the scripted backend for a record."""
    return None if world.can("witness") or world.traits.binding == "eager" else Injection(Action.HOLD, path=MINTING)


@action('sessions "{first}" and "{second}" start together')
def start_together(world: World, first: str, second: str) -> None:
    """Both are created at once, and their first turns overlap."""
    sessions = [Session(first), Session(second)]
    for session, call in [(session, begin_create(world, session)) for session in sessions]:
        finish_create(world, session, call)
    one, two = (Turn(world, session) for session in sessions)
    with held(world, one):
        world.let_run(two.begin().call)
    for turn in (one, two):
        with contextlib.suppress(Refused):  # an implementation may run one turn at a time
            turn.finish()
    if not any(session.acknowledged for session in sessions):
        raise Violation("both first turns were refused")


@contextlib.contextmanager
def held_compaction(world: World, session: Session, handle: Handle) -> Iterator[Call]:
    world.settle()
    with world.injecting(Injection(Action.HOLD, session.markers, side=True)) as gate:
        call = world.begin("compact", handle=handle)
        if not world.reach_gate(gate, call):
            raise NotExercised("no summary was asked for")
        yield call


@action('"{session}" takes a turn during its compaction', "compact")
def turn_during_compaction(world: World, session: Session) -> None:
    """The turn may be refused, and the compaction may give way."""
    handle, since = world.handle(session, current=True), len(world.instance.script.requests)
    with held_compaction(world, session, handle) as call:
        turn = Turn(world, session, handle=handle).begin()
        world.let_run(turn.call)
    turn.finish(may_fail=True, alone=False)
    with contextlib.suppress(CallFailed, NotExercised):
        finish_compact(world, session, handle, call, since)
        world.settle()
        prove(world, session, since)


@action('"{session}" is compacted again and takes a turn during its compaction', "compact")
def compaction_during_compaction(world: World, session: Session) -> None:
    """Each of the three may be refused, or wait for the others."""
    handle, since = world.handle(session, current=True), len(world.instance.script.requests)
    with held_compaction(world, session, handle) as first:
        world.let_run(second := world.begin("compact", handle=handle))
        turn = Turn(world, session, handle=handle).begin()
        world.let_run(turn.call)
    turn.finish(may_fail=True, alone=False)
    for call in (first, second):
        with contextlib.suppress(CallFailed):
            call.result()
    world.settle()
    note_compaction(session, world.requests(since))
    session.written()
    # Which of the two answers has the later id is unknown.
    world.identify(session, views.locate(world, session, handle))


@action('"{session}" is {ended} under a running turn', "model")
def end_under_turn(world: World, session: Session, ended: Literal["reset", "deleted"]) -> None:
    """That may be refused, which then changes nothing."""
    handle = world.handle(session, current=True)
    turn = Turn(world, session, handle=handle)
    with held(world, turn):
        call: Call = (
            world.begin("reset", handle=handle) if ended == "reset" else world.begin("delete", **session.addresses[-1])
        )
        world.let_run(call)
    if not turn.finish(may_fail=True, alone=False):
        turn.entry.fate = Fate.UNSURE  # it was stored before it was cut off
    with contextlib.suppress(Refused):
        if ended == "reset":
            finish_reset(world, session, handle, call)
        else:
            finish_delete(session, call)
    world.settle()


@action('"{session}" takes a turn while the backend is slow', "backend")
def turn_with_slow_backend(world: World, session: Session) -> None:
    """The backend makes its record only after the turn has been acknowledged, if the turn can be without it."""
    turn = Turn(world, session)
    if gate := _minting_gate(world):
        with held(world, turn, gate):
            if world.let_run(turn.call):
                views.infos(world, session)  # a null that is read now must not be kept
    else:
        turn.begin()
    turn.finish()
