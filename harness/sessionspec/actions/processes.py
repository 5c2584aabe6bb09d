"""Restarts and kills, at rest and in mid-operation. The next call starts a new process."""

from sessionspec.actions.holding import COMPACTING, Place, catch_up, held
from sessionspec.actions.talking import tool_call
from sessionspec.checks.backend import await_binding, excuse_unreported_bindings
from sessionspec.driver.operations import ERROR
from sessionspec.driver.session import Session
from sessionspec.driver.turn import take_turn
from sessionspec.driver.world import MAIN, SECOND_PROCESS, World
from sessionspec.errors import NotExercised
from sessionspec.ledger.operations import UNKNOWN
from sessionspec.vocabulary import Reach, action


@action("the implementation restarts", "durable", Reach.PROCESSES)
def restart(world: World) -> None:
    world.instance.stop()
    excuse_unreported_bindings(world)


@action("the implementation restarts with nothing preloaded", "durable", Reach.PROCESSES)
def restart_afresh(world: World) -> None:
    """Processes that are forked from one preloaded adapter share what it made at import, such as Python's hash salt."""
    restart(world)
    world.instance.start(MAIN, may_fork=False)


@action('"{session}" is resumed {count} time(s)', "durable open", Reach.PROCESSES)
def resume(world: World, session: Session, count: int) -> None:
    """Each time is a restart and a turn."""
    for _ in range(count):
        restart(world)
        take_turn(world, session)


@action("the implementation is killed", "durable", Reach.PROCESSES)
def kill(world: World) -> None:
    world.instance.kill()
    excuse_unreported_bindings(world)


@action("a second process starts", "shared", Reach.PROCESSES)
def start_second(world: World) -> None:
    world.instance.process(SECOND_PROCESS)


@action("the second process shuts down", "shared", Reach.PROCESSES)
def stop_second(world: World) -> None:
    world.instance.stop(SECOND_PROCESS)
    excuse_unreported_bindings(world)


@action("the store is replaced by an empty one", reach=Reach.STORE)
def replace_store(world: World) -> None:
    world.replace_store()


def _kill_at(world: World, session: Session, place: Place | None, *, once_bound: bool = False) -> None:
    with held(world, session, place, world.handle(session, current=True)) as interrupted:
        if once_bound:
            world.waits.until(lambda: session.turns[-1].marker in world.instance.script.homes)
            await_binding(world, session)
        world.instance.kill()
    interrupted.finish(ERROR | UNKNOWN, alone=False)
    excuse_unreported_bindings(world)
    if place in COMPACTING:
        catch_up(world, session, interrupted)


@action('the implementation is killed while "{session}" is held {place}', "durable", Reach.PROCESSES)
def kill_at(world: World, session: Session, place: Place) -> None:
    _kill_at(world, session, place)


@action('the implementation is killed in a turn of "{session}"', "durable", Reach.PROCESSES)
def kill_in_turn(world: World, session: Session) -> None:
    """While the model is held, or, for a plain store, as soon as the turn is sent."""
    _kill_at(world, session, "at the reply" if world.can("model") else None)


@action(
    'the implementation is killed in a turn of "{session}", once it has reported a backend id',
    "durable model backend info|get|list",
    Reach.PROCESSES,
)
def kill_in_bound_turn(world: World, session: Session) -> None:
    _kill_at(world, session, "at the reply", once_bound=True)
    if session.backend is None or not world.exists(session):
        raise NotExercised("no stored session reported a backend id while its first turn ran")


@action('the implementation is killed in a tool call of "{session}"', "durable model tools", Reach.PROCESSES)
def kill_in_tool_call(world: World, session: Session) -> None:
    """While the tool runs, if it can be held, and else when its result reaches the model."""
    _kill_at(world, session, "at a tool result" if tool_call(world) == world.traits.tool else "in a tool call")


@action('the implementation is killed in a compaction of "{session}"', "durable compact", Reach.PROCESSES)
def kill_in_compaction(world: World, session: Session) -> None:
    _kill_at(world, session, "in a compaction")
