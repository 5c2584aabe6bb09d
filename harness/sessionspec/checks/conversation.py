"""Claims about what a session holds: in its history, and in what the model is sent."""

import contextlib
import re

from sessionspec.checks.transcript import Transcript, describe
from sessionspec.driver import views
from sessionspec.driver.ledger import Session
from sessionspec.driver.turn import take_turn
from sessionspec.driver.world import NeverStored, Watcher, World
from sessionspec.errors import NotExercised, Violation
from sessionspec.model.markers import Kind
from sessionspec.model.script import Request
from sessionspec.vocabulary import check, claim

READABLE = "history|model"


def watch(world: World, session: Session, watcher: Watcher) -> None:
    world.watchers.setdefault(session, {})[watcher] = None


@check("the next turn bears that out")
def next_turn(world: World) -> None:
    """Each session that a standing claim is about takes a turn, and the claim is held against its model request."""
    for session in list(world.watchers):
        _next_turn_of(world, session)


def _next_turn_of(world: World, session: Session) -> None:
    with contextlib.suppress(NeverStored):
        turn = take_turn(world, session, world.handle(session, current=world.can("open")))
        for watcher in list(world.watchers[session]):
            watcher(world, session, turn.requests[-1] if turn.requests else None)


def outside_window(world: World, session: Session) -> set[str]:
    """The markers of the turns that may be too old to reach the model. Turns that overlapped are in no set order."""
    window, entries = world.traits.window, session.entries
    too_old = (entry for entry in entries if window and sum(other.ended >= entry.started for other in entries) > window)
    return {marker for entry in too_old for marker in entry.markers}


def _well_outside_window(world: World, session: Session) -> set[str]:
    """With one turn to spare, since a window may or may not count the new one."""
    assert world.traits.window
    return {marker for entry in session.acknowledged[: -world.traits.window - 1] for marker in entry.markers}


def may_leave_out(world: World, session: Session) -> set[str]:
    """What a history or an export need not show."""
    if world.traits.history == "full" and not session.is_copy:
        return set()
    # A history may hide the summary that the model is sent. With no model, the history is the only place for it.
    compacted = session.compacted if world.can("model") else set()
    return compacted | (outside_window(world, session) if world.traits.history == "context" else set())


@claim('"{session}" holds its conversation', READABLE)
def holds_conversation(world: World, session: Session) -> None:
    """Every acknowledged turn and reply, once and in order, and nothing refused, forgotten or another session's."""
    watch(world, session, _in_request)
    if world.can("history"):
        _in_history(world, session)
    else:
        _next_turn_of(world, session)


def _in_history(world: World, session: Session) -> None:
    with contextlib.suppress(NeverStored):
        for view, messages in views.histories(world, session).items():
            summaries_count = world.traits.history != "full" or session.is_copy
            Transcript(world, session, view, messages, may_leave_out(world, session), summaries_count).compare()


def _in_request(world: World, session: Session, request: Request | None) -> None:
    if request:
        view = f"the next model request of {session.name}"
        not_yet_given = session.entries[-1].replies
        Transcript(world, session, view, request.messages, {*outside_window(world, session), *not_yet_given}).compare()
    if world.can("history"):
        _in_history(world, session)


@claim('"{session}" keeps its text', "history")
def keeps_text(world: World, session: Session) -> None:
    """It may be wrapped, lose the whitespace around it, and have a lone surrogate replaced."""
    with contextlib.suppress(NeverStored):
        messages = views.history(world, session)
        for entry in session.acknowledged:
            holders = [message.text for message in messages if entry.marker in message.found.direct]
            parts = re.split("[\ud800-\udfff]", entry.text.strip())
            if holders and not any(all(part in text for part in parts) for text in holders):
                sizes = f"{len(entry.text):,} characters were sent, and {len(holders[0]):,} came back"
                complaint = f"the history of {session.name} has changed the text of {entry.label}: {sizes}"
                raise Violation(complaint, [ascii(entry.text[:200])], [ascii(holders[0][:200])])
    holds_conversation(world, session)


@claim('"{session}" stays compacted', "model")
def stays_compacted(world: World, session: Session) -> None:
    """The model is sent the summary, and not the turns that it replaced."""
    watch(world, session, _summary_in_request)


def dropped_from(session: Session, request: Request) -> set[str]:
    sent = {marker for message in request.messages for marker in message.found.direct}
    return (session.compacted & set(session.markers)) - sent


def _before_the_cut(session: Session) -> set[str]:
    """The last turn that a summary covers may be kept as well, and a retry may go without it."""
    covered = [entry for entry in session.entries if not session.compacted.isdisjoint(entry.markers)]
    return {marker for entry in covered[:-1] for marker in entry.markers} & session.compacted


def _summary_in_request(world: World, session: Session, request: Request | None) -> None:
    if request is None or session.summary is None:
        return
    observed = describe(world, request.messages)
    if session.summary not in request.markers:
        raise Violation(f"the next model request of {session.name} lacks its summary", ["a summary"], observed)
    if session.dropped is None:
        session.dropped = dropped_from(session, request)
    if not session.dropped:
        complaint = f"the next model request of {session.name} has its summary, and still all that it stands for"
        raise Violation(complaint, ["a summary, then later turns"], observed)
    replaced = session.dropped & _before_the_cut(session)
    for message in request.messages:
        for marker in () if message.holds(Kind.SUMMARY) else replaced.intersection(message.found.direct):
            complaint = f"the next model request of {session.name} has {world.label(marker)} again"
            raise Violation(f"{complaint}, which its summary had replaced", ["a summary, then later turns"], observed)


@claim('the model is sent no more of "{session}" than the declared window', "model window")
def within_window(world: World, session: Session) -> None:
    if not _well_outside_window(world, session):
        raise NotExercised("the conversation is no longer than the window")
    watch(world, session, _window_in_request)


def _window_in_request(world: World, session: Session, request: Request | None) -> None:
    too_old = _well_outside_window(world, session)
    for message in request.messages if request else ():
        for marker in too_old.intersection(message.found.direct):
            raise Violation(f"the window is declared as {world.traits.window}, but the model got {world.label(marker)}")


@claim('the tool calls of "{session}" stay paired with their results', "model tools")
def tools_paired(world: World, session: Session) -> None:
    """In every request so far, and in the next."""
    watch(world, session, _pairs_in_requests)
    _pairs_in_requests(world, session, None)


def _pairs_in_requests(world: World, session: Session, _: Request | None) -> None:
    own = set(session.markers)
    for request in (request for request in world.requests() if not own.isdisjoint(request.markers)):
        waiting: list[str] = []
        for message in [*request.messages, None]:
            complaint = None
            if message and message.answers_call:
                complaint = None if message.answers_call in waiting else "a tool result without its call"
                waiting = [call for call in waiting if call != message.answers_call]
            else:
                complaint = "a tool call without its result" if waiting else None
                waiting = list(message.tool_calls) if message else []
            if complaint:
                observed = describe(world, request.messages)
                raise Violation(f"a model request of {session.name} has {complaint}", [], observed)


@check('"{session}" was compacted as the traits declare', "compaction|history")
def compacted_as_declared(world: World, session: Session) -> None:
    traits = world.traits
    if traits.compaction == "in_place" and session.predecessors:
        raise Violation(
            f"compaction is declared in_place, but the id went from {session.predecessors[0]} to {session.id}"
        )
    if traits.compaction == "rotate" and not session.predecessors:
        raise Violation(f"compaction is declared to rotate, but the id is still {session.id}")
    if not world.can("history"):
        return
    _in_history(world, session)
    if traits.history == "context" and world.can("model"):
        sent = {
            marker for message in take_turn(world, session).requests[-1].messages for marker in message.found.direct
        }
        shown = {marker for message in views.history(world, session) for marker in message.found.direct}
        for marker in sorted((shown & _before_the_cut(session)) - sent):
            raise Violation(
                f"history is declared as the context, but it shows {world.label(marker)}, which is not sent"
            )
