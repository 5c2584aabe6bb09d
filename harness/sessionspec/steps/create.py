"""CREATE: making sessions, and what they are given when they are made."""

import uuid
from typing import Literal

from sessionspec import subjects
from sessionspec.client import SECOND_HANDLE, Handle, Session, World, views
from sessionspec.client.operations import Pending, create
from sessionspec.client.turn import take_turn
from sessionspec.client.views import DESCRIBED
from sessionspec.environment import SECOND_PROCESS, Restart
from sessionspec.errors import Changed, Doubled, Misreported, Unsupported
from sessionspec.ledger import ERROR, REFUSED, Kind, Operation, Record
from sessionspec.model.texts import mint
from sessionspec.protocol.schema import Json
from sessionspec.vocabulary import Reach, action, check, claim


@action('a session "{name}"')
@action('a session "{name}" with {count} turn(s)')
def new_session(world: World, name: str, count: int = 0) -> None:
    session = create(world, Record(name))
    for _ in range(count):
        take_turn(world, session)


@action('a session "{name}" made by a second process', "shared", Reach.PROCESSES)
def new_session_elsewhere(world: World, name: str) -> None:
    """A second process creates the session, and takes its first turn."""
    with world.acting_as(SECOND_PROCESS):
        new_session(world, name, 1)


@action('a session "{name}" with a title and an actor', "metadata")
def new_session_with_metadata(world: World, name: str) -> None:
    create(world, Record(name, title=f"Plans {mint(Kind.TITLE)}", actor="planner"))


@action('a session "{name}" with an unheard-of actor, unless that is refused', "metadata")
def new_session_with_odd_actor(world: World, name: str) -> None:
    create(world, Record(name, actor="Nobody/Known 7"), REFUSED)


@action('a session "{name}" with {kind} id', "ids")
def new_session_with_id(world: World, name: str, kind: Literal["a chosen", "a null", "an empty"]) -> None:
    """The chosen id is a UUID, since some stores accept no other form."""
    id = {"a chosen": str(uuid.uuid4()), "a null": None, "an empty": ""}[kind]
    if not id:
        world.need_own("session_ids")
    session = create(world, Record(name), id=id)
    if id and session.id not in (id, None):
        raise Misreported(f"the adapter declares 'ids', but asked for {id}, create answered {session.id}")


@action('a session is created with {what} of "{session}"')
def create_again(world: World, what: Literal["the id", "a padded twin of the id", "the key"], session: Session) -> None:
    """The create may be refused, or open the existing session. An id with spaces around it may also be a new one."""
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
    world.environment.known_ids.add(answered)


@action("a second process starts", "shared", Reach.PROCESSES)
def start_second(world: World) -> None:
    world.environment.process(SECOND_PROCESS)


@action("the second process shuts down", "shared", Reach.PROCESSES)
def stop_second(world: World) -> None:
    world.strike(Restart((SECOND_PROCESS,)))


@check('"{session}" has an id that no other session has had')
def own_id(world: World, session: Session) -> None:
    world.need_own("session_ids")
    for other in world.sessions.values():
        if other is not session and session.id in other.ids:
            raise Doubled(f"{session.name} was given the id {session.id}, which {other.name} has had")


@claim('"{session}" keeps its title, actor and lineage', DESCRIBED)
def keeps_metadata(world: World, session: Session) -> None:
    """Each view that has a title, an actor or a parent shows the one that the session was given."""
    if not (session.title or session.actor or session.parent):
        raise Unsupported("a parent in Info")
    infos = views.infos(world, session)
    for field in ("title", "actor", "parent"):
        wanted = getattr(session, field)
        shown = {view: info[field] for view, info in infos.items() if field in info}
        wrong = [view for view, value in shown.items() if not _is_kept(session, field, value)]
        if wanted is not None and (wrong or (not shown and world.exists(session))):
            found = f"{wrong[0]} shows {shown[wrong[0]]!r}" if wrong else "no view shows it"
            complaint = f"the {field} of {session.name} is {wanted!r}, but {found}"
            raise Changed(complaint, [wanted], views.as_lines(shown)).about(subjects.FIELDS[field])


def _is_kept(session: Session, field: str, shown: str | None) -> bool:
    """Whether a view still shows a field. After a rotation, the parent may be the old id and the title longer."""
    if field == "parent":
        return shown in (session.parent, *session.former_ids)
    if field == "title" and session.former_ids:
        return (session.title or "") in (shown or "")
    return bool(shown == getattr(session, field))
