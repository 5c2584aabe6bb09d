"""Compactions, by every trigger. One counts only when its summary is seen to arrive."""

import contextlib
from typing import Literal

from sessionspec.checks.conversation import dropped_from
from sessionspec.driver import views
from sessionspec.driver.ledger import Fate, Handle, Session
from sessionspec.driver.turn import injecting_turn, note_compaction, take_turn
from sessionspec.driver.world import World
from sessionspec.errors import CallFailed, NotExercised, Stalled, Unsupported
from sessionspec.model.script import Action, Injection, Request
from sessionspec.protocol.connection import Call
from sessionspec.protocol.declaration import Declaration
from sessionspec.vocabulary import action

Trigger = Literal["on request", "by an overflow", "by huge usage"]
AUTOMATIC: dict[Trigger, tuple[str, Action]] = {
    "by an overflow": ("overflow", Action.OVERFLOW),
    "by huge usage": ("usage", Action.USAGE),
}
COMPACTS = "compact|autocompact"


def automatic_triggers(declared: Declaration) -> list[Trigger]:
    named = declared.traits.triggers if declared.offers("autocompact") else []
    return [trigger for trigger, (name, _) in AUTOMATIC.items() if name in named]


def require_trigger(world: World, trigger: Trigger) -> None:
    world.need("compact" if trigger == "on request" else "autocompact")
    if trigger in AUTOMATIC and trigger not in automatic_triggers(world.declared):
        raise Unsupported("triggers")


def finish_compact(world: World, session: Session, handle: Handle, call: Call, since: int) -> list[str]:
    """Records how a `compact` call ended. Returns the markers of the summaries that it asked for."""
    try:
        result = call.result()
    except CallFailed:
        session.written()
        raise
    summaries = note_compaction(session, world.requests(since))
    session.written(handle)
    world.identify(session, result.get("id") or views.locate(world, session, handle))
    return summaries


def request_compaction(world: World, session: Session) -> list[str]:
    handle, since = world.handle(session, current=True), len(world.instance.script.requests)
    try:
        return finish_compact(world, session, handle, world.begin("compact", handle=handle), since)
    except CallFailed as error:
        raise NotExercised(f"nothing was compacted: {error}") from None


def prove(world: World, session: Session, since: int) -> None:
    """Finds a new summary in a request or in the history. If there is none yet, one more turn shows it."""
    if not (_is_in_a_request(world, session, since) or _is_in_the_history(world, session, since)):
        _prove_by_a_turn(world, session, since)


def _is_in_a_request(world: World, session: Session, since: int) -> bool:
    summaries = note_compaction(session, world.requests(since))
    for request in reversed(world.requests(since)):
        if not request.side and (carried := [summary for summary in summaries if summary in request.markers]):
            _believe(world, session, carried[-1], request)
            return True
    return False


def _is_in_the_history(world: World, session: Session, since: int) -> bool:
    messages = views.history(world, session) if world.can("history") else []
    shown = {marker for message in messages for marker in message.found.direct}
    if found := [summary for summary in note_compaction(session, world.requests(since)) if summary in shown]:
        _believe(world, session, found[-1], None)
    return bool(found)


def _prove_by_a_turn(world: World, session: Session, since: int) -> None:
    if world.can("model"):
        world.settle()
        take_turn(world, session, world.handle(session, current=True))
    if not _is_in_a_request(world, session, since):
        raise NotExercised("nothing was compacted: no new summary reached the history or the model")


def _believe(world: World, session: Session, summary: str, request: Request | None) -> None:
    world.compaction_proven, session.summary = True, summary
    session.dropped = dropped_from(session, request) if request else None


@action('"{session}" is compacted {trigger}, without stalling', COMPACTS)
def compact_without_stalling(world: World, session: Session, trigger: Trigger) -> None:
    require_trigger(world, trigger)
    since = len(world.instance.script.requests)
    if trigger == "on request":
        request_compaction(world, session)
        prove(world, session, since)
        return
    turn = injecting_turn(world, session, AUTOMATIC[trigger][1])
    note_compaction(session, world.requests(since))
    if turn.entry.fate is not Fate.ACKNOWLEDGED:
        raise NotExercised(f"the turn that was to compact failed: {turn.failure or 'it got no reply'}")
    # Huge usage may be acted on after the turn, so only a later turn can be held to the id that it reports.
    if not _is_in_a_request(world, session, since):
        try:
            _prove_by_a_turn(world, session, since)
        except CallFailed as error:
            raise NotExercised(f"the turn that was to compact failed: {error}") from None
    if turn.call.result().get("id") is None:
        world.identify(session, views.locate(world, session, turn.handle))


@action('"{session}" is compacted {trigger}', COMPACTS)
def compact(world: World, session: Session, trigger: Trigger) -> None:
    try:
        compact_without_stalling(world, session, trigger)
    except Stalled as error:
        raise NotExercised(f"the compaction never ended: {error}") from None


@action('"{session}" is compacted', COMPACTS)
def compact_somehow(world: World, session: Session) -> None:
    """On request if it can be, else by the first trigger that the target declares."""
    compact(world, session, "on request" if world.can("compact") else automatic_triggers(world.declared)[0])


@action('"{session}" is compacted in the same way, with no turn after it', "compact")
def compact_and_leave(world: World, session: Session) -> None:
    """A later turn might save what the compaction did not. Its proof is an earlier compaction, of a twin."""
    summaries = request_compaction(world, session)
    if not (summaries and world.compaction_proven):
        raise NotExercised("nothing was compacted: no summary was asked for, or none has been seen to arrive")
    _believe(world, session, summaries[-1], None)


@action('"{session}" is asked to compact again at once', "compact")
def compact_again(world: World, session: Session) -> None:
    """It may do nothing, or be refused."""
    with contextlib.suppress(NotExercised):
        request_compaction(world, session)
    session.summary = None


@action('a compaction of "{session}" gets no summary from the model', "compact")
def compaction_fails(world: World, session: Session) -> None:
    world.settle()
    with world.injecting(Injection(Action.REJECT, session.markers, side=True)) as injection:
        compact_again(world, session)
    if not injection.fired.is_set():
        raise NotExercised("no summary was asked for")


@action('"{session}" is compacted through its first handle, unless that is refused', "compact")
def compact_through_old_handle(world: World, session: Session) -> None:
    """That handle may not have seen what others wrote."""
    handle, since = world.handle(session), len(world.instance.script.requests)
    with contextlib.suppress(CallFailed):
        finish_compact(world, session, handle, world.begin("compact", handle=handle), since)
    session.summary = None
