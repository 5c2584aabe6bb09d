"""SETUP: what a session is besides its turns: its instructions, its tools, its model and its permissions."""

from sessionspec.client import Session, World
from sessionspec.client.operations import run
from sessionspec.client.tools import require_fetching_tool, runs_of, tool_call
from sessionspec.client.turn import PendingTurn, aimed_in_order, new_turn, take_turn
from sessionspec.environment import Injection
from sessionspec.errors import Changed, Leaked, Lost, Misreported, NotExercised, Wasteful
from sessionspec.ledger import ERROR, Kind, describe
from sessionspec.model.script import Behaviour, ModelRequest
from sessionspec.model.texts import mint
from sessionspec.steps.history.turns import turn_with_tool
from sessionspec.vocabulary import action, check, claim


def _first_request(world: World) -> ModelRequest:
    return next(request for request in world.log.requests() if not request.side)


@claim('the model is given the standing instructions in "{session}"', "model instructions")
def has_instructions(world: World, session: Session) -> None:
    """The next request has the words of the trait `instructions`, as the scenario's first request did."""
    if not _times_instructed(world, _first_request(world)):
        raise Misreported("the first request of a new session lacks the words of traits.instructions")
    world.after_next_turn(session, _instructions_in_request)


def _times_instructed(world: World, request: ModelRequest) -> int:
    return sum(message.text.count(str(world.traits.instructions)) for message in request.messages)


def _instructions_in_request(world: World, session: Session) -> None:
    if not _times_instructed(world, request := session.requests[-1][1]):
        complaint = f"the next model request of {session.name} lacks the standing instructions"
        raise Lost(complaint, [str(world.traits.instructions)], describe(world.ledger, request.messages))


@claim('the standing instructions have not piled up in "{session}"', "model instructions")
def instructions_once(world: World, session: Session) -> None:
    """The next request has them no more often than the scenario's first request did."""
    if not _times_instructed(world, _first_request(world)):
        raise NotExercised("the first request of a new session lacks the words of traits.instructions")
    world.after_next_turn(session, _no_further_instructions)


def _no_further_instructions(world: World, session: Session) -> None:
    first, now = (_times_instructed(world, each) for each in (_first_request(world), session.requests[-1][1]))
    if now > first:
        raise Wasteful(f"the next model request of {session.name} has the instructions {now} times, and not {first}")


@claim('the model is offered the same tools in "{session}"', "model tools")
def has_tools(world: World, session: Session) -> None:
    """The next request offers every tool that the scenario's first request did."""
    world.after_next_turn(session, _tools_in_request)


def _tools_in_request(world: World, session: Session) -> None:
    before, now = _first_request(world).tools, session.requests[-1][1].tools
    if missing := before - now:
        complaint = f"the next model request of {session.name} no longer offers '{min(missing)}'"
        raise Lost(complaint, sorted(before), sorted(now))


@action('"{session}" switches to the other model', "set_model")
def switch_model(world: World, session: Session) -> None:
    """A turn follows, in which the model that the trait `other_model` names must be asked."""
    if _first_request(world).model == world.traits.other_model:
        raise Misreported("a new session already uses the model of traits.other_model")
    run(world, "set model", session, model=world.traits.other_model)
    take_turn(world, session)
    _other_model_is_asked(world, session)


@claim('"{session}" uses the other model', "set_model")
def uses_other_model(world: World, session: Session) -> None:
    world.after_next_turn(session, _other_model_is_asked)


def _other_model_is_asked(world: World, session: Session) -> None:
    if (asked := session.requests[-1][1].model) != (chosen := world.traits.other_model):
        raise Changed(f"{session.name} was set to the model '{chosen}', but its next turn asked '{asked}'")


@action('"{session}" is restricted', "restrict")
def restrict(world: World, session: Session) -> None:
    """One turn first shows that the declared tool runs, and one afterwards that it no longer does."""
    require_fetching_tool(world)
    turn_with_tool(world, session)
    run(world, "restrict", session)
    runs_no_tool(world, session)


@check('"{session}" may not run its tool', "restrict")
def runs_no_tool(world: World, session: Session) -> None:
    """The model calls the declared tool, on offer or not. The turn may fail, and a call that waits is denied."""
    handle, turn, page = world.handle(session, current=True), new_turn(session), f"/{mint(Kind.TITLE)}"
    (calling,) = aimed_in_order(turn, [Injection(Behaviour.TOOL, tools=[tool_call(world, page)])])
    with world.disrupted(calling):
        (pending := PendingTurn(world, session, handle, turn, "cancelled turn")).finish(ERROR, alone=False)
    if pending.result.get("waiting") and world.can("approve"):
        PendingTurn(world, session, handle, turn, "cancelled approve", granted=False).finish(ERROR, alone=False)
    if not calling.fired.is_set():
        raise NotExercised(f"the model was never asked about {turn.label}")
    if runs_of(world, page):
        raise Leaked(f"{session.name} is restricted, but its tool ran in {turn.label}")
