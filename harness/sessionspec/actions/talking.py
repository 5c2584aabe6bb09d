"""Turns: plain, odd, long, through other handles, and with a model that misbehaves."""

from dataclasses import replace
from typing import Literal

from sessionspec.driver.operations import ERROR, open_anyhow
from sessionspec.driver.session import Session
from sessionspec.driver.turn import PendingTurn, new_turn, scripted_turn, take_turn
from sessionspec.driver.world import SECOND_HANDLE, SECOND_PROCESS, World
from sessionspec.errors import SetupError, Unsupported
from sessionspec.ledger.operations import DONE, REFUSED, Ending
from sessionspec.model import texts
from sessionspec.model.script import Action, Injection
from sessionspec.model.server import TOOL_PATH
from sessionspec.protocol.schema import Json
from sessionspec.target.placeholders import expand
from sessionspec.vocabulary import Reach, action

Oddity = Literal[
    "line separators",
    "a NUL",
    "CRLF line ends",
    "markup and emoji",
    "indentation",
    "invisible characters",
    "a lone surrogate",
    "a great length",
    "many multi-byte characters",
]
Trouble = Literal["fails once", "rejects it", "stops for length"]
# A reply is held to a model's output limit. This one is just too long for a column of 64 KiB.
LARGE_PROMPT, LARGE_REPLY = 2 * 2**20, 70_000
SEVERAL_PAGES, SHORTEST_LONG_PROMPT = 10_000, 2000
LONG_TURNS, LONG_TURNS_WHERE_SLOW = 200, 60


@action('"{session}" takes a turn')
@action('"{session}" takes {count} turn(s)')
def turn(world: World, session: Session, count: int = 1) -> None:
    for _ in range(count):
        take_turn(world, session)


@action('"{session}" has a long conversation', reach=Reach.STORE)
def long_conversation(world: World, session: Session) -> None:
    """200 turns, or 60 on a slow target."""
    turn(world, session, LONG_TURNS_WHERE_SLOW if world.driver.survey.is_slow else LONG_TURNS)


@action('"{session}" takes a turn with {oddity}')
def odd_turn(world: World, session: Session, oddity: Oddity) -> None:
    """A NUL, a lone surrogate or a long text may be refused. A long text is then halved until it is accepted."""
    if oddity in texts.ODD:
        _try_odd_turn(
            world, session, texts.ODD[oddity], {"a NUL": REFUSED, "a lone surrogate": ERROR}.get(oddity, DONE)
        )
        return
    context = world.instance.script.context
    if oddity == "a great length":
        body = texts.numbered_lines(min(LARGE_PROMPT, context or LARGE_PROMPT))
        if world.can("model") and not context:
            world.notes.hint = "a prompt had 2 MiB. If the target is set up for a smaller context, set model.context"
    else:
        # Each of these characters may count as two tokens, and the context has to have room for several such prompts.
        body = texts.ideographs(min(LARGE_REPLY, context // 8 if context else LARGE_REPLY))
    size = len(body)
    while not _try_odd_turn(world, session, body[:size], ERROR if size > SHORTEST_LONG_PROMPT else DONE):
        size //= 2
    if size < len(body) and oddity == "a great length":
        world.notes.limit = f"a prompt of {2 * size:,} characters is refused"


def _try_odd_turn(world: World, session: Session, body: str, may: Ending) -> bool:
    odd = new_turn(session, texts.prompt(body=body, odd=True))
    return PendingTurn(world, session, world.handle(session, current=True), odd).finish(may)


@action('"{session}" gets a reply with {oddity}', "model")
def odd_reply(world: World, session: Session, oddity: Oddity) -> None:
    long_text = texts.numbered_lines if oddity == "a great length" else texts.ideographs
    scripted_turn(world, session, Injection(Action.SAY, text=texts.ODD.get(oddity) or long_text(LARGE_REPLY)))


@action('"{session}" says "{words}"')
def say(world: World, session: Session, words: str) -> None:
    """A turn. The same words give the very same prompt again, with the same marker, in any session."""
    turns = (turn for record in world.ledger.values() for turn in record.turns)
    earlier = (each.prompt for each in turns if each.text == f"{each.marker} {words}")
    take_turn(world, session, prompt=next(earlier, None) or texts.prompt(body=words))


@action('"{session}" takes a turn that begins with "{words}"')
def turn_beginning_with(world: World, session: Session, words: str) -> None:
    """Every other prompt begins with its marker."""
    prompt = texts.prompt()
    take_turn(world, session, prompt=replace(prompt, text=f"{words} {prompt.text}"))


@action('"{session}" takes a turn that is JSON')
def json_turn(world: World, session: Session) -> None:
    """A store may take such a text for structured content."""
    prompt = texts.prompt()
    take_turn(world, session, prompt=replace(prompt, text=f'[{{"note":  "{prompt.marker}", "size": 1.0}}]'))


@action('"{session}" takes a turn of several pages')
def turn_of_several_pages(world: World, session: Session) -> None:
    """10,000 characters, which may be refused. Unlike an odd text, every view must then have them whole."""
    size = min(SEVERAL_PAGES, (world.instance.script.context or LARGE_PROMPT) // 2)
    long = new_turn(session, texts.prompt(body=texts.ideographs(8) + texts.numbered_lines(size)))
    PendingTurn(world, session, world.handle(session, current=True), long).finish(ERROR)


@action('a second handle on "{session}"', "open")
def open_second_handle(world: World, session: Session) -> None:
    with world.acting_as(SECOND_HANDLE):
        world.open(session)


@action('"{session}" takes a turn through a second handle', "open")
def turn_through_second_handle(world: World, session: Session) -> None:
    with world.acting_as(SECOND_HANDLE):
        take_turn(world, session)


@action('"{session}" takes a turn in a second process', "shared open", Reach.PROCESSES)
def turn_in_second_process(world: World, session: Session) -> None:
    with world.acting_as(SECOND_PROCESS):
        take_turn(world, session)


@action('every old handle on "{session}" tries a turn')
def turn_through_old_handles(world: World, session: Session) -> None:
    """After a reset or a delete. The turn may be refused, kept or dropped."""
    world.observe("touch", session)
    for handle in list(session.handles.values()):
        if handle.process.alive and not session.is_current(handle):
            PendingTurn(world, session, handle, new_turn(session, bound=False), "late turn").finish(ERROR, alone=False)


@action('a turn is sent to the first id of "{session}"', "open")
def turn_to_first_id(world: World, session: Session) -> None:
    """It may be refused."""
    if not session.ids:
        raise SetupError(f'"{session.name}" has no id yet')
    if handle := open_anyhow(world, id=session.ids[0]):
        session.handles[SECOND_HANDLE] = handle
        PendingTurn(world, session, handle).finish(REFUSED)


@action('"{session}" takes a turn while the model {trouble}', "model")
def troubled_turn(world: World, session: Session, trouble: Trouble) -> None:
    """The turn may fail."""
    actions = {"fails once": Action.FAIL, "rejects it": Action.REJECT, "stops for length": Action.LENGTH}
    scripted_turn(world, session, Injection(actions[trouble]), ERROR)


def tool_call(world: World, page: str = "", tool: Json | None = None) -> Json:
    """Where the tool fetches a URL, `page` is added to that."""
    world.need("model", "approve" if tool else "tools")
    call: Json = expand(tool or world.traits.tool, {"url": world.instance.sandbox.model + TOOL_PATH + page})
    return call


def require_fetching_tool(world: World, tool: Json | None = None) -> None:
    if tool_call(world, tool=tool) == (tool or world.traits.tool):
        raise Unsupported("a tool that fetches ${url}")


@action('"{session}" takes a turn that calls a tool', "model tools")
def turn_with_tool(world: World, session: Session) -> None:
    scripted_turn(world, session, Injection(Action.TOOL, tools=[tool_call(world)]))


@action('"{session}" takes a turn that calls a tool twice in a row', "model tools")
def turn_with_two_rounds(world: World, session: Session) -> None:
    scripted_turn(world, session, Injection(Action.TOOL, tools=[tool_call(world)]), DONE, Action.TOOL)


@action('"{session}" takes {count} turns, of which two in three call a tool', "model tools")
def turns_with_tools(world: World, session: Session, count: int) -> None:
    for number in range(count):
        turn_with_tool(world, session) if number % 3 else turn(world, session)
