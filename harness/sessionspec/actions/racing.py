"""Races, made deterministic: one operation is held at a request while a rival gets its chance."""

from typing import Literal

from sessionspec.actions.holding import COMPACTING, Place, catch_up, held, passed_the_threshold
from sessionspec.driver import views
from sessionspec.driver.operations import ERROR, Pending, begin_create
from sessionspec.driver.session import Handle, Session
from sessionspec.driver.turn import PendingTurn
from sessionspec.driver.world import MAIN, SECOND_HANDLE, SECOND_PROCESS, World
from sessionspec.errors import Failed, NeverStored, Unsupported
from sessionspec.ledger.operations import REFUSED, Operation
from sessionspec.ledger.records import Record
from sessionspec.vocabulary import Reach, action

Rival = Literal[
    "takes a turn",
    "takes a turn on another handle",
    "takes a turn in another process",
    "is compacted",
    "is reset",
    "is deleted",
]
RIVALS = {
    "takes a turn": ("turn", MAIN),
    "takes a turn on another handle": ("turn", SECOND_HANDLE),
    "takes a turn in another process": ("turn", SECOND_PROCESS),
    "is compacted": ("compact", MAIN),
    "is reset": ("reset", MAIN),
    "is deleted": ("delete", MAIN),
}
TRIES_WITHOUT_A_GATE = 25


def _race(world: World, session: Session, rivals: list[Rival], busy: Session, place: Place | None) -> None:
    names, clients = zip(*(RIVALS[rival] for rival in rivals), strict=True)
    world.need(*(name for name in names if name != "turn"), *["shared"] * (SECOND_PROCESS in clients))
    ends = session is busy and names[-1] in ("reset", "delete")
    own, handles = _handle(world, busy, MAIN), [_handle(world, session, client) for client in clients]
    with held(world, busy, place, own, "overtaken turn" if ends else "turn") as first:
        racers = [first]
        for name, handle in zip(names, handles, strict=True):
            racers.append(_begin(world, name, session, handle))
            world.waits.overtakes(racers[-1].call)
        if place == "at the backend" and SECOND_PROCESS in clients and isinstance(last := racers[-1], PendingTurn):
            world.waits.until(lambda: last.turn.marker in world.instance.script.homes)  # its binding may be late
    if session is not busy:
        first.finish()
        for racer in racers[1:]:
            racer.finish(REFUSED)  # an implementation may do one thing at a time
    elif not sum(racer.finish(ERROR, alone=False) for racer in racers[: -1 if ends else None]) and not ends:
        raise Failed(f"all that overlapped failed: {'; '.join(str(racer.result.get('error')) for racer in racers)}")
    is_compacted = place in COMPACTING or (session is busy and passed_the_threshold(world, first))
    for each in dict.fromkeys([busy] * is_compacted + [session] * ("compact" in names)):
        catch_up(world, each, *(racer for racer in racers if racer.session is each))
    if ends:
        racers[-1].finish(REFUSED)
    world.settle()


def _handle(world: World, session: Session, client: str) -> Handle:
    with world.acting_as(client):
        return world.handle(session, current=world.can("open"))


def _begin(world: World, name: str, session: Session, handle: Handle) -> Pending:
    if name == "turn":
        return PendingTurn(world, session, handle)
    return Pending(world, Operation(name, session.name), None if name == "delete" else handle)


def _overlap(world: World, session: Session, rival: Rival, place: Place | None = None) -> None:
    """A plain store's turn cannot be held, so its race is tried several times."""
    place = place or ("at the reply" if world.can("model") else None)
    for _ in range(1 if place else TRIES_WITHOUT_A_GATE):
        _race(world, session, [rival], session, place)


def _while_binding(world: World) -> Place | None:
    """None where the first turn does not ask the scripted backend for a record."""
    return None if world.can("witness") or world.traits.binding == "eager" else "at the backend"


@action('"{session}" {rival} while "{busy}" is held {place}', reach=Reach.PROCESSES)
def race(world: World, session: Session, rival: Rival, busy: Session, place: Place) -> None:
    """The two sessions may be one. Then either operation may be refused, or wait for the other."""
    _race(world, session, [rival], busy, place)


@action('two turns of "{session}" overlap on one handle')
def overlap_on_one_handle(world: World, session: Session) -> None:
    _overlap(world, session, "takes a turn")


@action('two turns of "{session}" overlap on two handles', "open")
def overlap_on_two_handles(world: World, session: Session) -> None:
    _overlap(world, session, "takes a turn on another handle")


@action('two turns of "{session}" overlap in two processes', "open shared", Reach.PROCESSES)
def overlap_in_two_processes(world: World, session: Session) -> None:
    _overlap(world, session, "takes a turn in another process")


@action('two first turns of "{session}" overlap while the backend is slow', "backend")
def overlap_while_binding(world: World, session: Session) -> None:
    _overlap(world, session, "takes a turn", _while_binding(world))


@action(
    'two first turns of "{session}" overlap in two processes while the backend is slow',
    "backend open shared",
    Reach.PROCESSES,
)
def overlap_in_two_processes_while_binding(world: World, session: Session) -> None:
    try:
        _overlap(world, session, "takes a turn in another process", _while_binding(world))
    except NeverStored:
        raise Unsupported("a session that opens before its first turn") from None


@action('sessions "{first}" and "{second}" start together')
def start_together(world: World, first: str, second: str) -> None:
    """Both are created at once, and their first turns overlap."""
    for creating in [begin_create(world, Record(name)) for name in (first, second)]:
        creating.finish()
    place: Place | None = "at the reply" if world.can("model") else None
    _race(world, world.sessions[second], ["takes a turn"], world.sessions[first], place)


@action('"{session}" takes a turn during its compaction', "compact")
def turn_during_compaction(world: World, session: Session) -> None:
    """The turn may be refused, and the compaction may give way."""
    _race(world, session, ["takes a turn"], session, "in a compaction")


@action('"{session}" is compacted again and takes a turn during its compaction', "compact")
def compaction_during_compaction(world: World, session: Session) -> None:
    """Each of the three may be refused, or wait for the others."""
    _race(world, session, ["is compacted", "takes a turn"], session, "in a compaction")


@action('"{session}" is {ended} under a running turn', "model")
def end_under_turn(world: World, session: Session, ended: Literal["reset", "deleted"]) -> None:
    """That may be refused, which then changes nothing."""
    _race(world, session, ["is reset" if ended == "reset" else "is deleted"], session, "at the reply")


@action('"{session}" takes a turn while the backend is slow', "backend")
def turn_with_slow_backend(world: World, session: Session) -> None:
    """The backend makes its record only after the turn has been acknowledged, if the turn can be without it."""
    with held(world, session, place := _while_binding(world), world.handle(session)) as turn:
        if place and world.waits.overtakes(turn.call):
            views.infos(world, session)  # a null that is read now must not be kept
    turn.finish()
