"""A case's own script for the model: an answer for each request of one turn."""

import contextlib
from dataclasses import replace
from typing import Literal

from sessionspec.actions.own_operations import parse_value
from sessionspec.actions.talking import tool_call
from sessionspec.driver.operations import ERROR
from sessionspec.driver.session import Session
from sessionspec.driver.turn import PendingTurn, new_turn, proving_tools
from sessionspec.driver.world import World
from sessionspec.errors import NotExercised, SetupError
from sessionspec.ledger.operations import DONE
from sessionspec.model.script import Action, Injection
from sessionspec.vocabulary import JsonObject, action

Failure = Literal["fail", "reject the request", "hit a rate limit", "break off", "say nothing", "stop for length"]
_ACTIONS: dict[Failure, Action] = {
    "fail": Action.FAIL,
    "reject the request": Action.REJECT,
    "hit a rate limit": Action.LIMIT,
    "break off": Action.BREAK,
    "say nothing": Action.EMPTY,
    "stop for length": Action.LENGTH,
}


@action('the model will say "{text}"', "model")
def will_say(world: World, text: str) -> None:
    """After a marker, by which the reply is recognised."""
    world.notes.script.append(Injection(Action.SAY, text=text))


@action('the model will call "{tool}" with {arguments}', "model")
def will_call(world: World, tool: str, arguments: JsonObject) -> None:
    world.notes.script.append(Injection(Action.TOOL, tools=[{"name": tool, "arguments": parse_value(arguments)}]))


@action("the model will call the declared tool", "model tools")
def will_call_declared(world: World) -> None:
    world.notes.script.append(Injection(Action.TOOL, tools=[tool_call(world)]))


@action("the model will {failure}", "model")
def will_fail(world: World, failure: Failure) -> None:
    world.notes.script.append(Injection(_ACTIONS[failure]))


@action('"{session}" takes the scripted turn', "model")
def take_scripted_turn(world: World, session: Session) -> None:
    """Its requests get the answers that were scripted, in order, and then plain ones. After a failure it may fail."""
    script, world.notes.script = world.notes.script, []
    if not script:
        raise SetupError("no earlier step said what the model will do")
    handle, turn, aimed = world.handle(session, current=True), new_turn(session), list[Injection]()
    with contextlib.ExitStack() as stack:
        for answer in script:
            aimed.append(replace(answer, markers=[turn.marker], after=aimed[-1] if aimed else None))
            stack.enter_context(world.instance.script.injecting(aimed[-1]))
        may = ERROR if any(answer.action in _ACTIONS.values() for answer in script) else DONE
        pending = PendingTurn(world, session, handle, turn)
        with proving_tools(pending, [call for answer in script for call in answer.tools]):
            pending.finish(may)
    if (given := sum(answer.fired.is_set() for answer in aimed)) < len(aimed):
        raise NotExercised(f"{turn.label} asked the model for only {given} of the {len(aimed)} scripted answers")
