"""Claims about which sessions exist."""

import collections
from typing import Literal

from sessionspec.checks.conversation import READABLE, holds_conversation
from sessionspec.driver import views
from sessionspec.driver.operations import ERROR, answer, open_anyhow
from sessionspec.driver.session import Session
from sessionspec.driver.world import SECOND_PROCESS, World
from sessionspec.errors import Doubled, Leaked, Lost, Misreported, NotFound, Refused, Stray, Unsupported
from sessionspec.ledger.comparison import View
from sessionspec.ledger.operations import DONE, REFUSED
from sessionspec.ledger.records import Record
from sessionspec.protocol.schema import Json
from sessionspec.vocabulary import check, claim


def _ids(rows: list[Json]) -> list[str]:
    return [str(row["id"]) for row in rows[:20]] + (["..."] if len(rows) > 20 else [])


@claim('"{session}" is listed once', "list")
def listed_once(world: World, session: Session) -> None:
    """Under the id that was last reported for it, from the moment that the trait `listed` says."""
    listing = world.listing(session.scope)
    rows, expected = views.rows_of(session, listing), [str(session.id)]
    if len(rows) > 1:
        raise Doubled(f"{session.name} is listed {len(rows)} times: {', '.join(_ids(rows))}", expected, _ids(rows))
    if rows and rows[0]["id"] != session.id:
        complaint = f"{session.name} last reported id {session.id}, but list shows {rows[0]['id']}"
        raise Misreported(complaint, expected, _ids(rows))
    if not rows and world.exists(session) and session.id is not None:
        raise Lost(f"{session.name} ({session.id}) is not listed", expected, _ids(listing))
    if not rows and session.acknowledged:
        raise Lost(f"{session.name} has had a turn, but no operation has reported an id for it")


@claim("the list holds nothing else", "list")
def no_strays(world: World) -> None:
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
        raise (Lost if missing else Doubled)(complaint, [f"{len(due)} sessions, once each"], observed)


@claim('"{session}" is listed in its scope alone', "list scopes")
def listed_in_scope(world: World, session: Session) -> None:
    listed_once(world, session)
    # Where no scope is given, a list may span them all.
    for scope in {other.scope for other in world.sessions.values()} - {session.scope, None}:
        if views.rows_of(session, world.listing(scope)):
            raise Leaked(f"{session.name} was made in the scope {session.scope}, but is listed in {scope}")


def _finds(world: World, method: Literal["get", "open"], address: Json, *, if_refused: bool = False) -> bool:
    """A refusal says nothing of existence, so it counts as whatever the check in hand would like to hear."""
    try:
        world.call(method, **address)
    except (NotFound, Refused) as error:
        return if_refused and isinstance(error, Refused)
    return True


@claim('the operations agree on whether "{session}" exists', "list|get|open")
def agree_on_existence(world: World, session: Session) -> None:
    """What is listed can be fetched and opened, and what can be fetched can be opened."""
    if session.id is None:
        return
    listed = world.can("list") and bool(views.rows_of(session, world.listing(session.scope)))
    known, address = listed or world.exists(session), {"id": session.id}
    found = {way: _finds(world, way, address, if_refused=known) for way in ("get", "open") if world.can(way)}
    for method in (method for method, success in found.items() if not success and (known or found.get("get"))):
        state = "is listed" if listed else "can be fetched" if found.get("get") else "was stored"
        raise Lost(f"{session.name} {state}, but {method} does not find it")


@check('the id of "{session}" can be either opened or created', "ids open")
def open_or_create(world: World, session: Session) -> None:
    if session.id is not None and not _finds(world, "open", {"id": session.id}):
        key = {"key": world.unique("key")} if world.can("keys") else {}
        if error := answer(world.begin("create", id=session.id, **key), ERROR)[1].get("error"):
            raise Lost(f"open does not find {session.name}, and yet {error}")


@check('"{session}" is listed from the moment that the trait declares', "list listed")
def listed_as_declared(world: World, session: Session) -> None:
    listed_once(world, session)
    if world.traits.listed == "first_turn" and not session.turns and views.rows_of(session, world.listing()):
        raise Misreported(f"sessions are declared to be listed from their first turn, but {session.name} has none")


@check("an unknown id is treated as the trait declares", "existence open|get")
def unknown_as_declared(world: World) -> None:
    """Where existence is explicit it is not found. Otherwise it opens, empty, and with get_or_create then exists."""
    address, existence = {"id": views.unknown_id(world)}, world.traits.existence
    if existence == "explicit":
        for method in ("get", "open"):
            if world.can(method) and _finds(world, method, address):
                raise Misreported(
                    f"existence is declared explicit, but {method} succeeds for an id that was never made"
                )
    elif world.can("open"):
        if (handle := open_anyhow(world, id=address["id"])) is None:
            raise Misreported(f"existence is declared {existence}, but an id that was never made does not open")
        messages = views.history_through(world, handle) if world.can("history") else []
        views.require(world.ledger, Record("an unknown id"), View("the history of an unknown id", messages))
        if existence == "get_or_create" and world.can("get") and not _finds(world, "get", address):
            raise Misreported("existence is declared get_or_create, but an id that was opened cannot be fetched")


@claim('"{session}" is gone', "list|get|open")
def gone(world: World, session: Session) -> None:
    """Under every id that it has had, and its key. Where any id opens, only its content must be."""
    if world.traits.deletion == "unlisted":
        _unlisted(world, session)
        return
    explicit = world.traits.existence == "explicit"
    if not (explicit or world.can("list") or (world.can("open") and world.can("history"))):
        raise Unsupported("list|history")
    world.settle()
    if world.can("list") and (explicit or not session.touched_since_delete):
        _require_no_row(world, session)
    for address in [*session.addresses, *({"id": id} for id in session.former_ids)]:
        ((name, value),) = address.items()
        # A key is a route, which a later turn or open may lead to a new session.
        must_be_unknown = explicit and (name == "id" or not session.touched_since_delete)
        if world.can("get") and must_be_unknown and _finds(world, "get", address):
            raise Leaked(f"{session.name} was deleted, but get finds it by the {name} {value}")
        if world.can("open") and (handle := open_anyhow(world, REFUSED, **address)):
            world.observe("touch", session)
            ending, shown = (
                answer(world.begin("history", handle=handle), REFUSED) if world.can("history") else (DONE, {})
            )
            if ending is not DONE:
                continue
            view = View(f"the history under the {name} {value}", views.messages_in(shown))
            views.require(world.ledger, session.record, view)
            if explicit and name == "id":
                raise Leaked(f"{session.name} was deleted, but open finds it by the id {value}")


def _unlisted(world: World, session: Session) -> None:
    """What a process does about a session that it has open is its own affair."""
    is_open = any(handle.process is world.instance.process(world.client) for handle in session.handles.values())
    world.need("list", *["shared"] * is_open)
    world.settle()
    with world.acting_as(SECOND_PROCESS if is_open else world.client):
        _require_no_row(world, session)


def _require_no_row(world: World, session: Session) -> None:
    for row in views.rows_of(session, world.listing(session.scope)):
        raise Leaked(f"{session.name} was deleted, but list shows it as {row['id']}", [], [row["id"]])


@claim('"{session}" is gone, unless that was refused', "list|get|open")
def gone_unless_refused(world: World, session: Session) -> None:
    if session.deleted:
        gone(world, session)
    elif world.can(READABLE):
        holds_conversation(world, session)


@check('"{session}" has an id that no other session has had')
def own_id(world: World, session: Session) -> None:
    for other in (other for other in world.sessions.values() if other is not session and session.id in other.ids):
        raise Doubled(f"{session.name} was given the id {session.id}, which {other.name} has had")
