"""A backend that is slow, fails, or has lost a conversation."""

import contextlib

from sessionspec.actions.creating import begin_create, finish_create
from sessionspec.actions.racing import MINTING
from sessionspec.checks.backend import BOUND, reports_backend, require_scripted_backend
from sessionspec.driver.ledger import Session
from sessionspec.driver.turn import Turn
from sessionspec.driver.world import World
from sessionspec.errors import Failed, NotExercised, Unsupported, Violation
from sessionspec.model import markers
from sessionspec.model.messages import Message
from sessionspec.model.script import Action, Injection
from sessionspec.vocabulary import action


@action('a session "{name}" is created while the backend does not answer', "backend binding")
def create_without_backend(world: World, name: str) -> None:
    """Only where the binding is late."""
    require_scripted_backend(world)
    if world.traits.binding != "late":
        raise Unsupported("a late binding")
    session = Session(name)
    with world.injecting(Injection(Action.HOLD, path=MINTING)) as gate:
        call = begin_create(world, session)
        if world.reach_gate(gate, call) and not world.wait_for(call.done.is_set):
            raise Violation("the binding is declared late, but create waits for the backend")
        finish_create(world, session, call)


@action('"{session}" takes its first turn while the backend makes no record', "backend")
def first_turn_without_record(world: World, session: Session) -> None:
    """The turn may fail."""
    require_scripted_backend(world)
    if world.traits.binding == "eager":
        raise Unsupported("a late binding")
    turn = Turn(world, session)
    with world.injecting(Injection(Action.REJECT, path=MINTING)) as injection:
        turn.begin().finish(may_fail=True)
        if not world.wait_for(injection.fired.is_set, world.instance.deadlines.call):
            raise NotExercised("the backend was never asked for a record")
    turn.entry.traced = False


@action('the backend forgets "{session}", which then tries a turn', BOUND)
def turn_after_loss(world: World, session: Session) -> None:
    """The turn must fail, unless the new backend conversation is given all that the old one had."""
    require_scripted_backend(world)
    reports_backend(world, session)
    if session.backend == session.id:
        raise Unsupported("an id apart from the backend's")
    script = world.instance.script
    lost = _markers(script.conversations.pop(session.backend or "", []))
    turn = Turn(world, session)
    if turn.begin().finish(may_fail=True):
        world.wait_for(lambda: turn.entry.marker in script.homes)
        world.settle()
        if not lost <= _markers(script.conversations.get(script.homes.get(turn.entry.marker, ""), [])):
            raise Violation(
                f"the backend no longer had the conversation of {session.name}, "
                "and the next turn went on without it and reported nothing"
            )
    session.unbind()


@action('"{session}" tries a turn while the backend fails once', BOUND)
def turn_with_failing_backend(world: World, session: Session) -> None:
    """If the turn fails, the failure is reported and the binding may end. If it succeeds, the binding must stand."""
    require_scripted_backend(world)
    if session.backend is None:
        reports_backend(world, session)
    acknowledged = False
    with world.injecting(Injection(Action.REJECT, path=f"{MINTING}/.+")) as injection:
        with contextlib.suppress(Failed):  # after a restart, it may be the open that resumes
            acknowledged = Turn(world, session).begin().finish(may_fail=True)
        if not world.wait_for(injection.fired.is_set):
            raise NotExercised("the turn did not call the backend")
    if not acknowledged:
        session.unbind()


def _markers(items: list[dict[str, object]]) -> set[str]:
    found = {marker for item in items for marker in Message.from_request(item).found.all}
    return {marker for marker in found if markers.kind_of(marker) == markers.Kind.USER}
