"""Release, reset and delete."""

import contextlib

from sessionspec.driver import views
from sessionspec.driver.ledger import Handle, Session
from sessionspec.driver.world import SECOND_PROCESS, World
from sessionspec.errors import CallFailed
from sessionspec.protocol.connection import Call
from sessionspec.vocabulary import Reach, action


def finish_reset(world: World, session: Session, handle: Handle, call: Call) -> None:
    id = call.result().get("id") or views.locate(world, session, handle)
    session.written(handle)
    session.forget()
    session.unbind()
    # The old conversation may live on as a session of its own, and its title may go with it.
    session.title = session.actor = session.parent = None
    if id is None and world.can("info"):
        session.id = None  # as before the first turn
    world.identify(session, id)
    session.predecessors = []


def finish_delete(session: Session, call: Call) -> None:
    call.result()
    session.written()
    session.forget()
    session.deleted = True


@action('"{session}" is released', "release open")
def release(world: World, session: Session) -> None:
    handle = world.handle(session, current=True)
    world.call("release", handle=handle)
    del session.handles[world.client]
    session.written()


@action('"{session}" is reset', "reset")
def reset(world: World, session: Session) -> None:
    handle = world.handle(session, current=True)
    finish_reset(world, session, handle, world.begin("reset", handle=handle))


@action('"{session}" is deleted', "delete")
def delete(world: World, session: Session) -> None:
    finish_delete(session, world.begin("delete", **session.addresses[-1]))


@action('"{session}" is deleted by its key', "delete keys")
def delete_by_key(world: World, session: Session) -> None:
    finish_delete(session, world.begin("delete", key=session.key))


@action('"{session}" is deleted by a second process', "delete shared", Reach.PROCESSES)
def delete_elsewhere(world: World, session: Session) -> None:
    with world.acting_in(SECOND_PROCESS):
        delete(world, session)


@action('"{session}" is deleted, unless it is gone already', "delete")
def delete_if_there(world: World, session: Session) -> None:
    try:
        delete(world, session)
    except CallFailed:
        # Whatever the error says, the claims that follow judge whether it is gone.
        session.written()
        session.forget()
        session.deleted = True


@action("an unknown id is deleted, which may fail", "delete")
def delete_unknown(world: World) -> None:
    with contextlib.suppress(CallFailed):
        world.call("delete", id=unknown_id(world))


def unknown_id(world: World) -> str:
    """Shaped like a real one, since some implementations turn away an id of another form before they look."""
    real = next((session.id for session in world.sessions.values() if session.id), "")
    fresh = world.unique("unknown")
    return real[:-6] + fresh[-6:] if len(real) > 8 else fresh
