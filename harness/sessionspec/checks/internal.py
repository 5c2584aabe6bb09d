"""Claims about traffic that the user did not write."""

import contextlib
import re
from collections.abc import Sequence

from sessionspec.checks.conversation import READABLE, watch
from sessionspec.checks.transcript import describe
from sessionspec.driver import views
from sessionspec.driver.ledger import Entry, Session
from sessionspec.driver.world import NeverStored, Sending, World
from sessionspec.errors import NotExercised, Unsupported, Violation
from sessionspec.model.markers import Kind, kind_of
from sessionspec.model.messages import Message
from sessionspec.model.script import Request
from sessionspec.protocol.schema import Json
from sessionspec.text import printable
from sessionspec.vocabulary import claim


def _is_inbound(message: Message) -> bool:
    """Whether it is put to the model as something to answer. A history may show that under another role, marked."""
    return message.role == "user" or (message.internal and message.role == "assistant")


def _shape(message: Message) -> str:
    # Reminders differ from turn to turn in their dates and counts.
    return re.sub(r"[\W\d]+", "", message.text[:200])[:30]


def _unmarked_prompts(messages: Sequence[Message]) -> list[Message]:
    return [message for message in messages if _is_inbound(message) and not message.found.all and _shape(message)]


def note_boilerplate(world: World, *sessions: Session) -> None:
    """Learns what the implementation adds to ordinary turns, before any internal traffic can be mistaken for that."""
    if world.boilerplate is None:
        seen = [request.messages for request in world.requests() if not request.side]
        seen += [views.history(world, session) for session in sessions if session.acknowledged and world.can("history")]
        world.boilerplate = {_shape(message) for messages in seen for message in _unmarked_prompts(messages)}


def _require_traffic(world: World) -> None:
    if world.sending and not world.sending.arrived:
        raise NotExercised(f"{world.sending.entry.label} never arrived, so there was no traffic to judge")


def _history(world: World, session: Session) -> list[Message]:
    world.settle()
    with contextlib.suppress(NeverStored):
        return views.history(world, session) if world.can("history") else []
    return []


def _replayed(request: Request | None) -> list[Message]:
    """The stored part of a request: without what is put before the first turn, or around the new one."""
    messages = request.messages if request else []
    marked = [number for number, message in enumerate(messages) if message.found.all]
    answers = [number for number, message in enumerate(messages) if message.role == "assistant"]
    return messages[marked[0] : answers[-1]] if marked and answers else []


@claim('"{session}" holds no control prompt', READABLE)
def no_control_prompt(world: World, session: Session) -> None:
    """No message without a marker that ordinary turns don't bring too, in its history or replayed to the model."""
    watch(world, session, _no_control_prompt_replayed)
    _require_no_control_prompt(world, f"the history of {session.name}", _history(world, session))
    _require_traffic(world)


def _no_control_prompt_replayed(world: World, session: Session, request: Request | None) -> None:
    _require_no_control_prompt(world, f"the next model request of {session.name}", _replayed(request))


def _require_no_control_prompt(world: World, view: str, messages: list[Message]) -> None:
    for message in _unmarked_prompts(messages):
        if _shape(message) not in (world.boilerplate or ()):
            complaint = f"{view} holds a control prompt: {printable(message.text, 100)!r}"
            raise Violation(complaint, ["only what was said or sent"], describe(world, messages))


@claim('whatever the user did not write in "{session}" is marked', "history")
def others_marked(world: World, session: Session) -> None:
    """A message with the role `user` is one of the user's turns, a slash command, or `internal`."""
    messages = _history(world, session)
    for message in messages:
        users_own = message.holds(Kind.USER) or message.text.lstrip().startswith("/")
        if message.role == "user" and not (users_own or message.internal) and message.text.strip():
            (line,) = describe(world, [message])
            complaint = f"the history of {session.name} shows, as the user's own, {line.removeprefix('user: ')}"
            raise Violation(complaint, [line.replace("user", "user (internal)", 1)], describe(world, messages))
    _require_traffic(world)


@claim('"{session}" got no ping-pong', READABLE)
def no_ping_pong(world: World, session: Session) -> None:
    """No model's reply was put to it as a prompt."""
    watch(world, session, _no_ping_pong_replayed)
    _require_no_ping_pong(world, session, _history(world, session))
    _require_traffic(world)


def _no_ping_pong_replayed(world: World, session: Session, request: Request | None) -> None:
    _require_no_ping_pong(world, session, _replayed(request))


def _require_no_ping_pong(world: World, session: Session, messages: list[Message]) -> None:
    rounds = [
        each for each in messages if _is_inbound(each) and each.holds(Kind.REPLY) and not each.holds(Kind.SUMMARY)
    ]
    if rounds:
        complaint = f"{session.name} was prompted with the model's replies to another session ({len(rounds)} in all)"
        raise Violation(complaint, ["the sent text, and one reply"], describe(world, messages))


def _announces(world: World, parent: Session, task: Entry) -> int:
    """How often the parent got a reply about another's task: in its history, or else as a prompt that is not stored."""
    own = set(parent.markers)
    asked = (
        request for request in world.requests() if task.marker in request.markers and own.isdisjoint(request.markers)
    )
    replies = {request.answer for request in asked if not request.side}
    stored = sum(not replies.isdisjoint(message.found.direct) for message in _history(world, parent))
    runs = (each for each in world.requests() if each.answered and not each.side and not own.isdisjoint(each.markers))
    return stored or sum(not replies.isdisjoint(request.prompt) for request in runs)


@claim('"{parent}" has the result of "{child}", once', "history model")
def announced_once(world: World, parent: Session, child: Session) -> None:
    world.wait_for(lambda: _announces(world, parent, child.entries[0]))
    if (times := _announces(world, parent, child.entries[0])) != 1:
        complaint = f"the result of {child.name} reached {parent.name} {times} times"
        raise Violation(complaint, ["once"], describe(world, _history(world, parent)))


def _final_state(world: World, sending: Sending, field: str) -> str | None:
    if sending.delivery is None:
        raise Unsupported("delivery")
    state: Json = {}

    def is_final() -> bool:
        state.update(world.call("delivery", delivery=sending.delivery))
        return state.get(field) != "pending"

    world.wait_for(is_final)
    return state.get(field)


@claim("the delivery is reported as delivered", "delivery")
def reported_delivered(world: World) -> None:
    if world.sending and (status := _final_state(world, world.sending, "status")) != "delivered":
        complaint = f"{world.sending.entry.label} was handed over, but its delivery is reported as {status}"
        raise Violation(complaint, ["delivered"], [str(status)])


@claim("the delivery is reported as failed, unless the text arrived", "delivery history")
def failure_reported(world: World) -> None:
    if world.sending is None:
        return
    entry, status = world.sending.entry, _final_state(world, world.sending, "status")
    stored = any(entry.marker in message.found.direct for message in _history(world, world.sending.recipient))
    if status not in (allowed := ["failed", *["delivered"] * stored]):
        fate = "its run has failed" if stored else "did not arrive"
        raise Violation(f"{entry.label} is reported as {status}, but {fate}", allowed, [str(status)])


@claim("the announce is reported as it happened", "delivery history")
def announce_reported(world: World) -> None:
    """As delivered if the sender got the result. Else as skipped, and then no stray reply has reached it either."""
    if world.sending is None:
        return
    sender, reported = world.sending.sender, _final_state(world, world.sending, "announce")
    messages = _history(world, sender)
    if _announces(world, sender, world.sending.entry):
        if reported not in ("delivered", None):
            complaint = f"the announce is reported as {reported}, but it reached {sender.name}"
            raise Violation(complaint, [], describe(world, messages))
        return
    if reported not in ("skipped", None):
        raise Violation(f"no announce was made, but it is reported as {reported}", ["skipped"], [reported])
    since = {request.answer for request in world.requests() if request.at > world.sending.entry.started}
    for marker in (marker for message in messages for marker in message.found.direct):
        if kind_of(marker) == Kind.REPLY and marker in since and marker not in sender.markers:
            complaint = f"the announce was skipped, but a stray reply reached {sender.name}"
            raise Violation(complaint, [], describe(world, messages))
