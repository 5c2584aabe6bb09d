"""Turns: plain, odd, long, through other handles, and with a model that misbehaves."""

import contextlib
import functools
import time
from typing import Literal

from sessionspec.driver.ledger import Fate, Session
from sessionspec.driver.turn import Turn, injecting_turn, take_turn
from sessionspec.driver.world import SECOND_HANDLE, SECOND_PROCESS, World
from sessionspec.errors import NotExercised, NotFound, Refused
from sessionspec.model.script import Action
from sessionspec.model.server import TOOL_PATH
from sessionspec.protocol.schema import Json
from sessionspec.target.placeholders import expand
from sessionspec.vocabulary import Reach, action

Oddity = Literal["line separators", "a NUL", "CRLF line ends", "markup and emoji", "a lone surrogate", "a great length"]
ODD_TEXT = {
    "line separators": "one\u2028two\u2029three\x85four\x0cfive",
    "a NUL": "before\x00after",
    "CRLF line ends": "one\r\ntwo\r\n\r\nthree\nfour",
    "markup and emoji": "<b>&amp;</b> 'a' \"b\" \\n %s {c} \U0001f600 e\u0301 \u05e9\u05dc\u05d5\u05dd end",
    "a lone surrogate": "before \ud83d after",
}
LARGE = 2 * 2**20
LONG_AT_LEAST, LONG_AT_MOST, LONG_SECONDS = 25, 200, 10


@action('"{session}" takes a turn')
def turn(world: World, session: Session) -> None:
    take_turn(world, session)


@action('"{session}" takes {count} turn(s)')
def turns(world: World, session: Session, count: int) -> None:
    for _ in range(count):
        take_turn(world, session)


@action('"{session}" has a long conversation', reach=Reach.STORE)
def long_conversation(world: World, session: Session) -> None:
    """200 turns where turns are cheap, and at least 25."""
    deadline = time.monotonic() + LONG_SECONDS
    for number in range(LONG_AT_MOST):
        if number < LONG_AT_LEAST or time.monotonic() < deadline:
            take_turn(world, session)


@action('"{session}" takes a turn with {oddity}')
def odd_turn(world: World, session: Session, oddity: Oddity) -> None:
    """A lone surrogate or a great length may be refused."""
    body = ODD_TEXT.get(oddity) or _numbered_lines(min(LARGE, world.instance.script.context or LARGE))
    odd = Turn(world, session, body, world.handle(session, current=True))
    odd.begin().finish(may_fail=oddity in ("a lone surrogate", "a great length"))


@functools.cache
def _numbered_lines(size: int) -> str:
    return "".join([f"line {number:07d} of it\n" for number in range(size // 19)])


@action('a second handle on "{session}"', "open")
def open_second_handle(world: World, session: Session) -> None:
    with world.acting_in(SECOND_HANDLE):
        world.open(session)


@action('"{session}" takes a turn through a second handle', "open")
def turn_through_second_handle(world: World, session: Session) -> None:
    with world.acting_in(SECOND_HANDLE):
        take_turn(world, session)


@action('"{session}" takes a turn in a second process', "shared open", Reach.PROCESSES)
def turn_in_second_process(world: World, session: Session) -> None:
    with world.acting_in(SECOND_PROCESS):
        take_turn(world, session)


@action('every old handle on "{session}" tries a turn')
def turn_through_old_handles(world: World, session: Session) -> None:
    """After a reset or a delete. The turn may be refused, kept or dropped."""
    session.touched_since_delete = True
    for handle in list(session.handles.values()):
        if handle.process.alive and not session.is_current(handle):
            late = Turn(world, session, handle=handle).begin()
            if late.finish(may_fail=True, alone=False):
                late.entry.fate = Fate.UNSURE
            late.entry.traced = False


@action('a turn is sent to the first id of "{session}"', "open")
def turn_to_first_id(world: World, session: Session) -> None:
    """It may be refused."""
    with contextlib.suppress(NotFound, Refused), world.acting_in(SECOND_HANDLE):
        handle = world.adopt(session, world.begin("open", id=[*session.predecessors, session.id][0]))
        handle.version = -1  # so that the id which it reports is not taken for the session's
        Turn(world, session, handle=handle).begin().finish()


@action('"{session}" takes a turn while the model {trouble}', "model")
def troubled_turn(
    world: World, session: Session, trouble: Literal["fails once", "rejects it", "stops for length"]
) -> None:
    """The turn may fail."""
    actions = {"fails once": Action.FAIL, "rejects it": Action.REJECT, "stops for length": Action.LENGTH}
    troubled = injecting_turn(world, session, actions[trouble])
    troubled.entry.reply_due &= trouble != "stops for length"


def tool_call(world: World) -> Json:
    assert world.traits.tool
    call: Json = expand(world.traits.tool, {"url": world.instance.sandbox.model + TOOL_PATH})
    return call


@action('"{session}" takes a turn that calls a tool', "model tools")
def turn_with_tool(world: World, session: Session) -> None:
    taken = injecting_turn(world, session, Action.TOOL, tool_call(world))
    if taken.failure:
        raise taken.failure
    if not any(message.answers_call for request in taken.requests for message in request.messages):
        raise NotExercised("the model was sent no result of the tool that it called")


@action('"{session}" takes {count} turns, of which two in three call a tool', "model tools")
def turns_with_tools(world: World, session: Session, count: int) -> None:
    for number in range(count):
        (turn_with_tool if number % 3 else turn)(world, session)
