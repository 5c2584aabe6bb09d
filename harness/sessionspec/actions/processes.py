"""Restarts and kills, at rest and in mid-operation. The next call starts a new process."""

from sessionspec.actions.talking import tool_call
from sessionspec.checks.backend import await_binding
from sessionspec.driver.ledger import Session
from sessionspec.driver.turn import Turn
from sessionspec.driver.world import SECOND_PROCESS, World
from sessionspec.errors import NotExercised
from sessionspec.model.script import Action, Injection
from sessionspec.model.server import TOOL_PATH
from sessionspec.protocol.connection import Call
from sessionspec.vocabulary import Reach, action


@action("the implementation restarts", "durable", Reach.PROCESSES)
def restart(world: World) -> None:
    world.instance.stop()
    world.processes_ended()


@action("the implementation is killed", "durable", Reach.PROCESSES)
def kill(world: World) -> None:
    world.instance.kill()
    world.processes_ended()


@action("a second process starts", "shared", Reach.PROCESSES)
def start_second(world: World) -> None:
    world.instance.process(SECOND_PROCESS)


@action("the second process shuts down", "shared", Reach.PROCESSES)
def stop_second(world: World) -> None:
    world.instance.stop(SECOND_PROCESS)
    world.processes_ended()


@action("the store is replaced by an empty one", reach=Reach.STORE)
def replace_store(world: World) -> None:
    world.close(sound=True)
    world.instance, world.own_store, world.first_call, world.first_request = world.driver.new_instance(), True, 0, 0
    world.watchers.clear()  # their sessions went with the old store
    for session in world.sessions.values():
        session.deleted = True


def kill_at(world: World, gate: Injection, call: Call, session: Session) -> None:
    if not world.reach_gate(gate, call):
        call.result()
        raise NotExercised(f"the {call.method} ended before it could be interrupted")
    kill(world)
    session.written()


@action('the implementation is killed in a turn of "{session}"', "durable", Reach.PROCESSES)
def kill_in_turn(world: World, session: Session) -> None:
    """While the model is held, or, for a plain store, as soon as the turn is sent."""
    turn = Turn(world, session, handle=world.handle(session, current=True))
    if not world.can("model"):
        turn.begin()
        kill(world)
        return
    with world.injecting(turn.injection(Action.HOLD)) as gate:
        kill_at(world, gate, turn.begin().call, session)


@action(
    'the implementation is killed in a turn of "{session}", once it has reported a backend id',
    "durable model backend info|get|list",
    Reach.PROCESSES,
)
def kill_in_bound_turn(world: World, session: Session) -> None:
    turn = Turn(world, session)
    with world.injecting(turn.injection(Action.HOLD)) as gate:
        if world.reach_gate(gate, turn.begin().call):
            world.wait_for(lambda: turn.entry.marker in world.instance.script.homes)
            await_binding(world, session)
        kill_at(world, gate, turn.call, session)
    if session.backend is None or not world.exists(session):
        raise NotExercised("no stored session reported a backend id while its first turn ran")


@action('the implementation is killed in a tool call of "{session}"', "durable model tools", Reach.PROCESSES)
def kill_in_tool_call(world: World, session: Session) -> None:
    """While the tool runs, if it can be held, and else when its result reaches the model."""
    turn, tool = Turn(world, session, handle=world.handle(session, current=True)), tool_call(world)
    markers = [turn.entry.marker]
    gate = (
        Injection(Action.HOLD, markers, after_tool=True)
        if tool == world.traits.tool
        else Injection(Action.HOLD, path=TOOL_PATH)
    )
    with world.injecting(Injection(Action.TOOL, markers, tool=tool)), world.injecting(gate):
        kill_at(world, gate, turn.begin().call, session)


@action('the implementation is killed in a compaction of "{session}"', "durable compact", Reach.PROCESSES)
def kill_in_compaction(world: World, session: Session) -> None:
    world.settle()
    with world.injecting(Injection(Action.HOLD, session.markers, side=True)) as gate:
        kill_at(world, gate, world.begin("compact", handle=world.handle(session, current=True)), session)
