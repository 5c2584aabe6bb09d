"""Sends, children and background runs: traffic that the user did not write."""

import contextlib
import time
from collections.abc import Iterator
from typing import Literal

from sessionspec.bridges.settings import placeholders_in
from sessionspec.client import Session, World, views
from sessionspec.client.bindings import MINTING, await_binding, require_scripted_backend
from sessionspec.client.compactions import catch_up, passed_the_threshold
from sessionspec.client.holding import held
from sessionspec.client.operations import Pending, answer, make
from sessionspec.client.turn import new_turn, scripted_turn
from sessionspec.environment import Injection, Kill
from sessionspec.errors import NotExercised, Unsupported
from sessionspec.ledger import (
    DONE,
    ERROR,
    FAILED,
    REFUSED,
    UNKNOWN,
    Ending,
    Kind,
    Operation,
    Part,
    Record,
    Result,
    Turn,
)
from sessionspec.model import texts
from sessionspec.model.script import Behaviour
from sessionspec.steps.export import take_snapshot
from sessionspec.steps.internal.claims import Sending, Traffic, final_state, note_boilerplate
from sessionspec.target.placeholders import expand
from sessionspec.vocabulary import Reach, action

Mode = Literal["persistent", "one-shot"]
TurnsFate = Literal["cancelled", "rejected", "killed"]
SENDS = "send|send_tool"
HAND_OFF = " ".join([texts.FILLER] * 5)
"""The text that is sent. It is long enough to show if only a preview of it arrives."""


def _message(world: World, sender: Session, recipient: Session) -> Turn:
    note_boilerplate(world, sender, recipient)
    world.state(Traffic).latest = None
    return new_turn(recipient, texts.prompt(Kind.PEER, HAND_OFF), bound=False)


def _begin_send(world: World, sender: Session, recipient: Session, turn: Turn) -> Pending:
    return Pending(world, Operation("send", sender.name), to=recipient.addresses[0], text=turn.text)


def _address_for_the_tool(world: World, recipient: Session) -> dict[str, str]:
    """The recipient's key or id, as the send tool needs it. A fork may have a key that the store chose."""
    address = {}
    for field in placeholders_in(world.traits.send_tool) & {"key", "id"}:
        value = getattr(recipient, field) or next(filter(None, views.shown(world, recipient, field).values()), None)
        if value is None:
            raise Unsupported(f"the recipient's {field}")
        address[field] = value
    return address


def _await_arrival(
    world: World, sender: Session, recipient: Session, turn: Turn, call: Pending, ending: Ending
) -> None:
    """Waits until the sent text has reached the recipient, which may be after the call, and records it."""
    world.observe("meet", sender)
    sender.written()
    recipient.written()

    def is_stored() -> bool:
        return turn.marker in views.markers_in(views.history(world, recipient))

    def is_asked() -> bool:
        return any(turn.marker in request.prompt for request in world.log.requests(call.since))

    arrived = world.waits.until(is_asked if world.can("model") else is_stored)
    world.settle()
    asked = (each for each in world.log.requests(call.since) if turn.marker in each.prompt and not each.side)
    replies = tuple(part for request in asked for part in request.said if part.marker)
    world.record(Operation("receive", recipient.name, turn=turn), Result(ending, time.monotonic(), answers=replies))
    # It may wait in the recipient's transcript, for its next turn.
    world.state(Traffic).latest = Sending(sender, recipient, turn, call.result.get("delivery"), arrived or is_stored())


@action('"{sender}" sends a message to "{recipient}"', SENDS)
def send(world: World, sender: Session, recipient: Session) -> None:
    turn = _message(world, sender, recipient)
    if world.can("send"):
        (sending := _begin_send(world, sender, recipient, turn)).finish()
    else:
        words = {"text": turn.text, **_address_for_the_tool(world, recipient)}
        sending = scripted_turn(world, sender, Injection(Behaviour.TOOL, tools=[expand(world.traits.send_tool, words)]))
    _await_arrival(world, sender, recipient, turn, sending, DONE)


@action('"{sender}" sends its last message to "{recipient}" again', "send model")
def send_again(world: World, sender: Session, recipient: Session) -> None:
    """Sends the very same text, which must then be in the conversation twice."""
    turn = new_turn(recipient, recipient.turns[-1].prompt, bound=False)
    (sending := _begin_send(world, sender, recipient, turn)).finish()
    _await_arrival(world, sender, recipient, turn, sending, DONE)


@action('"{sender}" sends a message to "{recipient}", which is in mid-turn', "send model")
@action('"{sender}" sends {count} messages to "{recipient}", which is in mid-turn', "send model")
def send_to_busy(world: World, sender: Session, recipient: Session, count: int = 1) -> None:
    """Each send may be refused, or wait for the turn."""
    turns, sent = [_message(world, sender, recipient) for _ in range(count)], []
    with held(world, recipient, "at the reply", world.handle(recipient, current=True)) as running:
        for turn in turns:
            sent.append((turn, sending := _begin_send(world, sender, recipient, turn)))
            world.waits.overtakes(sending.call)
    running.finish(ERROR, alone=False)
    if passed_the_threshold(world, running):
        catch_up(world, recipient, running)
    for turn, sending in sent:
        if sending.finish(REFUSED):
            _await_arrival(world, sender, recipient, turn, sending, DONE)
        else:
            world.record(Operation("receive", recipient.name, turn=turn), Result(REFUSED))


@action('"{sender}" sends a message to "{recipient}", whose running turn is then {fate}', "send model", Reach.PROCESSES)
def send_to_doomed(world: World, sender: Session, recipient: Session, fate: TurnsFate) -> None:
    """The send may fail. If it is acknowledged, the text must arrive or its delivery be reported as failed."""
    world.need({"cancelled": "cancel", "rejected": "model", "killed": "durable"}[fate])
    world.need_own("waking")
    turn, handle = _message(world, sender, recipient), world.handle(recipient, current=True)
    with held(world, recipient, "at the reply", handle, "cancelled turn") as running:
        world.waits.overtakes((sending := _begin_send(world, sender, recipient, turn)).call, 4)
        if fate == "cancelled":
            world.begin("cancel", handle=handle)
            world.waits.overtakes(running.call)
        else:
            world.strike(Kill() if fate == "killed" else Injection(Behaviour.REJECT, [recipient.turns[-1].marker]))
    may = ERROR | UNKNOWN if fate == "killed" else ERROR
    running.finish(may, alone=False)
    ending, sending.result = answer(sending.call, may)
    world.handle(recipient)  # after a kill, a target may deliver what is waiting only when the session is opened
    _await_arrival(world, sender, recipient, turn, sending, DONE if ending is DONE else FAILED)
    latest = world.state(Traffic).latest
    if latest and latest.delivery and world.can("delivery") and final_state(world, latest, "status") == "failed":
        world.record(Operation("abandon", recipient.name, turn=turn), Result())


@action('"{sender}" sends a message to "{recipient}", whose run fails', "send model")
def send_to_failing(world: World, sender: Session, recipient: Session) -> None:
    """The model rejects the recipient's request. The send itself may fail."""
    _send_rejected(world, sender, recipient, path=None)


@action('"{sender}" sends a message to "{recipient}", whose backend fails', "send model backend")
def send_to_failing_backend(world: World, sender: Session, recipient: Session) -> None:
    """The backend rejects the recipient's request. The send itself may fail."""
    require_scripted_backend(world)
    await_binding(world, recipient)
    _send_rejected(world, sender, recipient, path=f"{MINTING}/.+")


def _send_rejected(world: World, sender: Session, recipient: Session, path: str | None) -> None:
    turn = _message(world, sender, recipient)
    with world.disrupted(rejection := Injection(Behaviour.REJECT, [turn.marker], path=path)):
        was_taken = (sending := _begin_send(world, sender, recipient, turn)).finish(FAILED)
        _await_arrival(world, sender, recipient, turn, sending, FAILED)
    if not rejection.fired.is_set():
        raise NotExercised(f"the recipient never asked the {'backend' if path else 'model'}")
    if not was_taken:
        world.state(Traffic).latest = None


class _SpawnByTool(Pending):
    """The model calls the `spawn_tool` in a turn of the parent. That turn has ended when this is made."""

    def __init__(self, world: World, parent: Session, name: str, task: Part) -> None:
        call = expand(world.traits.spawn_tool, {"text": task.text})
        turn = scripted_turn(world, parent, Injection(Behaviour.TOOL, tools=[call]))
        world.add_session(name)
        draft = Record(name, scope=parent.scope, source=parent.name)
        world.record(Operation("spawn", name, draft), Result(DONE, time.monotonic()))
        self.session, self.call, self.since, self.result = world.sessions[name], turn.call, turn.since, {}

    def finish(self, may: Ending = DONE, *, alone: bool = True) -> bool:
        return True


def _require_spawn_call(world: World, what: str) -> None:
    if "spawn" not in world.declared.capabilities:
        raise Unsupported(what)


def _begin_spawn(world: World, parent: Session, mode: Mode, name: str, task: Part, key: str | None = None) -> Pending:
    if mode == "persistent" or key:
        _require_spawn_call(world, "children under a given key" if key else "persistent children")
    if "spawn" not in world.declared.capabilities:
        return _SpawnByTool(world, parent, name, task)
    key = key or (world.unique("key") if world.can("keys") else None)
    draft = Record(name, key=key, scope=parent.scope, source=parent.name)
    params = {"text": task.text, "mode": mode.replace("-", ""), **({"key": key} if key else {})}
    return make(world, "spawn", draft, handle=world.handle(parent), **params)


def _finish_spawn(world: World, parent: Session, spawning: Pending, task: Part, *, fails: bool = False) -> bool:
    """Waits for a spawn and for the child to get its task. Returns False if the spawn was turned down."""
    child, turn = spawning.session, new_turn(spawning.session, task, bound=False)
    if not spawning.finish(ERROR if fails else REFUSED):
        return False
    if child.id is None:
        world.observe("move", child, id=views.locate(world, child, None))
    _await_arrival(world, parent, child, turn, spawning, FAILED if fails else DONE)
    return True


def _spawn(world: World, parent: Session, mode: Mode, name: str, key: str | None = None, fails: bool = False) -> bool:
    """Spawns a child and waits until it has its task. Returns False if the spawn was turned down."""
    note_boilerplate(world, parent)
    world.handle(parent, current=True)
    task = texts.prompt(Kind.PEER, HAND_OFF)
    with world.disrupted(rejection := Injection(Behaviour.REJECT, [task.marker] if fails else [])):
        if not _finish_spawn(world, parent, _begin_spawn(world, parent, mode, name, task, key), task, fails=fails):
            return False
    if fails and not rejection.fired.is_set():
        raise NotExercised("the child never asked the model")
    return True


@action('"{parent}" spawns a one-shot child "{name}" in mid-turn', "spawn model")
def spawn_while_busy(world: World, parent: Session, name: str) -> None:
    """The parent's turn is held until the child has had time to report."""
    _require_spawn_call(world, "spawning in mid-turn")
    note_boilerplate(world, parent)
    task = texts.prompt(Kind.PEER, HAND_OFF)
    with held(world, parent, "at the reply", world.handle(parent, current=True)) as running:
        spawning = _begin_spawn(world, parent, "one-shot", name, task)
        if world.waits.overtakes(spawning.call, 2):
            time.sleep(world.traits.settle)
    running.finish(ERROR, alone=False)
    if passed_the_threshold(world, running):
        catch_up(world, parent, running)
    if not _finish_spawn(world, parent, spawning, task):
        raise Unsupported("spawning in mid-turn")


@contextlib.contextmanager
def running_child(world: World, parent: Session, name: str) -> Iterator[tuple[Pending, Part]]:
    """Spawns a one-shot child, and holds its model request until the block ends. Yields the spawn and its task."""
    note_boilerplate(world, parent)
    task = texts.prompt(Kind.PEER, HAND_OFF)
    with world.disrupted(gate := Injection(Behaviour.HOLD, [task.marker])):
        spawning = _begin_spawn(world, parent, "one-shot", name, task)
        if not (world.waits.reaches(gate, spawning.call) or world.waits.until(gate.fired.is_set)):
            if answer(spawning.call, REFUSED)[0] is REFUSED:
                raise Unsupported("one-shot children")
            raise NotExercised("the child never asked the model")
        yield spawning, task


@action('"{first}" spawns a one-shot child "{slow}", and meanwhile "{second}" spawns "{quick}"', "spawn model")
def spawn_two(world: World, first: Session, slow: str, second: Session, quick: str) -> None:
    """The first child is held until the second has had time to end. Both parents may be the same session."""
    task = texts.prompt(Kind.PEER, HAND_OFF)
    with running_child(world, first, slow) as (earlier, earlier_task):
        later = _begin_spawn(world, second, "one-shot", quick, task)
        if world.waits.overtakes(later.call):
            time.sleep(world.waits.moment / 2)
    if not (_finish_spawn(world, first, earlier, earlier_task) and _finish_spawn(world, second, later, task)):
        raise Unsupported("two children at once")


@action('"{parent}" spawns a {mode} child "{name}"', "spawn")
def spawn(world: World, parent: Session, mode: Mode, name: str) -> None:
    if not _spawn(world, parent, mode, name):
        raise Unsupported(f"{mode} children")


@action('"{parent}" spawns a persistent child "{name}", whose run fails', "spawn model")
def spawn_failing(world: World, parent: Session, name: str) -> None:
    if not _spawn(world, parent, "persistent", name, fails=True):
        raise Unsupported("persistent children that outlast a failed run")


@action('"{parent}" spawns a {mode} child "{name}" under the key of "{former}", unless that is refused', "spawn keys")
def spawn_under_old_key(world: World, parent: Session, mode: Mode, name: str, former: Session) -> None:
    world.observe("touch", former)
    _spawn(world, parent, mode, name, former.key)


def run_in_background(world: World, session: Session, trouble: Behaviour | None) -> None:
    take_snapshot(world, session)
    note_boilerplate(world, session)
    prompt = texts.prompt(Kind.BACKGROUND, "Check whether anything needs attention.")
    # A run with a prompt of its own, in place of this text, is known by the conversation that it sends.
    signs, since = {prompt.marker, *session.markers}, world.log.now()
    with world.disrupted(Injection(trouble or Behaviour.SAY, signs if trouble else (), in_context=True)):
        running = Pending(world, Operation("background", session.name), text=prompt.text)
        running.call.result()
        world.settle()
    if world.can("model") and all(each.side or signs.isdisjoint(each.markers) for each in world.log.requests(since)):
        raise NotExercised("the background run never asked the model")
    running.finish()


@action('"{session}" has a background run', "background")
def background(world: World, session: Session) -> None:
    run_in_background(world, session, None)
