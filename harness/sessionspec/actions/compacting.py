"""Compactions, by every trigger. One counts only when its summary is seen to arrive."""

from typing import Literal

from sessionspec.driver import views
from sessionspec.driver.operations import ERROR, Pending, require_no_return, run
from sessionspec.driver.session import Handle, Session
from sessionspec.driver.turn import require_accepted, scripted_turn, take_turn
from sessionspec.driver.world import World
from sessionspec.errors import Misreported, NotExercised, Unsupported
from sessionspec.ledger.operations import REFUSED, Ending, Operation
from sessionspec.model.answers import DEFAULT_CONTEXT
from sessionspec.model.script import Action, Injection
from sessionspec.protocol.declaration import Declaration
from sessionspec.vocabulary import action

Automatic = Literal["by an overflow", "by huge usage"]
Trigger = Literal["on request", Automatic, "by its length"]
AUTOMATIC: dict[Automatic, tuple[str, Action]] = {
    "by an overflow": ("overflow", Action.OVERFLOW),
    "by huge usage": ("usage", Action.USAGE),
}
COMPACTS = "compact|autocompact|threshold"
TOKENS_IN_A_TURN, MOST_TURNS = 120, 200


def automatic_triggers(declared: Declaration) -> list[Automatic]:
    named = declared.traits.triggers if declared.offers("autocompact") else []
    return [trigger for trigger, (name, _) in AUTOMATIC.items() if name in named]


def every_trigger(declared: Declaration) -> list[Trigger]:
    others: dict[Trigger, str] = {"by its length": "threshold", "on request": "compact"}
    return [*automatic_triggers(declared), *(trigger for trigger, need in others.items() if declared.offers(need))]


def provocation(world: World, trigger: Automatic) -> Action:
    """What the model must do to set off a trigger."""
    world.need("autocompact")
    if trigger not in automatic_triggers(world.declared):
        raise Unsupported("triggers")
    return AUTOMATIC[trigger][1]


def note_summaries(world: World, session: Session, since: int) -> list[str]:
    """Records what the summaries of a session cover that were written since then, and returns their markers."""
    answered = (request for request in world.trace.requests(since) if request.side and request.answered)
    summaries = [request for request in answered if not session.markers.isdisjoint(request.markers)]
    world.observe("summarise", session, markers=frozenset(marker for each in summaries for marker in each.markers))
    return [request.answer for request in summaries]


def prove(world: World, session: Session, since: int, *, by_history: bool = True) -> None:
    """Finds a new summary in a request or in the history. If there is none yet, one more turn must show it."""
    if _reached_the_model(world, session, since):
        return
    shown = views.markers_in(views.history(world, session) if by_history else [])
    if found := [summary for summary in note_summaries(world, session, since) if summary in shown]:
        world.observe("use summary", session, summary=found[-1])
        return
    if world.can("model"):
        world.settle()
        take_turn(world, session, world.handle(session, current=True))
    if not _reached_the_model(world, session, since):
        _require_summary_accepted(world, session, since)
        raise NotExercised("nothing was compacted: no new summary reached the history or the model")


def _require_summary_accepted(world: World, session: Session, since: int) -> None:
    asked = [each for each in world.trace.requests(since) if each.side and not session.markers.isdisjoint(each.markers)]
    require_accepted(world, asked[-1:], f"the request for a summary of {session.name}")


def _outgrow(world: World, session: Session, since: int) -> None:
    """Takes turns until the declared threshold is well passed, or a summary has reached the model."""
    world.need("threshold", "model")
    turns = (world.traits.threshold or 0) // (1 if "messages" in world.traits.triggers else TOKENS_IN_A_TURN) + 3
    if turns > MOST_TURNS:
        raise Unsupported(f"a threshold that {MOST_TURNS} turns reach")
    for _ in range(turns):
        take_turn(world, session)
        world.settle()
        if _reached_the_model(world, session, since):
            return
    raise Misreported(f"the threshold is declared as {world.traits.threshold}, but {turns} turns compacted nothing")


def _reached_the_model(world: World, session: Session, since: int) -> bool:
    summaries = note_summaries(world, session, since)
    for request in reversed(world.trace.requests(since)):
        if not request.side and (carried := [summary for summary in summaries if summary in request.markers]):
            world.observe("use summary", session, summary=carried[-1], markers=session.left_out_of(request.messages))
            return True
    return False


def _request(world: World, session: Session) -> None:
    if not (compacting := Pending(world, Operation("compact", session.name))).finish(REFUSED):
        raise NotExercised(f"nothing was compacted: {compacting.result['error']}")


def _try(world: World, session: Session, may: Ending, handle: Handle | None = None) -> None:
    """Asks for a compaction that need not happen, after which it is unknown which summary is in use."""
    since = world.trace.now()
    if run(world, "compact", session, may, handle=handle):
        note_summaries(world, session, since)
    world.observe("use summary", session)


@action('"{session}" is compacted {trigger}', COMPACTS)
@action('"{session}" is compacted {trigger}, without stalling', COMPACTS)
def compact(world: World, session: Session, trigger: Trigger) -> None:
    since = world.trace.now()
    if trigger == "on request":
        _request(world, session)
        prove(world, session, since)
    elif trigger == "by its length":
        _outgrow(world, session, since)
        world.observe("move", session, id=views.locate(world, session, session.handles.get(world.client)))
    else:
        provoking = Injection(provocation(world, trigger))
        if trigger == "by huge usage":
            size = world.instance.script.context or DEFAULT_CONTEXT
            world.notes.hint = f"model.context is {size:,} tokens. Is the target set up for that size?"
        turn = scripted_turn(world, session, provoking)
        # Huge usage may be acted on after the turn, so only a later turn can be held to the id that it reports.
        prove(world, session, since, by_history=False)
        if turn.result.get("id") is None:
            world.observe("move", session, id=require_no_return(session, views.locate(world, session, turn.handle)))
    world.notes.compaction_proven, world.notes.hint = True, ""


@action('"{session}" is compacted', COMPACTS)
def compact_somehow(world: World, session: Session) -> None:
    """On request if it can be, else by the first trigger that the target declares."""
    compact(world, session, every_trigger(world.declared)[-1 if world.can("compact") else 0])


@action('"{session}" is compacted {trigger}, as the trait declares', "autocompact")
def compact_as_declared(world: World, session: Session, trigger: Automatic) -> None:
    try:
        compact(world, session, trigger)
    except NotExercised as error:
        raise Misreported(f"'{AUTOMATIC[trigger][0]}' is among the triggers, but {error}") from None


@action('"{session}" is compacted in the same way, with no turn after it', "compact")
def compact_and_leave(world: World, session: Session) -> None:
    """A later turn might save what the compaction did not. An earlier compaction of a twin must have been proven."""
    since = world.trace.now()
    _request(world, session)
    if not ((summaries := note_summaries(world, session, since)) and world.notes.compaction_proven):
        raise NotExercised("nothing was compacted: no summary was asked for, or none has been seen to arrive")
    world.observe("use summary", session, summary=summaries[-1])


@action('"{session}" is asked to compact again at once', "compact")
def compact_again(world: World, session: Session) -> None:
    """It may do nothing, or be refused."""
    _try(world, session, REFUSED)


@action('a compaction of "{session}" gets no summary from the model', "compact")
def compaction_fails(world: World, session: Session) -> None:
    world.settle()
    with world.instance.script.injecting(Injection(Action.REJECT, session.markers, side=True)) as rejection:
        _try(world, session, ERROR)
    if not rejection.fired.is_set():
        raise NotExercised("no summary was asked for")


@action('"{session}" is compacted through its first handle, unless that is refused', "compact")
def compact_through_old_handle(world: World, session: Session) -> None:
    """That handle may not have seen what others wrote."""
    before = session.id
    _try(world, session, ERROR, world.handle(session))
    if session.id == before:
        world.observe("move", session, id=views.locate(world, session, None))
