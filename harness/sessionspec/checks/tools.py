"""Claims about tool calls and their results, in what the model is sent."""

from sessionspec.checks.conversation import watch
from sessionspec.driver import views
from sessionspec.driver.session import Session
from sessionspec.driver.world import World
from sessionspec.errors import Lost, Misreported, NotExercised
from sessionspec.ledger.comparison import View, describe
from sessionspec.ledger.messages import Message, PartType
from sessionspec.vocabulary import claim

TOOL_PARTS = (PartType.TOOL_CALL, PartType.TOOL_RESULT)


@claim('the tool calls of "{session}" stay paired with their results', "model tools")
def tools_paired(world: World, session: Session) -> None:
    """In every request so far, and in the next."""
    watch(world, session, tools_paired)
    for request in (each for each in world.trace.requests() if not session.markers.isdisjoint(each.markers)):
        if complaint := _unpaired(request.messages):
            raise Lost(
                f"a model request of {session.name} has {complaint}", [], describe(world.ledger, request.messages)
            )


def _unpaired(messages: list[Message]) -> str | None:
    waiting: list[str] = []
    for message in messages:
        if results := [part.call for part in message.parts if part.type is PartType.TOOL_RESULT]:
            if not set(results) <= set(waiting):
                return "a tool result without its call"
            waiting = [call for call in waiting if call not in results]
        elif waiting:
            break
        else:
            waiting = [part.call for part in message.parts if part.type is PartType.TOOL_CALL]
    return "a tool call without its result" if waiting else None


@claim('"{session}" keeps its tool calls and their results', "model tools")
def keeps_tools(world: World, session: Session) -> None:
    """Whole, once and in their place. Where the trait `tool_history` is `dropped`, the model is sent none of them."""
    results = [(turn, part) for turn in session.acknowledged for part in turn.answers if part.type is TOOL_PARTS[1]]
    if not results:
        raise NotExercised(f"no turn of {session.name} has called a tool")
    for turn in (turn for turn, result in results if not result.text.strip()):
        raise Lost(f"the model was sent an empty tool result in {turn.label}")
    watch(world, session, _tools_in_request)


def _tools_in_request(world: World, session: Session) -> None:
    (ledger, request), name = session.requests[-1], f"the next model request of {session.name}"
    if world.traits.tool_history != "dropped":
        view = View(name, request.messages, window=world.traits.window, types=TOOL_PARTS)
        views.require(ledger, ledger[session.name], view)
    elif any(part.type in TOOL_PARTS for message in request.messages for part in message.parts):
        raise Misreported(f"tool_history is declared as dropped, but {name} has a tool call of an earlier turn")
