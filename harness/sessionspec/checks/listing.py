"""Claims about which sessions exist, under which id, and with which title."""

import collections
import contextlib
from typing import Literal

from sessionspec.actions.creating import begin_create
from sessionspec.actions.ending import unknown_id
from sessionspec.checks.conversation import READABLE, holds_conversation
from sessionspec.checks.transcript import Transcript
from sessionspec.driver import views
from sessionspec.driver.ledger import Session
from sessionspec.driver.world import World
from sessionspec.errors import CallFailed, NotFound, Refused, Stray, Unsupported, Violation
from sessionspec.protocol.schema import Json
from sessionspec.vocabulary import check, claim

DESCRIBED = "get|list|info"


def _ids(rows: list[Json]) -> list[str]:
    return [str(row["id"]) for row in rows[:20]] + (["..."] if len(rows) > 20 else [])


@claim('"{session}" is listed once', "list")
def listed_once(world: World, session: Session) -> None:
    """Under the id that was last reported for it, from the moment that the trait `listed` says."""
    listing = world.listing(session.scope)
    rows, expected = views.rows_of(session, listing), [str(session.id)]
    if len(rows) > 1:
        raise Violation(f"{session.name} is listed {len(rows)} times: {', '.join(_ids(rows))}", expected, _ids(rows))
    if rows and rows[0]["id"] != session.id:
        complaint = f"{session.name} last reported id {session.id}, but list shows {rows[0]['id']}"
        raise Violation(complaint, expected, _ids(rows))
    if not rows and world.exists(session) and session.id is not None:
        raise Violation(f"{session.name} ({session.id}) is not listed", expected, _ids(listing))
    if not rows and session.acknowledged:
        raise Violation(f"{session.name} has had a turn, but no operation has reported an id for it")


@claim("the list holds nothing else", "list")
def no_strays(world: World) -> None:
    world.settle()
    strays = [row for row in world.listing() if row["id"] and row["id"] not in world.instance.known_ids]
    nameless = [session for session in world.sessions.values() if session.id is None and not session.refused]
    if len(strays) > len(nameless):
        expected = [f"{session.id} ({name})" for name, session in world.sessions.items() if not session.deleted]
        complaint = f"list shows {', '.join(_ids(strays))}, which no operation reported"
        raise Stray(complaint, expected, expected + _ids(strays))


@claim("every session is listed once", "list")
def all_listed_once(world: World) -> None:
    """Across all pages."""
    times = collections.Counter(row["id"] for row in world.listing())
    due = [session for session in world.sessions.values() if world.exists(session) and session.scope is None]
    missing = [session.name for session in due if session.id is not None and not times[session.id]]
    repeated = [session.name for session in due if times[session.id] > 1]
    if missing or repeated:
        observed = [f"missing: {name}" for name in missing[:20]] + [f"repeated: {name}" for name in repeated[:20]]
        complaint = f"of {len(due)} sessions, list misses {len(missing)} and repeats {len(repeated)}"
        raise Violation(complaint, [f"{len(due)} sessions, once each"], observed)


@claim('"{session}" is listed in its scope alone', "list scopes")
def listed_in_scope(world: World, session: Session) -> None:
    listed_once(world, session)
    # Where no scope is given, a list may span them all.
    for scope in {other.scope for other in world.sessions.values()} - {session.scope, None}:
        if views.rows_of(session, world.listing(scope)):
            raise Violation(f"{session.name} was made in the scope {session.scope}, but is listed in {scope}")


@claim('every view gives "{session}" the same id', DESCRIBED)
def same_id(world: World, session: Session) -> None:
    """The id that was last reported for it: from `info`, from `get` by id and by key, and in the list."""
    if world.can("list"):
        listed_once(world, session)
    infos = views.infos(world, session)
    for view, info in infos.items():
        if info["id"] != session.id:
            complaint = f"{session.name} last reported id {session.id}, but {view} shows {info['id']}"
            raise Violation(complaint, [str(session.id)], [f"{view}: {info['id']}" for view, info in infos.items()])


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
            observed = [f"{view}: {value}" for view, value in shown.items()]
            raise Violation(f"the {field} of {session.name} is {wanted!r}, but {found}", [wanted], observed)


def _is_kept(session: Session, field: str, shown: str | None) -> bool:
    """A successor may name its predecessor as its parent, and add to the title where titles must be unique."""
    if field == "parent":
        return shown in (session.parent, *session.predecessors)
    if field == "title" and session.predecessors:
        return (session.title or "") in (shown or "")
    return bool(shown == getattr(session, field))


def _finds(world: World, method: Literal["get", "open"], address: Json, *, if_refused: bool = False) -> bool:
    """A refusal says nothing of existence, so it counts as whatever the check in hand would like to hear."""
    try:
        world.call(method, **address)
    except NotFound:
        return False
    except Refused:
        return if_refused
    return True


@claim('the operations agree on whether "{session}" exists', "list|get|open")
def agree_on_existence(world: World, session: Session) -> None:
    """What is listed can be fetched and opened, and what can be fetched can be opened."""
    if session.id is None:
        return
    listed = world.can("list") and bool(views.rows_of(session, world.listing(session.scope)))
    known, address = listed or world.exists(session), {"id": session.id}
    found = {way: _finds(world, way, address, if_refused=known) for way in ("get", "open") if world.can(way)}
    for method in (method for method, success in found.items() if not success):
        if known or found.get("get"):
            state = "is listed" if listed else "can be fetched" if found.get("get") else "was stored"
            raise Violation(f"{session.name} {state}, but {method} does not find it")


@check('the id of "{session}" can be either opened or created', "ids open")
def open_or_create(world: World, session: Session) -> None:
    if session.id is not None and not _finds(world, "open", {"id": session.id}):
        try:
            begin_create(world, Session("again"), id=session.id).result()
        except CallFailed as error:
            raise Violation(f"open does not find {session.name}, and yet {error}") from None


@check('"{session}" is listed from the moment that the trait declares', "list listed")
def listed_as_declared(world: World, session: Session) -> None:
    listed_once(world, session)
    if world.traits.listed == "first_turn" and not session.entries and views.rows_of(session, world.listing()):
        raise Violation(f"sessions are declared to be listed from their first turn, but {session.name} is without one")


@check("an unknown id is treated as the trait declares", "existence open|get")
def unknown_as_declared(world: World) -> None:
    """Where existence is explicit it is not found. Where it is implicit it opens, empty."""
    address = {"id": unknown_id(world)}
    if world.traits.existence == "explicit":
        for method in ("get", "open"):
            if world.can(method) and _finds(world, method, address):
                raise Violation(f"existence is declared explicit, but {method} succeeds for an id that was never made")
    elif world.can("open"):
        stranger = Session("an unknown id")
        handle = world.adopt(stranger, world.begin("open", **address))
        if world.can("history"):
            Transcript(world, stranger, "the history of an unknown id", views.history_through(world, handle)).compare()


@claim('"{session}" is gone', "list|get|open")
def gone(world: World, session: Session) -> None:
    """Under every id that it has had, and its key. Where existence is implicit, only its content must be."""
    explicit = world.traits.existence == "explicit"
    if not (explicit or world.can("list") or (world.can("open") and world.can("history"))):
        raise Unsupported("list|history")
    world.settle()
    if world.can("list") and (explicit or not session.touched_since_delete):
        for row in views.rows_of(session, world.listing(session.scope)):
            raise Violation(f"{session.name} was deleted, but list shows it as {row['id']}", [], [row["id"]])
    for address in [*session.addresses, *({"id": id} for id in session.predecessors)]:
        ((name, value),) = address.items()
        # A key is a route, which a later turn or open may lead to a new session.
        must_be_unknown = explicit and (name == "id" or not session.touched_since_delete)
        if world.can("get") and must_be_unknown and _finds(world, "get", address):
            raise Violation(f"{session.name} was deleted, but get finds it by the {name} {value}")
        if not world.can("open"):
            continue
        with contextlib.suppress(NotFound, Refused):
            handle = world.adopt(Session(session.name), world.begin("open", **address))
            session.touched_since_delete = True
            if world.can("history"):
                view = f"the history under the {name} {value}"
                Transcript(world, session, view, views.history_through(world, handle)).require_nothing_foreign()
            if explicit and name == "id":
                raise Violation(f"{session.name} was deleted, but open finds it by the id {value}")


@claim('"{session}" is gone, unless that was refused', "list|get|open")
def gone_unless_refused(world: World, session: Session) -> None:
    if session.deleted:
        gone(world, session)
    elif world.can(READABLE):
        holds_conversation(world, session)


@check('"{session}" has an id that no other session has had')
def own_id(world: World, session: Session) -> None:
    for other in world.sessions.values():
        if other is not session and session.id is not None and session.id in (other.id, *other.predecessors):
            raise Violation(f"{session.name} was given the id {session.id}, which {other.name} has had")
