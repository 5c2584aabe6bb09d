"""Several processes at once: opening a new store together, and writing under seeded kills."""

import contextlib
import random
from concurrent.futures import ThreadPoolExecutor

from sessionspec.actions.creating import begin_create, create, finish_create
from sessionspec.actions.processes import kill, replace_store
from sessionspec.checks.conversation import holds_conversation
from sessionspec.driver.ledger import Handle, Session
from sessionspec.driver.turn import Turn, take_turn
from sessionspec.driver.world import MAIN, SECOND_PROCESS, World
from sessionspec.errors import AdapterError, CallFailed, NotExercised
from sessionspec.vocabulary import Reach, action

WRITERS = (MAIN, SECOND_PROCESS, "third process")


@action('two processes open a new store together, and make "{first}" and "{second}"', "shared", Reach.STORE)
def open_together(world: World, first: str, second: str) -> None:
    """On 8 new stores in a row, or 2 on a slow target. Each session takes a turn."""
    for _ in range(2 if world.driver.profile.is_slow else 8):
        replace_store(world)
        world.instance.start(*WRITERS[:2])
        sessions = dict(zip(WRITERS, (Session(first), Session(second)), strict=False))
        calls, turns = {}, []
        for name, session in sessions.items():
            with world.acting_in(name):
                calls[name] = begin_create(world, session)
        for name, session in sessions.items():
            with world.acting_in(name):
                turns.append(Turn(world, finish_create(world, session, calls[name])).begin())
        for turn in turns:
            turn.finish()
        for name, session in sessions.items() if world.can("history") else ():
            with world.acting_in(name):
                holds_conversation(world, session)


@action('"{first}" and "{second}" are written under load, with kills at random moments', "durable open", Reach.STORE)
def load(world: World, first: str, second: str) -> None:
    """By three processes, or by one where the store is not shared. The run's seed picks sessions and moments."""
    sessions = [create(world, Session(name)) for name in (first, second)]
    for session in sessions:
        take_turn(world, session)
    kill(world)
    names = WRITERS if world.can("shared") else WRITERS[:1]
    lives = 2 if world.driver.profile.is_slow else 4
    with ThreadPoolExecutor(len(names)) as writers:
        for writer in [writers.submit(_write, world, name, sessions, lives) for name in names]:
            writer.result()
    kill(world)
    if not any(len(session.acknowledged) > 1 for session in sessions):
        raise NotExercised("no turn was acknowledged under load")


def _write(world: World, name: str, sessions: list[Session], lives: int) -> None:
    dice = random.Random(f"{world.seed} {name}")
    for _ in range(lives):
        process, handles = world.instance.process(name), dict[Session, Handle]()
        plan = [dice.choice(sessions) for _ in range(dice.randint(2, 6))]
        moment = dice.random() * 1.5 * world.driver.profile.turn_seconds
        for number, session in enumerate(plan, 1):
            with contextlib.suppress(CallFailed):
                if session not in handles:
                    opened = world.instance.begin(process, "open", **session.addresses[0]).result()
                    handles[session] = Handle(process, opened["handle"], -1)
                turn = Turn(world, session, handle=handles[session])
                turn.entry.writer = name
                turn.begin()
                if number == len(plan):
                    turn.call.done.wait(moment)
                    world.instance.kill(name)
                if not _ended_well(turn, killed=number == len(plan)):
                    del handles[session]
        world.instance.kill(name)


def _ended_well(turn: Turn, killed: bool) -> bool:
    try:
        return turn.finish(may_fail=True, alone=False)
    except AdapterError:
        if not killed:
            raise
        return False
