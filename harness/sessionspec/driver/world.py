"""One scenario, story or generated sequence: its sessions by name, its ledger, and its way to the target."""

import contextlib
import threading
import uuid
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from sessionspec.driver.driver import Driver
from sessionspec.driver.instance import MAIN, SECOND_PROCESS, Instance
from sessionspec.driver.session import Handle, Session
from sessionspec.driver.trace import Trace
from sessionspec.driver.waits import Waits
from sessionspec.errors import CallFailed, Lost, NeverStored, NotFound, Refused, Unsupported
from sessionspec.ledger.operations import Operation, Outcome, apply
from sessionspec.ledger.records import Ledger, Turn
from sessionspec.model.script import Injection
from sessionspec.protocol.connection import Call
from sessionspec.protocol.declaration import REQUIRED_METHODS
from sessionspec.protocol.paging import list_all
from sessionspec.protocol.schema import Json

__all__ = ["MAIN", "SECOND_HANDLE", "SECOND_PROCESS", "Sending", "World"]

SECOND_HANDLE = "second handle"
"""A client of its own, in the main process."""


@dataclass(frozen=True)
class Sending:
    """The latest send or spawn."""

    sender: Session
    recipient: Session
    turn: Turn
    delivery: str | None
    arrived: bool


@dataclass
class Notes:
    """What steps leave for later ones."""

    claims: list[Callable[[], None]] = field(default_factory=list)
    """The claims made since the last action, to be made again from other processes."""
    watchers: dict[Session, dict[Callable[["World", Session], None], None]] = field(default_factory=dict)
    """What those claims require of each session after its next turn."""
    script: list[Injection] = field(default_factory=list)
    """What the model will answer in the next scripted turn."""
    sending: Sending | None = None
    boilerplate: set[str] | None = None
    surviving: set[str] = field(default_factory=set)
    compaction_proven: bool = False
    limit: str = ""
    """What makes the scenario's pass mean less, in the words of a claim."""
    writes: tuple[int, int] | None = None
    """How many writes have been tried, and how many there are."""
    is_rehearsed: bool = False
    hint: str = ""
    """A setting of the target file that may be the cause, should the scenario not pass."""
    switches: int = 0
    """How often the release has been switched. After the first time, only the earlier one has been at work."""


class World:
    def __init__(self, driver: Driver, *, own_store: bool = False, seed: int = 0) -> None:
        self.driver, self.seed, self._own_store = driver, seed, own_store
        self.declared = driver.survey.declaration
        self.traits = self.declared.traits
        self.ledger: Ledger = {}
        self.sessions: dict[str, Session] = {}
        self.notes = Notes()
        self.client = MAIN
        """Who acts and looks: the main process, a second handle in it, or another process."""
        self.spoils_store = False
        self._recording = threading.Lock()
        self._use(driver.new_instance() if own_store else driver.shared_instance())
        self.instance.kill(SECOND_PROCESS)  # another scenario's: this one's must be new

    def can(self, need: str) -> bool:
        return self.declared.offers(need)

    def need(self, *needs: str) -> None:
        if lacking := self.declared.lacks(needs):
            raise Unsupported(*lacking)

    def unique(self, stem: str) -> str:
        """An id or a key that no other scenario on this store uses."""
        return f"{stem}-{uuid.uuid4().hex[:8]}"

    def eventually(self, check: Callable[[], None]) -> None:
        """Calls `check` until it raises no violation, for as long as a result may be late."""
        self.waits.eventually(check)

    def settle(self) -> None:
        """Waits until the target has been quiet for as long as it declares, so that absence can be judged."""
        self.waits.settle()

    # The ledger

    def record(self, operation: Operation, outcome: Outcome) -> None:
        with self._recording:
            self.ledger = apply(self.ledger, operation, outcome)
        self.instance.known_ids.update(self.ledger[operation.session].ids)

    def observe(self, what: str, session: Session, **seen: Any) -> None:
        """Records something that is no call, such as a backend id that has arrived."""
        self.record(Operation(what, session.name), Outcome(**seen))

    def add_session(self, name: str) -> None:
        owner = weakref.proxy(self)  # a cycle would keep a finished world's calls in memory for long
        self.sessions[name] = Session(lambda: owner.ledger[name])

    def assume(self, ledger: Ledger) -> None:
        """Takes the store to be in that state, after it was put back or left in doubt."""
        self.ledger, self.notes.claims, self.notes.watchers = ledger, [], {}
        self.sessions = {name: session for name, session in self.sessions.items() if name in ledger}
        for name in ledger:
            if name not in self.sessions:
                self.add_session(name)
            self.sessions[name].requests = []

    def exists(self, session: Session) -> bool:
        """Whether the implementation is bound to have the session stored."""
        from_create = self.traits.listed == "create" and not session.forgotten
        return not (session.deleted or session.refused) and (from_create or bool(session.acknowledged))

    # The target

    def call(self, method: str, /, **params: Any) -> Json:
        return self.begin(method, **params).result()

    def begin(self, method: str, /, **params: Any) -> Call:
        """Sends a request: to the process of its `handle` if it has one, else to that of the acting client."""
        if method not in REQUIRED_METHODS:
            self.need(method)
        if handle := params.get("handle"):
            return self.instance.begin(handle.process, method, **{**params, "handle": handle.token})
        process = self.instance.process(MAIN if self.client == SECOND_HANDLE else self.client)
        return self.instance.begin(process, method, **params)

    @contextlib.contextmanager
    def acting_as(self, client: str) -> Iterator[None]:
        before, self.client = self.client, client
        try:
            yield
        finally:
            self.client = before

    def handle(self, session: Session, *, current: bool = False) -> Handle:
        """The acting client's handle. With `current`, one that no other writer has overtaken."""
        handle = session.handles.get(self.client)
        if handle is None or not handle.process.alive or (current and not session.is_current(handle)):
            return self.open(session)
        return handle

    def open(self, session: Session, address: Json | None = None) -> Handle:
        try:
            if not session.addresses:
                raise NotFound(f"no operation has reported an id for {session.name}")
            call = self.begin("open", **address or session.addresses[0])
            session.handles[self.client] = Handle(call.connection, call.result()["handle"], session.version)
        except Refused:
            # A session may be locked by whoever has it open.
            if any(handle.process.alive for handle in session.handles.values()):
                raise Unsupported("a second handle") from None
            raise
        except NotFound as error:
            if self.exists(session):
                raise Lost(f"{session.name} cannot be opened again: {error}") from None
            raise NeverStored(f"{session.name} has no turn, and was not stored") from None
        return session.handles[self.client]

    def listing(self, scope: str | None = None) -> list[Json]:
        """A list may lag behind for as long as the target takes to settle."""
        self.settle()
        return list_all(self.begin, self.instance.deadlines.call, **({} if scope is None else {"scope": scope}))

    def take_stock(self) -> None:
        """Accepts what is listed now, so that only what appears later counts as a stray."""
        if self.can("list"):
            with contextlib.suppress(CallFailed):
                self.instance.known_ids.update(row["id"] for row in self.listing() if row["id"])

    # The store

    def replace_store(self) -> None:
        self.close(sound=True)
        self._own_store, kept = True, self.instance.script.kept
        self._use(self.driver.new_instance())
        self.instance.script.kept = kept  # the provider is still the same
        for session in self.sessions.values():
            self.observe("discard", session)

    def switch(self, *, to_earlier: bool) -> None:
        """Changes between the release under test and the earlier one."""
        target, survey = self.driver.target, self.driver.survey
        if to_earlier:
            assert target.earlier and survey.earlier
            target, survey = target.earlier, survey.earlier
        self.instance.switch(target, survey.turns_carry_tools)
        self.notes.switches += 1
        self.declared = replace(survey.declaration, circumstances=self.declared.circumstances)
        self.traits, self.waits = self.declared.traits, Waits(self.instance, survey)

    def close(self, *, sound: bool) -> None:
        """A store that is not `sound` is never used again."""
        self.instance.script.withdraw()
        self.notes.claims, self.notes.watchers = [], {}
        if self._own_store:
            self.instance.close()
        elif not sound or self.spoils_store or self.driver.is_crowded:
            self.driver.discard()

    def _use(self, instance: Instance) -> None:
        self.instance, self.trace, self.waits = instance, Trace(instance), Waits(instance, self.driver.survey)
