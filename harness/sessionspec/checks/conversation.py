"""Claims about what a session holds: in its history, and in what the model is sent."""

import contextlib
from collections.abc import Callable
from dataclasses import replace

from sessionspec.driver import views
from sessionspec.driver.session import Session
from sessionspec.driver.turn import take_turn
from sessionspec.driver.world import World
from sessionspec.errors import Doubled, Leaked, Lost, Misreported, NeverStored, NotExercised
from sessionspec.ledger.comparison import View, describe
from sessionspec.ledger.markers import Kind, kind_of
from sessionspec.ledger.records import label, markers_of
from sessionspec.vocabulary import check, claim

READABLE = "history|model"


def watch(world: World, session: Session, watcher: Callable[[World, Session], None]) -> None:
    """Has `watcher` called after the session's next turn."""
    world.notes.watchers.setdefault(session, {})[watcher] = None


@check("the next turn bears that out")
def next_turn(world: World) -> None:
    """Each session that a standing claim is about takes a turn, and the claim is held against its model request."""
    for session in list(world.notes.watchers):
        _next_turn_of(world, session)


def _next_turn_of(world: World, session: Session) -> None:
    with contextlib.suppress(NeverStored):
        take_turn(world, session, world.handle(session, current=world.can("open")))
        for watcher in list(world.notes.watchers[session]):
            watcher(world, session)


@claim('"{session}" holds its conversation', READABLE)
def holds_conversation(world: World, session: Session) -> None:
    """Every acknowledged turn and reply, whole, once and in order, and nothing refused, forgotten or another's."""
    watch(world, session, _holds_after_a_turn)
    if world.can("history"):
        history_holds_conversation(world, session)
    else:
        _next_turn_of(world, session)


@claim("every session holds its conversation", READABLE)
def all_hold_their_conversations(world: World) -> None:
    """Each that has been stored and not deleted. Where there is a history, only that is looked at."""
    for session in filter(world.exists, list(world.sessions.values())):
        if world.can("history"):
            history_holds_conversation(world, session)
        else:
            holds_conversation(world, session)


def history_holds_conversation(world: World, session: Session, *, exact: bool = False) -> None:
    is_full = world.traits.history == "full" and not session.is_copy
    window = world.traits.window if world.traits.history == "context" else None
    with contextlib.suppress(NeverStored):
        for name, messages in views.histories(world, session).items() if world.can("history") else ():
            # A history may hide the summary that the model is sent. With no model, it is the only place for it.
            view = View(
                name, messages, "shown" if is_full else "hidden" if world.can("model") else "summarised", window, exact
            )
            views.require(world.ledger, session.record, replace(view, shows_rewound=world.traits.rewound == "shown"))


def _holds_after_a_turn(world: World, session: Session) -> None:
    for ledger, request in session.requests[-1:]:
        view = views.of_request(world, f"the next model request of {session.name}", request)
        views.require(ledger, ledger[session.name], view)
    history_holds_conversation(world, session)


@check('every model request of "{session}" has held its conversation', "model")
def every_request_holds(world: World, session: Session) -> None:
    """As it was then. A retry and a request with a tool's result count too."""
    for ledger, request in session.requests:
        name = f"a model request for {ledger[session.name].turns[-1].label}"
        views.require(ledger, ledger[session.name], views.of_request(world, name, request))


@claim('"{session}" keeps its text', "history")
def keeps_text(world: World, session: Session) -> None:
    """Odd text too. It may be wrapped, lose the whitespace around it, and have a lone surrogate replaced."""
    watch(world, session, _holds_after_a_turn)
    history_holds_conversation(world, session, exact=True)


@claim('"{session}" stays compacted', "model")
def stays_compacted(world: World, session: Session) -> None:
    """The model is sent the summary, once, and not the turns or the summaries that it replaced."""
    watch(world, session, _summary_in_request)


def _before_the_cut(session: Session) -> frozenset[str]:
    """The last turn that a summary covers whole may be kept as well, and a retry may go without it."""
    covered = [turn for turn in session.turns if not session.compacted.isdisjoint(turn.markers)]
    if covered and not session.compacted.issuperset(covered[-1].markers):
        covered.pop()  # the cut is within this one
    return markers_of(covered[:-1]) & session.compacted


def _summary_in_request(world: World, session: Session) -> None:
    too_old = markers_of(session.outside_window(world.traits.window))
    if session.summary is None or (too_old and too_old >= session.markers & session.compacted):
        return  # a window that has passed all that a summary stands for may pass the summary too
    request, view = session.requests[-1][1], f"the next model request of {session.name}"
    sides = ["a summary, then later turns"], describe(world.ledger, request.messages)
    if session.summary not in request.markers:
        if session.is_copy and session.summary == world.ledger[str(session.source)].summary:
            return  # a copy may be made of the whole history
        raise Lost(f"{view} lacks its summary", *sides)
    if sum(session.summary in message.found.direct for message in request.messages) > 1:
        raise Doubled(f"{view} has its summary twice", *sides)
    if not session.dropped:
        raise Leaked(f"{view} has its summary, and still all that it stands for", *sides)
    replaced = {marker for marker in session.compacted if kind_of(marker) == Kind.SUMMARY} - {session.summary}
    for message in (message for message in request.messages if session.summary not in message.found.direct):
        stale = replaced if message.holds(Kind.SUMMARY) else session.dropped & _before_the_cut(session)
        for marker in filter(stale.__contains__, message.found.direct):
            raise Leaked(f"{view} has {label(world.ledger, marker)} again, which its summary had replaced", *sides)


def _well_outside_window(world: World, session: Session) -> frozenset[str]:
    """With one turn to spare, since a window may or may not count the new one."""
    assert world.traits.window
    return markers_of(session.acknowledged[: -world.traits.window - 1])


@claim('the model is sent no more of "{session}" than the declared window', "model window")
def within_window(world: World, session: Session) -> None:
    if not _well_outside_window(world, session):
        raise NotExercised("the conversation is no longer than the window")
    watch(world, session, _window_in_request)


def _window_in_request(world: World, session: Session) -> None:
    for marker in sorted(_well_outside_window(world, session) & views.markers_in(session.requests[-1][1].messages)):
        got = label(world.ledger, marker)
        raise Misreported(f"the window is declared as {world.traits.window}, but the model got {got}")


@check('"{session}" was compacted as the traits declare', "compaction|history")
def compacted_as_declared(world: World, session: Session) -> None:
    traits = world.traits
    if traits.compaction == "in_place" and session.former_ids:
        raise Misreported(f"compaction is declared in_place, but the id went from {session.ids[0]} to {session.id}")
    if traits.compaction == "rotate" and not session.former_ids:
        raise Misreported(f"compaction is declared to rotate, but the id is still {session.id}")
    history_holds_conversation(world, session)
    if traits.history == "context" and world.can("model"):
        sent = views.markers_in(take_turn(world, session).requests[-1].messages)
        for marker in sorted((views.markers_in(views.history(world, session)) & _before_the_cut(session)) - sent):
            shown = label(world.ledger, marker)
            raise Misreported(f"history is declared as the context, but it shows {shown}, which is not sent")
