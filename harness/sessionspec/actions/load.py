"""Several processes at once: opening a new store together, and writing under seeded kills."""

import random
from concurrent.futures import ThreadPoolExecutor

from sessionspec.actions.creating import new_session
from sessionspec.actions.processes import kill
from sessionspec.checks.conversation import history_holds_conversation
from sessionspec.driver.operations import ERROR, answer, begin_create
from sessionspec.driver.session import Handle, Session
from sessionspec.driver.turn import PendingTurn, new_turn
from sessionspec.driver.world import MAIN, SECOND_PROCESS, World
from sessionspec.errors import NotExercised
from sessionspec.ledger.operations import UNKNOWN
from sessionspec.ledger.records import Record
from sessionspec.vocabulary import Reach, action

WRITERS = (MAIN, SECOND_PROCESS, "third process")


@action('two processes open a new store together, and make "{first}" and "{second}"', "shared", Reach.STORE)
def open_together(world: World, first: str, second: str) -> None:
    """On 8 new stores in a row, or 2 on a slow target. Each session takes a turn."""
    for _ in range(2 if world.driver.survey.is_slow else 8):
        world.replace_store()
        world.instance.start(MAIN, SECOND_PROCESS)
        creates, turns = {}, []
        for client, name in ((MAIN, first), (SECOND_PROCESS, second)):
            with world.acting_as(client):
                creates[client] = begin_create(world, Record(name))
        for client, creating in creates.items():
            with world.acting_as(client):
                creating.finish()
                turns.append(PendingTurn(world, creating.session))
        for client, turn in zip(creates, turns, strict=True):
            with world.acting_as(client):
                turn.finish()
                history_holds_conversation(world, turn.session)


@action('"{first}" and "{second}" are written under load, with kills at random moments', "durable open", Reach.STORE)
def load(world: World, first: str, second: str) -> None:
    """By three processes, or by one if the store is not shared or is a service. The seed picks sessions and moments."""
    for name in (first, second):
        new_session(world, name, 1)
    kill(world)
    sessions = [world.sessions[first], world.sessions[second]]
    writers = WRITERS[: 3 if world.can("shared") and not world.driver.target.file.service else 1]
    with ThreadPoolExecutor(len(writers)) as threads:
        list(threads.map(lambda writer: _write(world, writer, sessions), writers))
    kill(world)
    if not any(len(session.acknowledged) > 1 for session in sessions):
        raise NotExercised("no turn was acknowledged under load")


def _write(world: World, writer: str, sessions: list[Session]) -> None:
    """Lives 4 times, or twice on a slow target, and is killed in the last turn of each life."""
    dice, survey = random.Random(f"{world.seed} {writer}"), world.driver.survey
    for _ in range(2 if survey.is_slow else 4):
        process, handles = world.instance.process(writer), dict[Session, Handle]()
        plan = [dice.choice(sessions) for _ in range(dice.randint(2, 6))]
        moment = dice.random() * 1.5 * survey.turn_seconds
        for number, session in enumerate(plan, 1):
            if session not in handles:
                _, opened = answer(world.instance.begin(process, "open", **session.addresses[0]), ERROR)
                if "handle" not in opened:
                    continue
                handles[session] = Handle(process, opened["handle"])
            turn = PendingTurn(world, session, handles[session], new_turn(session, writer=writer))
            if number == len(plan):
                turn.call.done.wait(moment)
                world.instance.kill(writer)
            if not turn.finish(ERROR if process.alive else ERROR | UNKNOWN, alone=False):
                del handles[session]
        world.instance.kill(writer)
