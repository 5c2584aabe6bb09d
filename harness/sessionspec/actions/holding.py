"""Keeps an operation running at one of the requests that it makes, so that a race or a kill can be staged there."""

import contextlib
from collections.abc import Iterator
from typing import Literal

from sessionspec.actions.compacting import automatic_triggers, note_summaries, provocation
from sessionspec.actions.talking import require_fetching_tool, tool_call
from sessionspec.checks.backend import await_binding, require_scripted_backend
from sessionspec.driver import views
from sessionspec.driver.operations import Pending, answer
from sessionspec.driver.session import Handle, Session
from sessionspec.driver.turn import PendingTurn, new_turn, proving_tools, require_tools_ran
from sessionspec.driver.world import World
from sessionspec.errors import NotExercised
from sessionspec.ledger.operations import DONE, REFUSED, Operation
from sessionspec.model.script import Action, Injection
from sessionspec.model.server import TOOL_PATH

Place = Literal[
    "at the reply",
    "in a tool call",
    "at a tool result",
    "at a summary",
    "at a retry",
    "at the backend",
    "in a compaction",
    "in mid-reply",
]
"""One is a compaction on request. The others are in a turn, of which two overflow or fill the context."""
COMPACTING = ("at a summary", "at a retry", "in a compaction")
MINTING = "/conversations"


@contextlib.contextmanager
def held(world: World, session: Session, place: Place | None, handle: Handle, row: str = "turn") -> Iterator[Pending]:
    """Begins an operation, and keeps it at `place` until the block ends. With no place, a turn just runs."""
    turn = new_turn(session)
    injections = _injections(world, session, place, [turn.marker]) if place else []
    with contextlib.ExitStack() as stack:
        for injection in injections:
            stack.enter_context(world.instance.script.injecting(injection))
        if place == "in a compaction":
            pending = Pending(world, Operation("compact", session.name), handle)
        else:
            pending = PendingTurn(world, session, handle, turn, row)
        if injections and injections[0].tools and isinstance(pending, PendingTurn):
            with proving_tools(pending, injections[0].tools):
                _await_gate(pending, injections, place)
            require_tools_ran(pending, injections[0].tools, may_fail=True)
        elif injections:
            pending = _await_gate(pending, injections, place)
        yield pending


def _await_gate(pending: Pending, injections: list[Injection], place: Place | None) -> Pending:
    """Returns the operation that is held, which after a report of huge usage may be the next turn."""
    world, gate = pending.world, injections[-1]
    if world.waits.reaches(gate, pending.call):
        return pending
    ending, result = answer(pending.call, REFUSED if place == "in a compaction" else DONE)
    if ending is REFUSED:
        raise NotExercised(f"nothing was compacted: {result['error']}")
    if injections[0].action is Action.USAGE:  # the summary is left to the next turn
        pending.finish()
        pending = PendingTurn(world, pending.session, pending.handle, row=pending.operation.name)
        world.waits.reaches(gate, pending.call)
    # The backend may be called after the turn has been acknowledged.
    if not world.waits.until(lambda: gate.fired.is_set()):
        raise NotExercised(f"the {pending.call.method} was never held {place}")
    return pending


def _injections(world: World, session: Session, place: Place, asked: list[str]) -> list[Injection]:
    """What makes the operation get there, and last the gate."""
    if place in COMPACTING:
        world.settle()  # a title is asked for like a summary
    summary = Injection(Action.HOLD, session.markers, side=True)
    match place:
        case "at the reply":
            world.need("model")
            return [Injection(Action.HOLD, asked)]
        case "in mid-reply":
            return [Injection(Action.PAUSE, asked)]
        case "in a tool call":
            require_fetching_tool(world)
            return [Injection(Action.TOOL, asked, tools=[tool_call(world)]), Injection(Action.HOLD, path=TOOL_PATH)]
        case "at a tool result":
            first = Injection(Action.TOOL, asked, tools=[tool_call(world)])
        case "at a retry":
            first = Injection(provocation(world, "by an overflow"), asked)
        case "at a summary":
            world.need("autocompact")
            return [Injection(provocation(world, automatic_triggers(world.declared)[0]), asked), summary]
        case "in a compaction":
            return [summary]
        case "at the backend":
            world.need("backend")
            require_scripted_backend(world)
            await_binding(world, session)
            bound = f"/{session.backend or '[^/]+'}.*" if session.acknowledged else ""
            return [Injection(Action.HOLD, path=MINTING + bound)]
    return [first, Injection(Action.HOLD, asked, after=first)]


def passed_the_threshold(world: World, since: Pending) -> bool:
    """Whether a compaction came unprovoked, as one may in any turn where a threshold is declared."""
    return bool(world.traits.threshold) and any(request.side for request in world.trace.requests(since.since))


def catch_up(world: World, session: Session, *ended: Pending) -> None:
    """After operations that overlapped a compaction, finds out what was summarised and under which id it goes on."""
    world.settle()
    note_summaries(world, session, ended[0].since)
    world.observe("use summary", session)
    in_order = sorted(ended, key=lambda each: each.call.ended or 0.0)
    reported = [id for each in in_order if (id := each.result.get("id")) and id not in session.ids]
    handle = ended[0].handle if ended[0].call.connection.alive else None
    id = views.locate(world, session, handle) or next(reversed(reported), None)
    world.instance.known_ids.update(reported)
    world.observe("move", session, id=None if id in session.former_ids else id)
