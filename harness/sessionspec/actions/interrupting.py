"""A turn that does not run straight to its end: it is cancelled, or it waits for the user's approval."""

import time
from typing import Literal

from sessionspec.actions.holding import COMPACTING, Place, catch_up, held
from sessionspec.actions.talking import require_fetching_tool, tool_call
from sessionspec.driver.operations import ERROR, Pending, answer, run
from sessionspec.driver.session import Session
from sessionspec.driver.turn import PendingTurn, new_turn, proving_tools, take_turn
from sessionspec.driver.world import World
from sessionspec.errors import Doubled, Leaked, Lost, Misreported, NotExercised, SetupError, Stalled
from sessionspec.ledger.messages import PartType
from sessionspec.ledger.operations import REFUSED, Operation, Outcome
from sessionspec.ledger.records import Turn
from sessionspec.model.script import Action, Injection
from sessionspec.model.server import TOOL_PATH
from sessionspec.vocabulary import Reach, action

# Where a cancel need not end the turn at once: a tool or a compaction may be left to finish.
_MAY_FINISH_FIRST = ("in a tool call", "at a summary", "at the backend")
READING_TIME = 0.05


def _cancel(world: World, turn: Pending, place: Place) -> None:
    """The turn must end while it is still held, unless it may finish that step first. It must take no further step."""
    if is_cooperative := world.traits.cancellation == "cooperative":
        require_fetching_tool(world)  # only a turn of several steps can show that such a cancel does anything
    time.sleep(READING_TIME if place == "in mid-reply" else 0)
    cancelling = Pending(world, Operation("cancel", turn.session.name), turn.handle)
    if (place in _MAY_FINISH_FIRST or is_cooperative) and not world.waits.overtakes(turn.call):
        world.instance.script.withdraw()
    elif not (world.waits.overtakes(turn.call, 4) or world.waits.until(lambda: turn.call.done.is_set())):
        raise Stalled(f"the turn of {turn.session.name} was cancelled {place}, and still waits for the model")
    cancelling.finish()
    turn.finish(ERROR)
    if place == "in a tool call" and isinstance(turn, PendingTurn) and len(turn.requests) > 1:
        raise Leaked(f"{turn.turn.label} was cancelled in a tool call, and went on to ask the model again")


@action('a turn of "{session}" is cancelled {place}', "cancel model", Reach.PROCESSES)
def cancel(world: World, session: Session, place: Place) -> None:
    """The turn may be kept, in part or whole, or dropped."""
    with held(world, session, place, world.handle(session, current=True), "cancelled turn") as turn:
        _cancel(world, turn, place)
    if place in COMPACTING:
        catch_up(world, session, turn)
    world.settle()


@action('a turn of "{session}" is cancelled, and the model answers it after the next', "cancel model", Reach.PROCESSES)
def cancel_before_a_late_reply(world: World, session: Session) -> None:
    with held(world, session, "at the reply", world.handle(session, current=True), "cancelled turn") as turn:
        _cancel(world, turn, "at the reply")
        take_turn(world, session)
    time.sleep(READING_TIME)
    world.settle()


@action('a turn of "{session}" is cancelled while "{other}" is in mid-turn', "cancel model", Reach.PROCESSES)
def cancel_beside_another(world: World, session: Session, other: Session) -> None:
    """The other turn must end as usual."""
    with held(world, other, "at the reply", world.handle(other, current=True)) as bystander:
        cancel(world, session, "at the reply")
    bystander.finish()


@action('"{session}" is cancelled with no turn running', "cancel")
def cancel_idle(world: World, session: Session) -> None:
    """That may be refused."""
    run(world, "cancel", session, REFUSED)
    time.sleep(READING_TIME)  # a cancel may have no answer of its own, and is not meant to overtake the next turn
    world.settle()


def _runs(world: World, turn: Turn, number: int) -> int:
    return sum(request.path == f"{TOOL_PATH}/{turn.marker}/{number}" for request in world.instance.script.requests)


def _calls_so_far(session: Session) -> int:
    latest = session.acknowledged[-1]
    return sum(part.type is PartType.TOOL_CALL for part in latest.answers)


def _note_wait(world: World, session: Session, pending: PendingTurn, calls_answered: int) -> None:
    turn, waits = pending.turn, _calls_so_far(session) > calls_answered
    if waits and _runs(world, turn, calls_answered):
        raise Leaked(f"the guarded tool ran in {turn.label} before it was approved")
    if waits != bool(pending.result.get("waiting")):
        raise Misreported(f"{'a' if waits else 'no'} call of {turn.label} needs approval, but `waiting` says otherwise")
    session.waiting = (turn, pending.since) if waits else None


@action('"{session}" takes a turn that needs {count} approval(s)', "approve model")
def guarded_turn(world: World, session: Session, count: int) -> None:
    """The model calls the guarded tool, and again after each result. The turn stops at the first call."""
    require_fetching_tool(world, guarded := world.traits.guarded_tool)
    handle, turn, last = world.handle(session, current=True), new_turn(session), None
    for number in range(count):
        call = tool_call(world, f"/{turn.marker}/{number}", guarded)
        last = world.instance.script.inject(Injection(Action.TOOL, [turn.marker], tools=[call], after=last))
    pending = PendingTurn(world, session, handle, turn)
    with proving_tools(pending, [tool_call(world, tool=guarded)]):
        pending.finish()
    if not _calls_so_far(session):
        raise NotExercised(f"the model was never asked about {turn.label}")
    _note_wait(world, session, pending, 0)


def _waiting(session: Session) -> tuple[Turn, int]:
    if session.waiting is None:
        raise SetupError(f'no call of "{session.name}" is waiting')
    return session.waiting


@action('the waiting call of "{session}" is {answered}', "approve model")
def answer_the_call(world: World, session: Session, answered: Literal["approved", "denied"]) -> None:
    """The tool must run once if it is approved, and else not at all. The turn goes on."""
    (turn, since), calls, granted = _waiting(session), _calls_so_far(session), answered == "approved"
    pending = PendingTurn(world, session, world.handle(session, current=True), turn, "approve", granted=granted)
    pending.since = since
    pending.finish()
    for number in range(calls):
        if (runs := _runs(world, turn, number)) > 1 or (number == calls - 1 and runs != granted):
            harm = Doubled if runs > 1 else Leaked if runs else Lost
            raise harm(f"call {number + 1} of {turn.label} was {answered}, and the tool ran {runs} times")
    _note_wait(world, session, pending, calls)


@action('the turn of "{session}" is cancelled after its waiting call is approved', "approve cancel", Reach.PROCESSES)
def cancel_after_approval(world: World, session: Session) -> None:
    """It is held where the model gets the call's result."""
    (turn, since), handle = _waiting(session), world.handle(session, current=True)
    with world.instance.script.injecting(gate := Injection(Action.HOLD, [turn.marker], in_context=True)):
        pending = PendingTurn(world, session, handle, turn, "cancelled approve", granted=True)
        pending.since = since
        if not world.waits.reaches(gate, pending.call):
            answer(pending.call)
            raise NotExercised(f"the model never got the result of the approved call of {turn.label}")
        _cancel(world, pending, "at a tool result")
    session.waiting = None
    world.settle()


@action('"{session}" takes a turn in place of an answer to its waiting call', "approve model")
def ignore_the_call(world: World, session: Session) -> None:
    """If that is refused, the call is denied. Else the waiting turn may be dropped. The tool must not run."""
    (turn, _), calls = _waiting(session), _calls_so_far(session)
    if PendingTurn(world, session, world.handle(session, current=True)).finish(REFUSED):
        world.record(Operation("abandon", session.name, turn=turn), Outcome())
    else:
        answer_the_call(world, session, "denied")
    if _runs(world, turn, calls - 1):
        raise Leaked(f"the guarded tool ran in {turn.label}, though it was never approved")
    session.waiting = None
