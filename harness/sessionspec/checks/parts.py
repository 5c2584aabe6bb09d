"""Claims about tool calls, their results and attachments, in what the model is sent."""

import re

from sessionspec.checks.conversation import watch
from sessionspec.driver import views
from sessionspec.driver.session import Session
from sessionspec.driver.world import World
from sessionspec.errors import Changed, Lost, Misreported, NotExercised
from sessionspec.ledger.comparison import describe
from sessionspec.ledger.messages import PartType
from sessionspec.model.script import Request
from sessionspec.model.server import TOOL_PATH
from sessionspec.model.strictness import Cause
from sessionspec.vocabulary import claim

TOOL_PARTS = (PartType.TOOL_CALL, PartType.TOOL_RESULT)


@claim('the tool calls of "{session}" stay paired with their results', "model tools")
def tools_paired(world: World, session: Session) -> None:
    """In every request so far, and in the next."""
    watch(world, session, tools_paired)
    for request in (each for each in world.trace.requests() if not session.markers.isdisjoint(each.markers)):
        if request.flaw in (Cause.UNANSWERED_CALL, Cause.UNCALLED_RESULT):
            complaint = f"a model request of {session.name} has {request.flaw.value}"
            raise Lost(complaint, [], describe(world.ledger, request.messages))
        if _has_swapped_results(request):
            complaint = f"a model request of {session.name} gives a tool call the result of another"
            raise Changed(complaint, [], describe(world.ledger, request.messages))


def _has_swapped_results(request: Request) -> bool:
    """Two calls that are made at once fetch numbered pages, and each page says which it is."""
    parts = [part for message in request.messages for part in message.parts if part.call]
    for result in (part for part in parts if part.type is PartType.TOOL_RESULT):
        calls = [part.text for part in parts if part.type is PartType.TOOL_CALL and part.call == result.call]
        page = re.search(r"Page \d+ \((\d)\)", result.text)
        if page and calls and not any(f"{TOOL_PATH}/{page[1]}" in call for call in calls):
            return True
    return False


@claim('"{session}" keeps its tool calls and their results', "model tools")
def keeps_tools(world: World, session: Session) -> None:
    """Whole, once and in their place. Where the trait `tool_history` is `dropped`, the model is sent none of them."""
    results = [(turn, part) for turn in session.acknowledged for part in turn.answers if part.type is TOOL_PARTS[1]]
    if not results:
        raise NotExercised(f"no turn of {session.name} has called a tool")
    for turn in (turn for turn, result in results if not result.text.strip()):
        raise Lost(f"the model was sent an empty tool result in {turn.label}")
    watch(world, session, _tools_in_request)


@claim('"{session}" keeps its attachments', "model attachments")
def keeps_attachments(world: World, session: Session) -> None:
    """As the model was first sent them. Where the trait `attachment_history` is `dropped`, it is sent none again."""
    if not any(part.type is PartType.ATTACHMENT for turn in session.acknowledged for part in turn.answers):
        raise NotExercised(f"no turn of {session.name} has had an attachment")
    watch(world, session, _attachments_in_request)


def _tools_in_request(world: World, session: Session) -> None:
    _parts_in_request(world, session, "tool_history", TOOL_PARTS)


def _attachments_in_request(world: World, session: Session) -> None:
    _parts_in_request(world, session, "attachment_history", (PartType.ATTACHMENT,))


def _parts_in_request(world: World, session: Session, trait: str, types: tuple[PartType, ...]) -> None:
    (ledger, request), name = session.requests[-1], f"the next model request of {session.name}"
    if getattr(world.traits, trait) != "dropped":
        views.require(ledger, ledger[session.name], views.of_request(world, name, request, types))
    elif any(part.type in types for message in request.messages for part in message.parts):
        raise Misreported(f"{trait} is declared as dropped, but {name} has the {types[0]} of an earlier turn")
