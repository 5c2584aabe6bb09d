"""Claims about what `Info` says of a session: its id, key, title, actor, parent and time."""

import time

from sessionspec.checks.listing import listed_once
from sessionspec.driver import views
from sessionspec.driver.operations import Pending, ask
from sessionspec.driver.session import Session
from sessionspec.driver.turn import take_turn
from sessionspec.driver.world import World
from sessionspec.errors import Changed, Misreported, Unsupported
from sessionspec.ledger.operations import REFUSED, Operation
from sessionspec.protocol.schema import Json
from sessionspec.vocabulary import action, claim

DESCRIBED = "get|list|info"
YEAR = 365 * 86_400


def _lines(shown: Json) -> list[str]:
    return [f"{view}: {value}" for view, value in shown.items()]


def _require_all(shown: Json, allowed: list[str | None], what: str) -> None:
    for view in (view for view, value in shown.items() if value not in allowed):
        raise Misreported(f"{what}, but {view} shows {shown[view]}", [str(allowed[0])], _lines(shown))


@claim('every view gives "{session}" the same id', DESCRIBED)
def same_id(world: World, session: Session) -> None:
    """The id that was last reported for it: from `info`, from `get` by id and by key, and in the list."""
    if world.can("list"):
        listed_once(world, session)
    _require_all(views.shown(world, session, "id"), [session.id], f"{session.name} last reported id {session.id}")


@claim('"{session}" keeps its title, actor and lineage', DESCRIBED)
def keeps_metadata(world: World, session: Session) -> None:
    """Those that it was given, in every view that has the field."""
    if not (session.title or session.actor or session.parent):
        raise Unsupported("a parent in Info")
    infos = views.infos(world, session)
    for field in ("title", "actor", "parent"):
        wanted = getattr(session, field)
        shown = {view: info[field] for view, info in infos.items() if field in info}
        wrong = [view for view, value in shown.items() if not _is_kept(session, field, value)]
        if wanted is not None and (wrong or (not shown and world.exists(session))):
            found = f"{wrong[0]} shows {shown[wrong[0]]!r}" if wrong else "no view shows it"
            raise Changed(f"the {field} of {session.name} is {wanted!r}, but {found}", [wanted], _lines(shown))


def _is_kept(session: Session, field: str, shown: str | None) -> bool:
    """A successor may name its predecessor as its parent, and add to the title where titles must be unique."""
    if field == "parent":
        return shown in (session.parent, *session.former_ids)
    if field == "title" and session.former_ids:
        return (session.title or "") in (shown or "")
    return bool(shown == getattr(session, field))


@claim('"{session}" names its own parent', DESCRIBED)
def names_its_parent(world: World, session: Session) -> None:
    """Under any id that the parent has had. A successor may name its predecessor instead."""
    shown = {view: parent for view, parent in views.shown(world, session, "parent").items() if parent is not None}
    if not (shown and session.source):
        raise Unsupported("a parent in Info")
    source = world.ledger[session.source]
    _require_all(shown, [source.id, *source.ids, *session.former_ids], f"the parent of {session.name} is {source.id}")


@claim('every view describes "{session}" truly', DESCRIBED)
def described_truly(world: World, session: Session) -> None:
    """Its id, from `open` too; one key, which leads to it; and no parent where it has none."""
    infos = views.infos(world, session)
    for address in session.addresses if world.can("open") else ():
        opened = ask(world, "open", REFUSED, **address)
        infos |= {f"open by {next(iter(address))}": opened} if opened and opened["id"] else {}
    for view, info in infos.items():
        _require_true(world, session, view, info)


def _require_true(world: World, session: Session, view: str, info: Json) -> None:
    _require_all({view: info["id"]}, [session.id], f"the id of {session.name} is {session.id}")
    if session.source is None:
        _require_all({view: info.get("parent")}, [None, *session.former_ids], f"{session.name} has no parent")
    key = info.get("key", session.key)
    # A key may be shown in a canonical form, if that leads to the session too.
    if (
        session.key
        and key != session.key
        and not (key and world.can("get") and (ask(world, "get", key=key) or {}).get("id") == session.id)
    ):
        raise Misreported(f"the key of {session.name} is {session.key}, but {view} shows {key}")


@action('releasing "{session}" describes it truly', "release")
def release_describes(world: World, session: Session) -> None:
    (releasing := Pending(world, Operation("release", session.name))).finish()
    del session.handles[world.client]
    if releasing.result["id"] is not None:
        _require_true(world, session, "release", releasing.result)


@action('a turn of "{session}" moves its time on', DESCRIBED)
def turn_moves_the_time(world: World, session: Session) -> None:
    """In every view that has `updated`, which is in seconds since the epoch."""
    before = {view: moment for view, moment in views.shown(world, session, "updated").items() if moment is not None}
    if not before:
        raise Unsupported("a time in Info")
    time.sleep(world.traits.resolution)
    take_turn(world, session)
    for view, moment in (each for each in views.shown(world, session, "updated").items() if each[0] in before):
        if moment is None or moment <= before[view] or abs(moment - time.time()) > YEAR:
            raise Misreported(f"by {view}, a turn took the time of {session.name} from {before[view]} to {moment}")
