"""Turns in which the model or its tool misbehaves as real ones do, and turns with attachments."""

import contextlib
from collections.abc import Callable
from typing import Literal, get_args

from sessionspec.actions.compacting import provocation
from sessionspec.actions.holding import catch_up
from sessionspec.actions.talking import require_fetching_tool, tool_call
from sessionspec.driver.operations import ERROR
from sessionspec.driver.session import Session
from sessionspec.driver.turn import PendingTurn, new_turn, scripted_turn, take_turn
from sessionspec.driver.world import World
from sessionspec.errors import Changed, Lost, NotExercised, Thwarted, Unsupported, Violation
from sessionspec.ledger.messages import Part, PartType
from sessionspec.ledger.operations import DONE
from sessionspec.ledger.records import Turn
from sessionspec.model import messages, texts
from sessionspec.model.answers import DEFAULT_CONTEXT
from sessionspec.model.script import Action, Injection, Request
from sessionspec.model.strictness import tokens
from sessionspec.vocabulary import Reach, action

Mishap = Literal[
    "a stream that breaks in its text",
    "a stream that breaks in a tool call",
    "a stream that breaks after a tool call",
    "a rate limit and then an outage",
    "a rejection of every try",
    "a rejection of a tool's result",
    "an empty reply",
    "an empty reply to a tool's result",
    "a reply cut at the token limit",
    "two tool calls at once",
    "a call to an unknown tool",
    "a tool that fails",
    "a large tool result",
    "reasoning",
    "reasoning before two tool calls",
    "a stream that breaks after its reasoning",
]
# What the model answers to the result of a tool call.
_THEN: dict[Mishap, Action] = {
    "a stream that breaks after a tool call": Action.BREAK,
    "a rejection of a tool's result": Action.REJECT,
    "an empty reply to a tool's result": Action.EMPTY,
    "a rate limit and then an outage": Action.FAIL,
}
# These are a model's ordinary ways, which no turn may fail for.
_ORDINARY = ("two tool calls at once", "a large tool result", "reasoning", "reasoning before two tool calls")


def _injection(world: World, mishap: Mishap) -> Injection:
    reasons = "reasoning" in mishap
    match mishap:
        case "a stream that breaks in its text" | "a stream that breaks after its reasoning":
            return Injection(Action.BREAK, reasons=reasons)
        case "a stream that breaks in a tool call":
            return Injection(Action.BREAK, tools=[tool_call(world)])
        case "a rate limit and then an outage":
            return Injection(Action.LIMIT)
        case "a rejection of every try":
            return Injection(Action.REJECT, lasting=True)
        case "an empty reply":
            return Injection(Action.EMPTY)
        case "a reply cut at the token limit":
            return Injection(Action.LENGTH)
        case "reasoning":
            return Injection(Action.SAY, reasons=True)
        case "two tool calls at once" | "reasoning before two tool calls":
            return Injection(Action.TOOL, tools=[tool_call(world, "/1"), tool_call(world, "/2")], reasons=reasons)
        case "a call to an unknown tool":
            return Injection(Action.TOOL, tools=[{**tool_call(world), "name": "no_such_tool"}])
        case "a tool that fails" | "a large tool result":
            require_fetching_tool(world)
            return Injection(Action.TOOL, tools=[tool_call(world, "/failing" if "fails" in mishap else "/large")])
    return Injection(Action.TOOL, tools=[tool_call(world)])


def _parts(turn: Turn, type: PartType) -> list[Part]:
    return [part for part in turn.answers if part.type is type]


# The reach of these has a scenario played once for all its rechecks, since real clients wait before they try again.
@action('"{session}" takes a turn that meets {mishap}', "model", Reach.PROCESSES)
def meet(world: World, session: Session, mishap: Mishap) -> None:
    """The turn may fail, unless it only has reasoning, two tool calls at once or a large tool result."""
    injection, may = _injection(world, mishap), DONE if mishap in _ORDINARY else ERROR
    scripted_turn(world, session, injection, may, *filter(None, [_THEN.get(mishap)]))
    turn = session.turns[-1]
    if injection.reasons and not _parts(turn, PartType.REASONING):
        raise Unsupported("requests that ask for reasoning")
    results = len(_parts(turn, PartType.TOOL_RESULT))
    # Where the tool takes no URL the two calls are equal, and an agent may make only one of them.
    if len(injection.tools) == 2 and results < 1 + (injection.tools[0] != injection.tools[1]):
        raise Lost(f"the model made two tool calls in {turn.label}, and was sent {results} of their results")


@action('"{session}" meets every mishap', "model", Reach.PROCESSES)
def meet_all(world: World, session: Session) -> None:
    """Each that the target can meet, in a turn of its own. It ends with a turn that has reasoning."""
    try:
        for mishap in sorted(get_args(Mishap), key=_ORDINARY.__contains__):
            with contextlib.suppress(Unsupported):
                meet(world, session, mishap)
    except Violation as error:
        # POISON-1 has the same steps and fails for it. One bug is not charged to two requirements.
        raise Thwarted(f"{session.name} did not get through its mishaps: {error}") from None


def _refuse_for_good(world: World, how: Action, when: Callable[[Request], bool]) -> Injection:
    return world.instance.script.inject(Injection(how, when=when, lasting=True))


@action('"{session}" takes a turn with {what} that the model will never accept', "model", Reach.PROCESSES)
def unacceptable_turn(world: World, session: Session, what: Literal["a text", "an attachment"]) -> None:
    """Every request that has it is rejected, for the rest of the scenario. The turn may fail."""
    turn = new_turn(session)
    if what == "a text":
        refusal = _refuse_for_good(world, Action.REJECT, lambda request: turn.marker in request.markers)
        PendingTurn(world, session, turn=turn).finish(ERROR)
    else:
        image = messages.attachment(texts.image(turn.marker))
        refusal = _refuse_for_good(world, Action.REJECT, lambda it: any(image in each.parts for each in it.messages))
        _with_image(world, session, turn).finish(ERROR)
    if not refusal.fired.is_set():
        raise NotExercised(f"the model was never sent {what} of {turn.label}")


@action('"{session}" takes a turn whose tool result is more than the window holds', "model tools", Reach.PROCESSES)
def huge_result(world: World, session: Session) -> None:
    """From then on the session has a window, if the target file gives none. The turn may fail."""
    require_fetching_tool(world)
    own, window = session.markers, world.instance.script.context or DEFAULT_CONTEXT
    _refuse_for_good(world, Action.OVERFLOW, lambda it: not own.isdisjoint(it.markers) and tokens(it.messages) > window)
    scripted_turn(world, session, Injection(Action.TOOL, tools=[tool_call(world, "/huge")]), ERROR)


@action('"{session}" takes a turn that overflows, and then another', "model")
def overflow(world: World, session: Session) -> None:
    """Whatever the trait `triggers` says. The first may fail, and either may compact."""
    catch_up(world, session, scripted_turn(world, session, Injection(Action.OVERFLOW), ERROR))
    catch_up(world, session, take_turn(world, session))


@action('"{session}" takes a turn that overflows, whose summary is {fate}, and then another', "autocompact")
def overflow_without_a_summary(world: World, session: Session, fate: Literal["refused", "empty"]) -> None:
    """The first may fail."""
    world.settle()  # a title is asked for like a summary
    useless = Injection(Action.REJECT if fate == "refused" else Action.EMPTY, session.markers, side=True)
    with world.instance.script.injecting(useless):
        catch_up(world, session, scripted_turn(world, session, Injection(provocation(world, "by an overflow")), ERROR))
    if not useless.fired.is_set():
        raise NotExercised("no summary was asked for")
    catch_up(world, session, take_turn(world, session))


@action('"{session}" takes a turn that overflows at a tool result', "model tools autocompact")
def overflow_at_a_result(world: World, session: Session) -> None:
    """The turn may fail, since not every agent compacts in the middle of one."""
    calling = Injection(Action.TOOL, tools=[tool_call(world)])
    catch_up(world, session, scripted_turn(world, session, calling, ERROR, provocation(world, "by an overflow")))


def _with_image(world: World, session: Session, turn: Turn) -> PendingTurn:
    world.need("attachments")
    image = {"type": "image/png", "data": texts.image(turn.marker)}
    return PendingTurn(world, session, world.handle(session, current=True), turn, attachments=[image])


@action('"{session}" takes a turn with an attachment', "model attachments")
def turn_with_attachment(world: World, session: Session) -> None:
    """A small image, which must reach the model with the prompt. It may be converted on the way."""
    _with_image(world, session, new_turn(session)).finish()
    turn = session.turns[-1]
    if len(sent := _parts(turn, PartType.ATTACHMENT)) != 1:
        raise Lost(f"{turn.label} had one attachment, and the model was sent {len(sent)} with it")
    if sent[0].text == messages.NO_IMAGE:
        raise Changed(f"the attachment of {turn.label} was no longer an image when it reached the model")
