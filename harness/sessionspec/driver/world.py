"""The state of one scenario, story or generated sequence: its sessions by name, and its way to the target."""

import contextlib
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from sessionspec.driver.driver import Driver
from sessionspec.driver.ledger import Entry, Handle, Session
from sessionspec.errors import CallFailed, NotExercised, NotFound, Refused, Stalled, Unsupported, Violation
from sessionspec.model import markers
from sessionspec.model.script import Injection, Request
from sessionspec.protocol.connection import Call
from sessionspec.protocol.declaration import REQUIRED_METHODS
from sessionspec.protocol.paging import list_all
from sessionspec.protocol.schema import Json

MAIN, SECOND_HANDLE, SECOND_PROCESS = "main", "second handle", "second process"

Watcher = Callable[["World", Session, Request | None], None]


class NeverStored(NotExercised):
    """A session without a turn cannot be found again, which a lazy design is free to do."""


@dataclass(frozen=True)
class Sending:
    """The latest send or spawn."""

    sender: Session
    recipient: Session
    entry: Entry
    delivery: str | None
    arrived: bool = False


class World:
    def __init__(self, driver: Driver, *, own_store: bool = False, seed: int = 0) -> None:
        self.driver, self.seed, self.own_store = driver, seed, own_store
        self.declared = driver.profile.declaration
        self.traits = self.declared.traits
        self.instance = driver.new_instance() if own_store else driver.shared_instance()
        self.first_call, self.first_request = len(self.instance.calls), len(self.instance.script.requests)
        self.client = MAIN
        """Where steps act and look: the main process, or for a while the second."""
        self.sessions: dict[str, Session] = {}
        self.claims: list[Callable[[], None]] = []
        """The claims made since the last action, to be made again from elsewhere."""
        self.watchers: dict[Session, dict[Watcher, None]] = {}
        """What those claims require of each session's next turn."""
        self.sending: Sending | None = None
        self.boilerplate: set[str] | None = None
        self.surviving: set[str] = set()
        self.compaction_proven = False
        self.spoils_store = False
        self.is_upset = False
        """Whether it failed in a way that may concern the whole store or process."""
        self._others_calls: set[Call] = set()
        self._left_at = self.first_call
        self.instance.kill(SECOND_PROCESS)  # another scenario's: this one's must be new

    # Calling

    def can(self, need: str) -> bool:
        return self.declared.offers(need)

    def need(self, *needs: str) -> None:
        if lacking := self.declared.lacks(needs):
            raise Unsupported(*lacking)

    def call(self, method: str, /, **params: Any) -> Json:
        return self.begin(method, **params).result()

    def begin(self, method: str, /, **params: Any) -> Call:
        """Sends a request: to the process of its `handle` if it has one, else to the one in view."""
        if method not in REQUIRED_METHODS:
            self.need(method)
        if handle := params.get("handle"):
            return self.instance.begin(handle.process, method, **{**params, "handle": handle.token})
        return self.instance.begin(self.instance.process(_name(self.client)), method, **params)

    @contextlib.contextmanager
    def acting_in(self, client: str) -> Iterator[None]:
        before, self.client = self.client, client
        try:
            yield
        finally:
            self.client = before

    @property
    def calls(self) -> list[Call]:
        """Its own, and the stops and kills that it went through."""
        return [call for call in self.instance.calls[self.first_call :] if call not in self._others_calls]

    @property
    def is_waiting(self) -> bool:
        """Whether a running process still owes it an answer."""
        return any(call.ended is None and call.connection.alive for call in self.calls)

    @contextlib.contextmanager
    def in_focus(self) -> Iterator[None]:
        """In a batch, worlds take turns on one store. The calls made between two turns of this one are not its own."""
        meanwhile = self.instance.calls[self._left_at :]
        self._others_calls.update(call for call in meanwhile if call.method not in ("stop", "kill"))
        try:
            yield
        finally:
            self._left_at = len(self.instance.calls)

    # Sessions and handles

    def add(self, session: Session) -> Session:
        self.sessions[session.name] = session
        return session

    def unique(self, stem: str) -> str:
        """An id or a key that no other scenario on this store uses."""
        return f"{stem}-{uuid.uuid4().hex[:8]}"

    def adopt(self, session: Session, call: Call) -> Handle:
        """Keeps the handle that a create, an open or a fork answers with."""
        session.handles[self.client] = Handle(call.connection, call.result()["handle"], session.version)
        return session.handles[self.client]

    def identify(self, session: Session, id: str | None) -> None:
        if id in session.predecessors:
            raise Violation(f"{session.name} had moved on to the id {session.id}, and has gone back to {id}")
        session.move_to(id)
        self.instance.known_ids.update([id] if id else [])

    def open(self, session: Session, address: Json | None = None) -> Handle:
        try:
            if not session.addresses:
                raise NotFound(f"no operation has reported an id for {session.name}")
            return self.adopt(session, self.begin("open", **address or session.addresses[0]))
        except Refused:
            # A session may be locked by whoever has it open.
            if any(handle.process.alive for handle in session.handles.values()):
                raise Unsupported("a second handle") from None
            raise
        except NotFound as error:
            if self.exists(session):
                raise Violation(f"{session.name} cannot be opened again: {error}") from None
            raise NeverStored(f"{session.name} has no turn, and was not stored") from None

    def handle(self, session: Session, *, current: bool = False) -> Handle:
        """A handle in the client in view. With `current`, one that no other writer has overtaken."""
        handle = session.handles.get(self.client)
        if handle is None or not handle.process.alive or (current and not session.is_current(handle)):
            return self.open(session)
        return handle

    def exists(self, session: Session) -> bool:
        """Whether the implementation is bound to have the session stored."""
        if session.deleted:
            return False
        return bool(session.acknowledged) or (self.traits.listed == "create" and not session.forgotten)

    @property
    def version(self) -> int:
        """Grows with every write to any session."""
        return sum(1 + session.version for session in self.sessions.values())

    def label(self, marker: str) -> str:
        for session in self.sessions.values():
            for entry in session.entries + session.forgotten:
                if marker in entry.markers:
                    return entry.label if marker == entry.marker else f"the reply to {entry.label}"
        return {"u": "a turn of another scenario", "r": "a reply", "s": "a summary"}.get(
            markers.kind_of(marker), marker
        )

    # Observing

    def listing(self, scope: str | None = None) -> list[Json]:
        return list_all(self.begin, self.instance.deadlines.call, **({} if scope is None else {"scope": scope}))

    def take_stock(self) -> None:
        """Accepts what is listed now, so that only what appears later counts as a stray."""
        if self.can("list"):
            with contextlib.suppress(CallFailed):
                self.instance.known_ids.update(row["id"] for row in self.listing() if row["id"])

    def requests(self, since: int | None = None) -> list[Request]:
        """What the model has been asked since the world began, or since there were `since` requests of any kind."""
        recent = self.instance.script.requests[self.first_request if since is None else since :]
        return [request for request in recent if request.asks_the_model]

    @contextlib.contextmanager
    def injecting(self, injection: Injection) -> Iterator[Injection]:
        script = self.instance.script
        try:
            yield script.inject(injection)
        finally:
            script.withdraw(injection)

    # Waiting

    def wait_for(self, condition: Callable[[], object], seconds: float | None = None) -> bool:
        """Polls, by default for as long as a result may be late."""
        deadline = time.monotonic() + (
            self.instance.deadlines.late + self.traits.settle if seconds is None else seconds
        )
        pause = 0.001
        while not condition():
            if time.monotonic() > deadline:
                return False
            time.sleep(pause)
            pause = min(pause * 1.5, 0.25)
        return True

    def eventually(self, check: Callable[[], None]) -> None:
        def holds() -> bool:
            try:
                check()
            except Stalled:
                raise
            except Violation:
                return False
            return True

        if not self.wait_for(holds):
            check()

    def settle(self) -> None:
        """Waits until the target has been quiet for as long as it declares, so that absence can be judged."""
        writes = (call.ended for call in reversed(self.instance.calls) if call.method not in _AT_REST and call.ended)
        last_write, quiet = next(writes, 0.0), self.traits.settle

        def is_quiet() -> bool:
            return time.monotonic() - max(last_write, self.instance.script.last_activity) >= quiet

        if not self.wait_for(is_quiet, quiet + 3 * self.instance.deadlines.call):
            raise Violation("the implementation keeps calling the model, and never comes to rest")

    def reach_gate(self, gate: Injection, call: Call) -> bool:
        """Waits until `call` is held at `gate`. False if it ends without getting there."""
        self.wait_for(lambda: gate.fired.is_set() or call.done.is_set(), self.instance.deadlines.call)
        return gate.fired.is_set()

    def let_run(self, call: Call) -> bool:
        """Gives a call time to overtake one that is held. False if it waits its turn instead."""
        return call.done.wait(min(5.0, max(0.5, 4 * self.driver.profile.turn_seconds)))

    # Ending

    def processes_ended(self) -> None:
        # A binding that no view had reported yet was still in flight, and may be lost.
        for session in self.sessions.values():
            if session.backend is None:
                session.unbind()

    def close(self, *, sound: bool) -> None:
        """A store that is not `sound` is never used again."""
        self.instance.script.withdraw()
        self.claims = []  # they refer to this world, which would keep its store's calls in memory for long
        if self.own_store:
            self.instance.close()
        elif not sound or self.spoils_store or self.driver.is_crowded:
            self.driver.discard()


# Calls after which no background work is waited for.
_AT_REST = frozenset({"initialize", "list", "get", "info", "open", "history", "delivery", "witness", "stop", "kill"})


def _name(client: str) -> str:
    return MAIN if client == SECOND_HANDLE else client
