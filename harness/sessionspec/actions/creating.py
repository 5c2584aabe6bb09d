"""Making and naming sessions: new ones, ones that collide, forks and imports."""

import unicodedata
import uuid
from typing import Literal

from sessionspec.driver import views
from sessionspec.driver.operations import ERROR, Pending, answer, begin_create, create, make
from sessionspec.driver.session import Handle, Session
from sessionspec.driver.turn import PendingTurn, take_turn
from sessionspec.driver.world import SECOND_HANDLE, SECOND_PROCESS, World
from sessionspec.errors import Doubled, Misreported, SetupError, Unsupported
from sessionspec.ledger.markers import Kind
from sessionspec.ledger.operations import DONE, REFUSED, Operation, Outcome
from sessionspec.ledger.records import Record
from sessionspec.model.texts import mint
from sessionspec.protocol.schema import Json
from sessionspec.vocabulary import Reach, action

Difference = Literal[
    "in case",
    "in padding",
    "in a slash",
    "in a colon",
    "in an escape",
    "in a wildcard",
    "in Unicode form",
    "in length",
    "after a dot",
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
    "after a dot": ("name.1", "name.2"),
}


@action('a session "{name}"')
@action('a session "{name}" with {count} turn(s)')
def new_session(world: World, name: str, count: int = 0) -> None:
    session = create(world, Record(name))
    for _ in range(count):
        take_turn(world, session)


@action('a session "{name}" made by a second process', "shared", Reach.PROCESSES)
def new_session_elsewhere(world: World, name: str) -> None:
    """It takes its first turn there too."""
    with world.acting_as(SECOND_PROCESS):
        new_session(world, name, 1)


@action('a session "{name}" with a title and an actor', "metadata")
def new_session_with_metadata(world: World, name: str) -> None:
    create(world, Record(name, title=f"Plans {mint(Kind.TITLE)}", actor="planner"))


@action('"{session}" is renamed', "rename")
def rename(world: World, session: Session) -> None:
    title = f"Caf\u00e9 plans {mint(Kind.TITLE)}"
    Pending(world, Operation("rename", session.name, title=title), title=title).finish()


@action('a session "{name}" with an unheard-of actor, unless that is refused', "metadata")
def new_session_with_odd_actor(world: World, name: str) -> None:
    create(world, Record(name, actor="Nobody/Known 7"), REFUSED)


@action('a session "{name}" with {kind} id', "ids")
def new_session_with_id(world: World, name: str, kind: Literal["a chosen", "a null", "an empty"]) -> None:
    """A chosen id is a UUID, since some stores take no other."""
    id = {"a chosen": str(uuid.uuid4()), "a null": None, "an empty": ""}[kind]
    session = create(world, Record(name), id=id)
    if id and session.id not in (id, None):
        raise Misreported(f"the adapter declares 'ids', but asked for {id}, create answered {session.id}")


@action('a session "{name}" in the scope "{scope}"', "scopes")
def new_session_in_scope(world: World, name: str, scope: str) -> None:
    create(world, Record(name, scope=scope))


@action("{count} sessions", reach=Reach.STORE)
def many_sessions(world: World, count: int) -> None:
    """Each takes a turn, unless it is listed without one."""
    for number in range(count):
        new_session(world, f"S{number + 1}", 0 if world.traits.listed == "create" else 1)


@action("a crowd of other sessions", reach=Reach.STORE)
def crowd(world: World) -> None:
    """40, or 12 on a slow target, with a turn each. Among so many, some ids begin or end like others."""
    for number in range(12 if world.driver.survey.is_slow else 40):
        new_session(world, f"bystander {number + 1}", 1)


@action('a session is created with {what} of "{session}"')
def create_again(world: World, what: Literal["the id", "a padded twin of the id", "the key"], session: Session) -> None:
    """It may be refused, or give a second handle on the session. A twin may also be a session of its own."""
    world.need("keys" if what == "the key" else "ids")
    id = {"the id": session.id, "a padded twin of the id": f" {session.id} "}.get(what)
    key = session.key if what == "the key" else world.unique("key") if world.can("keys") else None
    params: Json = {name: value for name, value in (("id", id), ("key", key)) if value}
    again = Pending(world, Operation("create again", session.name), **params)
    if not again.finish(ERROR) or (answered := again.result["id"]) is None:
        return
    if answered == session.id:
        session.handles[SECOND_HANDLE] = Handle(again.call.connection, again.result["handle"])
    elif what != "a padded twin of the id":
        raise Doubled(f"a create with {what} of {session.name} ({session.id}) made a second session, {answered}")
    world.instance.known_ids.add(answered)


@action('a session "{name}" reuses the {field} of "{session}", unless that is refused')
def reuse(world: World, name: str, field: Literal["id", "key"], session: Session) -> None:
    world.need(f"{field}s")
    world.observe("touch", session)
    if field == "id":
        create(world, Record(name), REFUSED, id=session.id)
    else:
        create(world, Record(name, key=session.key), REFUSED)


@action('sessions "{first}" and "{second}" with a turn each, whose {fields} differ only {how}')
def twins(world: World, first: str, second: str, fields: Literal["ids", "keys"], how: Difference) -> None:
    """Either may be refused, at its creation or at its first turn."""
    world.need(fields)
    stem = world.unique("twin")
    for name, ending, may in zip((first, second), TWINS[how], (REFUSED, ERROR), strict=True):
        draft = Record(name, key=f"{stem}-{ending}" if fields == "keys" else None)
        creating = begin_create(world, draft, **({"id": f"{stem}-{ending}"} if fields == "ids" else {}))
        # To answer with the other's id is to say openly that it is taken.
        is_taken = fields == "ids" and answer(creating.call, may)[1].get("id") in world.instance.known_ids
        if is_taken or not (creating.finish(may) and PendingTurn(world, creating.session).finish(may)):
            world.record(creating.operation, Outcome(REFUSED))
        if world.sessions[first].refused:
            raise Unsupported(f"{fields} of any form")


@action('"{session}" is forked as "{name}"', "fork")
def fork(world: World, session: Session, name: str) -> None:
    forking = make(world, "fork", views.copy_of(world, session, name), handle=world.handle(session, current=True))
    forking.finish()
    parents = (info["parent"] for info in views.stored_infos(world, forking.session).values() if "parent" in info)
    world.observe("descend", forking.session, id=next(parents, None))


@action('the export of "{session}" is imported as "{name}"', "import")
def import_export(world: World, session: Session, name: str) -> None:
    """While the original exists, this may be refused or answer with the original."""
    if session.exported is None:
        raise SetupError(f'no earlier step exported "{session.name}"')
    data = next(data for form, data in reversed(session.exports) if form == world.traits.formats[0])
    scope = {"scope": session.scope} if session.scope else {}
    importing = make(world, "import", session.exported.copy(name), data=data, **scope)
    # In a new store nothing stands in its way. In the old one, the id of the original may, even after a delete.
    ending, result = answer(importing.call, ERROR if not session.deleted else REFUSED if session.forgotten else DONE)
    if session.deleted and ending is REFUSED:
        raise Unsupported("the id of a deleted session")
    if session.deleted or result.get("id", session.id) != session.id:
        importing.finish()
    else:
        session.written()
        world.record(importing.operation, Outcome(REFUSED))
