"""OUTAGE: the connection to the database breaks, or the database is away for a while."""

import threading
from typing import Literal

from sessionspec import subjects
from sessionspec.client import Session, World
from sessionspec.client.turn import note_late_answers, take_turn
from sessionspec.databases.relay import RoundTrip
from sessionspec.environment import Database, Disruption, Environment, Point, Restart
from sessionspec.errors import AdapterError, Failed, Lost, Refused, Stalled, Unsupported, Violation
from sessionspec.steps.history.claims import every_request_holds
from sessionspec.steps.list import listed_once
from sessionspec.steps.shared.conversation import READABLE, history_holds_conversation, holds_conversation
from sessionspec.steps.shared.disruptions import disruption, require_no_harm
from sessionspec.steps.shared.recording import NamedAction
from sessionspec.steps.shared.rehearsal import WATCHABLE, Aftermath, Rehearsal, disrupt_at_every_point
from sessionspec.vocabulary import Reach, Sentence, action, check

REFUSED_FOR = 1.0
"""In seconds. A client that waits for the database to come back must get the chance to."""
MOST_FAILED_CALLS = 5
EVERYWHERE = f"database {WATCHABLE}"


class Outage(Disruption):
    """Something that goes wrong between the target and its database. Its points are the round trips."""

    may_cause_an_exit = True

    def is_point(self, event: Point) -> bool:
        return isinstance(event, RoundTrip)

    def describe(self, point: str) -> str:
        return f"{self.words} at {point}"

    @staticmethod
    def database_of(environment: Environment) -> Database:
        assert environment.database
        return environment.database


@disruption("the database connections drop", "database")
class DroppedConnections(Outage):
    def strike(self, environment: Environment) -> None:
        self.database_of(environment).relay.cut()


@disruption("the database refuses connections", "database")
class RefusedConnections(Outage):
    def strike(self, environment: Environment) -> None:
        relay = self.database_of(environment).relay
        relay.refuses, self._return = True, threading.Timer(REFUSED_FOR, setattr, (relay, "refuses", False))
        relay.cut()
        self._return.start()

    def heal(self, environment: Environment) -> None:
        self._return.cancel()
        self.database_of(environment).relay.refuses = False


@disruption("the database restarts", "database")
class DatabaseRestart(Outage):
    def strike(self, environment: Environment) -> None:
        if not (server := self.database_of(environment).server):
            raise Unsupported("a database server of the harness's own")
        server.restart()


class LostAnswer(Outage):
    words = "the database's answer is lost"

    def strike(self, environment: Environment) -> None:
        self.database_of(environment).relay.loses_an_answer = True


@check("nothing is doubled or removed if the database's answer is lost when {action}", EVERYWHERE, Reach.WRITES)
def survives_lost_answers(world: World, action: Sentence) -> None:
    """At one round trip after another, the database gets the request, and the connection breaks before its answer."""
    disrupt_at_every_point(world, NamedAction(world, action), LostAnswer(), require_no_harm)


@check('no broken connection makes "{session}" seem empty in {use}', EVERYWHERE, Reach.WRITES)
def never_seems_empty(world: World, session: Session, use: Literal["a read", "a turn"]) -> None:
    """The read or the turn may fail. If it does not, the history or the model's request has the conversation."""
    seen: list[Violation] = []

    def act() -> None:
        seen.clear()
        try:
            if use == "a turn":
                take_turn(world, session)
                if world.can("model"):
                    every_request_holds(world, session)
            else:
                session.handles.clear()
                history_holds_conversation(world, session)
                if world.can("list"):
                    listed_once(world, session)
        except Violation as violation:
            seen.append(violation)
            raise

    def judge(rehearsal: Rehearsal, aftermath: Aftermath) -> None:
        if seen and not isinstance(seen[0], Failed | Refused | Stalled):
            shows_too_little = use == "a read" and seen[0].kind.startswith(Lost.kind)
            raise seen[0].about(subjects.A_READ) if shows_too_little else seen[0]

    world.need("history" if use == "a read" else READABLE)
    disrupt_at_every_point(world, act, DroppedConnections(), judge)


@action('"{session}" takes a turn once the database is back', "database open")
def turn_after_outage(world: World, session: Session) -> None:
    """Up to 5 calls may fail first, each followed by a new open. The harness does not restart the process."""
    world.environment.heal()
    for failed in range(MOST_FAILED_CALLS + 1):
        try:
            take_turn(world, session)
        except (Failed, Refused, AdapterError) as error:
            if failed == MOST_FAILED_CALLS:
                raise Failed(f"with the database back, {failed + 1} calls failed in a row: {error}") from None
            session.handles.clear()
            note_late_answers(world)
        else:
            return


@check('"{session}" goes on after connections that drop at any point when {action}', EVERYWHERE, Reach.WRITES)
def goes_on(world: World, session: Session, action: Sentence) -> None:
    """The process lives on. A turn must soon succeed again, and be stored."""

    def judge(rehearsal: Rehearsal, aftermath: Aftermath) -> None:
        world.assume(aftermath.states[0])
        turn_after_outage(world, session)
        world.settle()
        world.strike(Restart())
        holds_conversation(world, session)

    disrupt_at_every_point(world, NamedAction(world, action), DroppedConnections(), judge, lives_on=True)
