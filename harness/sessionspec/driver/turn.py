"""One turn, from sending it to recording in the ledger what became of it."""

from sessionspec.driver import views
from sessionspec.driver.ledger import Entry, Fate, Handle, Session
from sessionspec.driver.world import World
from sessionspec.errors import CallFailed, Failed, NotExercised, Violation
from sessionspec.model import markers
from sessionspec.model.markers import Kind
from sessionspec.model.script import Action, Injection, Request

# Agents don't compact a conversation that is shorter than its summary would be.
FILLER = " ".join(["Please keep this note in mind, for a later question may depend on it."] * 7)


def new_entry(session: Session, kind: Kind = Kind.USER, body: str | None = None) -> Entry:
    marker, number = markers.mint(kind), len(session.entries) + len(session.forgotten) + 1
    label = f"turn {number} of {session.name}" if kind is Kind.USER else f"the text sent to {session.name}"
    session.entries.append(Entry(marker, f"{marker} {body or FILLER}", label, plain=body is None))
    return session.entries[-1]


def note_compaction(session: Session, requests: list[Request]) -> list[str]:
    """Allows for what the summaries among `requests` cover, and returns their markers."""
    own = set(session.markers)
    summaries = [request for request in requests if request.side and request.answered and own & set(request.markers)]
    session.compacted.update(marker for request in summaries for marker in request.markers)
    return [request.answer for request in summaries]


class Turn:
    def __init__(self, world: World, session: Session, body: str | None = None, handle: Handle | None = None) -> None:
        self.world, self.session = world, session
        self.handle = handle or world.handle(session)
        self.entry = new_entry(session, body=body)
        self.since = len(world.instance.script.requests)
        self.failure: CallFailed | None = None

    def injection(self, action: Action) -> Injection:
        return Injection(action, [self.entry.marker])

    def begin(self) -> "Turn":
        self.was_current = self.session.is_current(self.handle)
        self.call = self.world.begin("turn", handle=self.handle, text=self.entry.text)
        return self

    @property
    def requests(self) -> list[Request]:
        """The requests in which the model was asked about this turn."""
        asked = self.world.requests(self.since)
        return [request for request in asked if not request.side and self.entry.marker in request.markers]

    def finish(self, *, may_fail: bool = False, alone: bool = True) -> bool:
        """Says whether the turn was acknowledged. A turn that is not `alone` may share its reply with another."""
        world, session, entry = self.world, self.session, self.entry
        try:
            result = self.call.result()
        except CallFailed as error:
            self.failure = error
            if isinstance(error, Failed):
                session.written()
            else:
                entry.fate = Fate.REFUSED
            self.note_requests(alone)
            if may_fail:
                return False
            raise type(error)(f"{entry.label}: {error}") from None

        session.written(self.handle if alone else None)
        self.note_requests(alone)
        if self.was_current and alone:
            world.identify(session, result.get("id"))
        if session.id is None:
            world.identify(session, result.get("id") or views.locate(world, session, self.handle))
        if world.can("model") and alone and not entry.replies:
            if not may_fail:
                raise Violation(f"{entry.label} was acknowledged, but the model was never asked about it")
            return False  # the answer was an error message in place of a reply
        entry.acknowledge()
        reply = result.get("reply")
        delivered = not set(entry.replies).isdisjoint(markers.find(reply or "").direct)
        entry.reply_due = delivered or (alone and bool(entry.replies))
        if entry.reply_due and reply is not None and not delivered:
            raise Violation(f"{entry.label} did not deliver the model's reply", entry.replies, [reply])
        return True

    def note_requests(self, alone: bool) -> None:
        requests = [request for request in self.requests if alone or self.entry.marker in request.prompt]
        self.entry.replies = [request.answer for request in requests if request.answered]
        for request in requests:
            self.session.compacted.update(marker for message in request.messages for marker in message.found.quoted)


def take_turn(world: World, session: Session, handle: Handle | None = None) -> Turn:
    """An ordinary turn, which must succeed. A handle that another writer overtook may be turned down, once."""
    turn = Turn(world, session, handle=handle).begin()
    try:
        turn.finish()
    except CallFailed:
        if turn.was_current:
            raise
        return take_turn(world, session, world.open(session))
    return turn


def injecting_turn(world: World, session: Session, action: Action, tool: dict[str, object] | None = None) -> Turn:
    """A turn in which the model does something unusual, and which may fail for it."""
    turn = Turn(world, session, handle=world.handle(session, current=True))
    with world.injecting(Injection(action, [turn.entry.marker], tool=tool)) as injection:
        turn.begin().finish(may_fail=True)
    if not injection.fired.is_set():
        raise NotExercised(f"the model was never asked about {turn.entry.label}")
    return turn
