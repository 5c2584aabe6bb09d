"""Traffic that the user did not write: messages between sessions, children, and background runs."""

import contextlib
from dataclasses import replace
from typing import Literal

from sessionspec.actions.compacting import AUTOMATIC, prove, require_trigger
from sessionspec.actions.creating import require_own_id
from sessionspec.actions.racing import held
from sessionspec.actions.reading import take_note
from sessionspec.checks.internal import note_boilerplate
from sessionspec.driver import views
from sessionspec.driver.ledger import Entry, Fate, Session
from sessionspec.driver.turn import Turn, injecting_turn, new_entry, note_compaction
from sessionspec.driver.world import Sending, World
from sessionspec.errors import CallFailed, Failed, NotExercised, Refused, Unsupported
from sessionspec.model.markers import Kind, mint
from sessionspec.model.script import Action, Injection
from sessionspec.protocol.connection import Call
from sessionspec.target.placeholders import expand
from sessionspec.vocabulary import action

Mode = Literal["persistent", "one-shot"]
SENDS = "send|send_tool"


def _prepare(world: World, sender: Session, recipient: Session) -> Entry:
    note_boilerplate(world, sender, recipient)
    sender.has_peers = recipient.has_peers = True
    return new_entry(recipient, Kind.PEER)


def _begin_send(world: World, sender: Session, recipient: Session, entry: Entry) -> Call:
    return world.begin("send", handle=world.handle(sender, current=True), to=recipient.addresses[0], text=entry.text)


def _await_arrival(world: World, sending: Sending) -> None:
    """The hand-off may go on after the call has been answered."""
    entry, recipient = sending.entry, sending.recipient
    for session in (sending.sender, recipient):
        session.written()

    def arrived() -> bool:
        if world.can("model"):
            return any(entry.marker in request.prompt for request in world.requests())
        return any(entry.marker in message.found.direct for message in views.history(world, recipient))

    in_a_request = world.wait_for(arrived)
    world.settle()
    entry.acknowledge()
    entry.traced = False
    entry.replies = [
        request.answer
        for request in world.requests()
        if entry.marker in request.prompt and request.answered and not request.side
    ]
    # It may wait in the recipient's transcript, for its next turn.
    shown = views.history(world, recipient) if world.can("history") and not in_a_request else []
    world.sending = replace(sending, arrived=in_a_request or any(entry.marker in each.found.direct for each in shown))


@action('"{sender}" sends a message to "{recipient}"', SENDS)
def send(world: World, sender: Session, recipient: Session) -> None:
    entry, delivery = _prepare(world, sender, recipient), None
    if world.can("send"):
        delivery = _begin_send(world, sender, recipient, entry).result().get("delivery")
    else:
        words = {"text": entry.text, "key": recipient.key or "", "id": recipient.id or ""}
        turn = injecting_turn(world, sender, Action.TOOL, expand(world.traits.send_tool, words))
        if turn.failure:
            raise NotExercised(f"the turn that was to send failed: {turn.failure}")
    _await_arrival(world, Sending(sender, recipient, entry, delivery))


@action('"{sender}" sends a message to "{recipient}", which is in mid-turn', "send model")
def send_to_busy(world: World, sender: Session, recipient: Session) -> None:
    """The send may be refused."""
    turn = Turn(world, recipient, handle=world.handle(recipient, current=True))
    entry = _prepare(world, sender, recipient)
    with held(world, turn):
        call = _begin_send(world, sender, recipient, entry)
        world.let_run(call)
    turn.finish(may_fail=True, alone=False)
    try:
        _await_arrival(world, Sending(sender, recipient, entry, call.result().get("delivery")))
    except Refused:
        entry.fate, world.sending = Fate.REFUSED, None


@action('"{sender}" sends a message to "{recipient}", whose run fails', "send model")
def send_to_failing(world: World, sender: Session, recipient: Session) -> None:
    """The send itself may fail."""
    entry, world.sending = _prepare(world, sender, recipient), None
    with world.injecting(Injection(Action.REJECT, [entry.marker])) as injection, contextlib.suppress(Failed):
        delivery = _begin_send(world, sender, recipient, entry).result().get("delivery")
        _await_arrival(world, Sending(sender, recipient, entry, delivery))
    if not injection.fired.is_set():
        raise NotExercised("the recipient never asked the model")
    entry.fate = Fate.UNSURE


def _spawn(world: World, parent: Session, mode: Mode, child: Session, trouble: Action | None = None) -> None:
    if world.can("keys") and child.key is None:
        child.key = world.unique("key")
    child.scope = parent.scope
    entry = _prepare(world, parent, child)
    params = {"text": entry.text, "mode": mode.replace("-", ""), **({"key": child.key} if child.key else {})}
    with world.injecting(Injection(trouble, [entry.marker])) if trouble else contextlib.nullcontext() as injection:
        result = world.call("spawn", handle=world.handle(parent, current=True), **params)
        require_own_id(world, child, result["id"] or views.locate(world, child, None))
        _await_arrival(world, Sending(parent, world.add(child), entry, result.get("delivery")))
    if injection and not injection.fired.is_set():
        raise NotExercised("the child never asked the model")
    if trouble:
        entry.fate = Fate.UNSURE


@action('"{parent}" spawns a {mode} child "{name}"', "spawn")
def spawn(world: World, parent: Session, mode: Mode, name: str) -> None:
    try:
        _spawn(world, parent, mode, Session(name))
    except Refused:
        raise Unsupported(f"{mode} children") from None


@action('"{parent}" spawns a persistent child "{name}", whose run fails', "spawn model")
def spawn_failing(world: World, parent: Session, name: str) -> None:
    try:
        _spawn(world, parent, "persistent", Session(name), Action.REJECT)
    except Refused:
        raise Unsupported("persistent children") from None
    except CallFailed as error:
        raise NotExercised(f"there is no child to look at: {error}") from None


@action('"{parent}" spawns a {mode} child "{name}" under the key of "{former}", unless that is refused', "spawn keys")
def spawn_under_old_key(world: World, parent: Session, mode: Mode, name: str, former: Session) -> None:
    former.touched_since_delete = True
    try:
        _spawn(world, parent, mode, Session(name, key=former.key))
    except Refused:
        world.add(Session(name, refused=True))


def _run_in_background(world: World, session: Session, trouble: Action | None = None) -> None:
    take_note(world, session)
    note_boilerplate(world, session)
    session.has_peers = True
    handle, marker = world.handle(session, current=True), mint(Kind.BACKGROUND)
    # A run with a prompt of its own, in place of this text, is known by the conversation that it sends.
    signs, since = {marker, *session.markers}, len(world.instance.script.requests)
    with world.injecting(Injection(trouble, signs, in_context=True)) if trouble else contextlib.nullcontext():
        result = world.call("background", handle=handle, text=f"{marker} Check whether anything needs attention.")
        world.settle()
    if world.can("model") and all(each.side or signs.isdisjoint(each.markers) for each in world.requests(since)):
        raise NotExercised("the background run never asked the model")
    world.identify(session, result.get("id") or views.locate(world, session, handle))


@action('"{session}" has a background run', "background")
def background(world: World, session: Session) -> None:
    _run_in_background(world, session)


@action('"{session}" is compacted {trigger} in a background run', "background autocompact")
def background_compaction(world: World, session: Session, trigger: Literal["by an overflow", "by huge usage"]) -> None:
    require_trigger(world, trigger)
    since = len(world.instance.script.requests)
    try:
        _run_in_background(world, session, AUTOMATIC[trigger][1])
    except CallFailed as error:
        raise NotExercised(f"the run that was to compact failed: {error}") from None
    finally:
        note_compaction(session, world.requests(since))
    prove(world, session, since)
