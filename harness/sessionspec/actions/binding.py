"""A backend that is slow, fails, or has lost a conversation."""

import contextlib

from sessionspec.actions.holding import MINTING
from sessionspec.checks.backend import BOUND, reports_backend, require_scripted_backend
from sessionspec.driver.operations import ERROR, begin_create
from sessionspec.driver.session import Session
from sessionspec.driver.turn import PendingTurn, new_turn
from sessionspec.driver.world import World
from sessionspec.errors import Failed, Lost, Misreported, NotExercised, Unsupported
from sessionspec.ledger.markers import Kind, kind_of
from sessionspec.ledger.records import Record
from sessionspec.model.dialects import items
from sessionspec.model.script import Action, Injection
from sessionspec.vocabulary import action


@action('a session "{name}" is created while the backend does not answer', "backend binding")
def create_without_backend(world: World, name: str) -> None:
    """Only where the binding is late."""
    require_scripted_backend(world)
    if world.traits.binding != "late":
        raise Unsupported("a late binding")
    with world.instance.script.injecting(Injection(Action.HOLD, path=MINTING)) as gate:
        creating = begin_create(world, Record(name))
        if world.waits.reaches(gate, creating.call) and not world.waits.until(lambda: creating.call.done.is_set()):
            raise Misreported("the binding is declared late, but create waits for the backend")
        creating.finish()


@action('"{session}" takes its first turn while the backend makes no record', "backend")
def first_turn_without_record(world: World, session: Session) -> None:
    """The turn may fail."""
    require_scripted_backend(world)
    if world.traits.binding == "eager":
        raise Unsupported("a late binding")
    with world.instance.script.injecting(Injection(Action.REJECT, path=MINTING)) as rejection:
        PendingTurn(world, session, turn=new_turn(session, bound=False)).finish(ERROR)
        if not world.waits.until(lambda: rejection.fired.is_set(), slow=True):
            raise NotExercised("the backend was never asked for a record")


@action('the backend forgets "{session}", which then tries a turn', BOUND)
def turn_after_loss(world: World, session: Session) -> None:
    """The turn must fail, unless the new backend conversation is given all that the old one had."""
    require_scripted_backend(world)
    reports_backend(world, session)
    if session.backend == session.id:
        raise Unsupported("an id apart from the backend's")
    script = world.instance.script
    lost = _prompts(script.conversations.pop(session.backend or "", []))
    if (tried := PendingTurn(world, session)).finish(ERROR):
        world.waits.until(lambda: tried.turn.marker in script.homes)
        world.settle()
        if not lost <= _prompts(script.conversations.get(script.homes.get(tried.turn.marker, ""), [])):
            raise Lost(
                f"the backend no longer had the conversation of {session.name}, "
                "and the next turn went on without it and reported nothing"
            )
    world.observe("unbind", session)


@action('"{session}" tries a turn while the backend fails once', BOUND)
def turn_with_failing_backend(world: World, session: Session) -> None:
    """If the turn fails, the failure is reported and the binding may end. If it succeeds, the binding must stand."""
    require_scripted_backend(world)
    if session.backend is None:
        reports_backend(world, session)
    acknowledged = False
    with world.instance.script.injecting(Injection(Action.REJECT, path=f"{MINTING}/.+")) as rejection:
        with contextlib.suppress(Failed):  # after a restart, it may be the open that resumes
            acknowledged = PendingTurn(world, session).finish(ERROR)
        if not world.waits.until(lambda: rejection.fired.is_set()):
            raise NotExercised("the turn did not call the backend")
    if not acknowledged:
        world.observe("unbind", session)


def _prompts(held: list[dict[str, object]]) -> set[str]:
    return {marker for item in held for marker in items.read(item).found.all if kind_of(marker) == Kind.USER}
