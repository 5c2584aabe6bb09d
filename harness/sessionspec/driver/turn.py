"""A turn: the operation whose outcome also has what the model was asked, and what it answered."""

import time
from collections.abc import Iterator
from dataclasses import replace

from sessionspec.driver.operations import ERROR, Pending, require_no_return
from sessionspec.driver.session import Handle, Session
from sessionspec.driver.world import World
from sessionspec.errors import Changed, Lost, NotExercised
from sessionspec.ledger.markers import Kind, kind_of
from sessionspec.ledger.messages import Part, PartType
from sessionspec.ledger.operations import DONE, FAILED, Ending, Operation, Outcome
from sessionspec.ledger.records import Turn
from sessionspec.model import texts
from sessionspec.model.script import Injection, Request


def new_turn(session: Session, prompt: Part | None = None, *, writer: str | None = None, bound: bool = True) -> Turn:
    prompt, number = prompt or texts.prompt(), len(session.turns) + len(session.forgotten) + 1
    what = f"turn {number} of" if kind_of(prompt.marker) == Kind.USER else "the text sent to"
    return Turn(f"{what} {session.name}", prompt, time.monotonic(), writer=writer, bound=bound)


class PendingTurn(Pending):
    def __init__(
        self, world: World, session: Session, handle: Handle | None = None, turn: Turn | None = None, row: str = "turn"
    ) -> None:
        self.turn = turn or new_turn(session)
        operation = Operation(row, session.name, turn=self.turn)
        super().__init__(world, operation, handle or world.handle(session), text=self.turn.text)
        self._ledger = world.ledger

    @property
    def requests(self) -> list[Request]:
        """Those in which the model was asked about this turn."""
        asked = self.world.trace.requests(self.since)
        return [request for request in asked if not request.side and self.turn.marker in request.markers]

    def outcome(self, outcome: Outcome, may: Ending, alone: bool) -> Outcome:
        """A turn that is not `alone` may share its reply with another."""
        requests = [request for request in self.requests if alone or self.turn.marker in request.prompt]
        session = self.session
        for request in requests if alone else ():
            session.requests.append((self._ledger, request))
            if session.dropped is None and session.summary in request.markers:
                left_out = session.left_out_of(request.messages)
                self.world.observe("use summary", session, summary=session.summary, markers=left_out)
        quoted = frozenset(marker for each in requests for message in each.messages for marker in message.found.quoted)
        outcome = replace(outcome, answers=tuple(_answers(requests)), markers=quoted)
        replies, shown = [part for part in outcome.answers if part.marker], self.result.get("reply")
        if outcome.ending is not DONE:
            return outcome
        if self.world.can("model") and alone and not replies:
            if FAILED not in may:
                raise Lost(f"{self.turn.label} was acknowledged, but the model was never asked about it")
            return replace(outcome, ending=FAILED)  # the answer was an error message in place of a reply
        delivered = [part for part in replies if part.marker in (shown or "")]
        if shown is not None and replies and alone and not delivered:
            raise Lost(f"{self.turn.label} did not deliver the model's reply", [replies[-1].text], [shown])
        if shown and delivered and not any(part.odd or part.is_whole_in(shown) for part in delivered):
            raise Changed(f"{self.turn.label} delivered the model's reply changed", [delivered[-1].text], [shown])
        # A reply that was cut at the token limit may be thrown away.
        finished = not any(request.cut_short for request in requests)
        return replace(outcome, reply_due=finished and bool(delivered or (alone and replies)))

    def new_id(self) -> str | None:
        """Most turns leave the id alone, so one that reports none is not followed by a search for it."""
        return require_no_return(self.session, self.result.get("id")) if self.session.id else super().new_id()


def _answers(requests: list[Request]) -> Iterator[Part]:
    """What the model said, and after a tool call its result, as the model was first sent that."""
    calling = False
    for request in requests:
        if calling:
            parts = [part for message in request.messages for part in message.parts]
            yield from (part for part in parts[-1:] if part.type is PartType.TOOL_RESULT)
        calling = request.said is not None and request.said.type is PartType.TOOL_CALL
        yield from filter(None, [request.said])


def take_turn(world: World, session: Session, handle: Handle | None = None, prompt: Part | None = None) -> PendingTurn:
    """An ordinary turn, which must succeed. A handle that another writer overtook may be turned down, once."""
    turn = PendingTurn(world, session, handle, new_turn(session, prompt))
    return turn if turn.finish(DONE if turn.was_current else ERROR) else take_turn(world, session, world.open(session))


def scripted_turn(world: World, session: Session, injection: Injection, may: Ending = DONE) -> PendingTurn:
    """A turn in which the model does something unusual."""
    handle, turn = world.handle(session, current=True), new_turn(session)
    with world.instance.script.injecting(replace(injection, markers=[turn.marker])) as aimed:
        (pending := PendingTurn(world, session, handle, turn)).finish(may)
    if not aimed.fired.is_set():
        raise NotExercised(f"the model was never asked about {turn.label}")
    return pending
