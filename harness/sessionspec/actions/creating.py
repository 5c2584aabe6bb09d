"""Making and naming sessions: new ones, ones that collide, forks and imports."""

import contextlib
import unicodedata
from typing import Literal

from sessionspec.driver import views
from sessionspec.driver.ledger import Session
from sessionspec.driver.turn import Turn, take_turn
from sessionspec.driver.world import SECOND_HANDLE, SECOND_PROCESS, World
from sessionspec.errors import CallFailed, NotExercised, Refused, SetupError, Unsupported, Violation
from sessionspec.model.markers import Kind, mint
from sessionspec.protocol.connection import Call
from sessionspec.protocol.schema import Json
from sessionspec.vocabulary import Reach, action

Difference = Literal[
    "in case", "in padding", "in a slash", "in a colon", "in an escape", "in a wildcard", "in Unicode form", "in length"
]
# The second of each pair is what a careless file name, pattern or normalisation would take for the first.
TWINS = {
    "in case": ("name", "NAME"),
    "in padding": ("name", "name "),
    "in a slash": ("a_b", "a/b"),
    "in a colon": ("a_b", "a:b"),
    "in an escape": ("a:b", "a%3Ab"),
    "in a wildcard": ("axb", "a_b"),
    "in Unicode form": ("caf\u00e9", unicodedata.normalize("NFD", "caf\u00e9")),
    "in length": ("name1", "name"),
}


def begin_create(world: World, session: Session, **params: str | None) -> Call:
    if world.can("keys") and session.key is None:
        session.key = world.unique("key")
    fields = {name: getattr(session, name) for name in ("key", "title", "actor", "scope")}
    return world.begin("create", **{name: value for name, value in fields.items() if value is not None}, **params)


def finish_create(world: World, session: Session, call: Call) -> Session:
    world.adopt(session, call)
    require_own_id(world, session, call.result()["id"])
    return world.add(session)


def create(world: World, session: Session, **params: str | None) -> Session:
    return finish_create(world, session, begin_create(world, session, **params))


def require_own_id(world: World, session: Session, id: str | None) -> None:
    if id == "":
        raise Violation(f"{session.name} was given an empty id")
    for other in world.sessions.values():
        if id is not None and id in (other.id, *other.predecessors) and not other.deleted and other is not session:
            raise Violation(f"{session.name} was given the id {id}, which belongs to {other.name}")
    world.identify(session, id)


def create_or_refuse(world: World, session: Session, **params: str | None) -> None:
    try:
        create(world, session, **params)
    except Refused:
        world.add(Session(session.name, refused=True))


@action('a session "{name}"')
def new_session(world: World, name: str) -> None:
    create(world, Session(name))


@action('a session "{name}" with {count} turn(s)')
def new_session_with_turns(world: World, name: str, count: int) -> None:
    session = create(world, Session(name))
    for _ in range(count):
        take_turn(world, session)


@action('a session "{name}" made by a second process', "shared", Reach.PROCESSES)
def new_session_elsewhere(world: World, name: str) -> None:
    """It takes its first turn there too."""
    with world.acting_in(SECOND_PROCESS):
        new_session_with_turns(world, name, 1)


@action('a session "{name}" with a title and an actor', "metadata")
def new_session_with_metadata(world: World, name: str) -> None:
    create(world, Session(name, title=f"Plans {mint(Kind.TITLE)}", actor="planner"))


@action('"{session}" is renamed', "rename")
def rename(world: World, session: Session) -> None:
    handle, title = world.handle(session, current=True), f"Caf\u00e9 plans {mint(Kind.TITLE)}"
    world.call("rename", handle=handle, title=title)
    session.title = title
    session.written(handle)


@action('a session "{name}" with an unheard-of actor, unless that is refused', "metadata")
def new_session_with_odd_actor(world: World, name: str) -> None:
    create_or_refuse(world, Session(name, actor="Nobody/Known 7"))


@action('a session "{name}" with {kind} id', "ids")
def new_session_with_id(world: World, name: str, kind: Literal["a chosen", "a null", "an empty"]) -> None:
    id = {"a chosen": world.unique("id"), "a null": None, "an empty": ""}[kind]
    session = create(world, Session(name), id=id)
    if id and session.id not in (id, None):
        raise Violation(f"the adapter declares 'ids', but asked for {id}, create answered {session.id}")


@action('a session "{name}" in the scope "{scope}"', "scopes")
def new_session_in_scope(world: World, name: str, scope: str) -> None:
    create(world, Session(name, scope=scope))


@action("{count} sessions", reach=Reach.STORE)
def many_sessions(world: World, count: int) -> None:
    """Each takes a turn, unless it is listed without one."""
    for number in range(count):
        new_session_with_turns(world, f"S{number + 1}", 0 if world.traits.listed == "create" else 1)


@action('a session is created with {what} of "{session}"')
def create_again(world: World, what: Literal["the id", "a padded twin of the id", "the key"], session: Session) -> None:
    """It may be refused, or give a second handle on the session. A twin may also be a session of its own."""
    world.need("keys" if what == "the key" else "ids")
    id = {"the id": session.id, "a padded twin of the id": f" {session.id} "}.get(what)
    again = Session("the duplicate", key=session.key if what == "the key" else None)
    with contextlib.suppress(CallFailed):
        call = begin_create(world, again, **({"id": id} if id else {}))
        answered = call.result()["id"]
        if answered is not None and answered == session.id:
            with world.acting_in(SECOND_HANDLE):
                world.adopt(session, call)
        if answered not in (session.id, None) and what != "a padded twin of the id":
            raise Violation(f"a create with {what} of {session.name} ({session.id}) made a second session, {answered}")
        world.instance.known_ids.update([answered] if answered else [])
    session.written()


@action('a session "{name}" reuses the {field} of "{session}", unless that is refused')
def reuse(world: World, name: str, field: Literal["id", "key"], session: Session) -> None:
    world.need(f"{field}s")
    session.touched_since_delete = True
    if field == "id":
        create_or_refuse(world, Session(name), id=session.id)
    else:
        create_or_refuse(world, Session(name, key=session.key))


@action('sessions "{first}" and "{second}" with a turn each, whose {fields} differ only {how}')
def twins(world: World, first: str, second: str, fields: Literal["ids", "keys"], how: Difference) -> None:
    """Either may be refused, at its creation or at its first turn."""
    world.need(fields)
    stem = world.unique("twin")
    for name, ending in zip((first, second), TWINS[how], strict=True):
        session = Session(name, key=f"{stem}-{ending}" if fields == "keys" else None)
        call = begin_create(world, session, **({"id": f"{stem}-{ending}"} if fields == "ids" else {}))
        world.add(Session(name, refused=True))
        with contextlib.suppress(CallFailed):
            # To answer with the other's id is to say openly that it is taken.
            if fields == "keys" or call.result()["id"] not in world.instance.known_ids:
                finish_create(world, session, call)
                session.refused = not Turn(world, session).begin().finish(may_fail=True)
    if world.sessions[first].refused:
        raise NotExercised(f"the first of the two {fields} was refused")


@action('"{session}" is forked as "{name}"', "fork")
def fork(world: World, session: Session, name: str) -> None:
    copy = session.copy(name)
    finish_create(world, copy, world.begin("fork", handle=world.handle(session, current=True)))
    copy.parent = next((info["parent"] for info in views.stored_infos(world, copy).values() if "parent" in info), None)


@action('the export of "{session}" is imported as "{name}"', "import")
def import_export(world: World, session: Session, name: str) -> None:
    """While the original exists, this may be refused or answer with the original."""
    if session.exported is None:
        raise SetupError(f'no earlier step exported "{session.name}"')
    copy = session.exported.copy(name)
    params: Json = {"data": next(data for form, data in reversed(session.exports) if form == world.traits.formats[0])}
    try:
        id = world.call("import", **params, **({"scope": copy.scope} if copy.scope else {}))["id"]
    except CallFailed as error:
        if isinstance(error, Refused) and session.forgotten:
            raise Unsupported("the id of a deleted session") from None
        if session.deleted:
            raise
        id = session.id
    if id == session.id and not session.deleted:
        session.written()
        world.add(Session(name, refused=True))
    else:
        require_own_id(world, copy, id)
        world.add(copy)
