"""Reads, each of which first takes a snapshot of the session, so that a claim can say that nothing changed."""

import time

from sessionspec.checks.backend import await_binding
from sessionspec.checks.unchanged import look, store_version
from sessionspec.driver import views
from sessionspec.driver.operations import ERROR, ask, open_anyhow
from sessionspec.driver.session import Session
from sessionspec.driver.world import SECOND_HANDLE, World
from sessionspec.errors import Lost
from sessionspec.vocabulary import action


def take_snapshot(world: World, session: Session) -> None:
    if session.snapshot and session.snapshot.version == store_version(world) and session.snapshot.process.alive:
        return
    world.settle()
    await_binding(world, session)
    session.snapshot = look(world, session)
    time.sleep(world.traits.resolution)  # so that a write would show in `updated`


@action('"{session}" is exported in every format', "export")
def export(world: World, session: Session) -> None:
    """Twice: through its handle, and by its id."""
    take_snapshot(world, session)
    session.exports = [
        (form, world.call("export", format=form, **source)["data"])
        for form in world.traits.formats
        for source in ({"handle": world.handle(session, current=True)}, session.addresses[-1])
        if "key" not in source
    ]
    if session.acknowledged and not any(data for _, data in session.exports):
        raise Lost(f"every export of {session.name} is empty")
    session.exported = views.copy_of(world, session, session.name)


@action('"{session}" is listed, fetched, opened and read')
def read(world: World, session: Session) -> None:
    take_snapshot(world, session)
    views.infos(world, session)
    for address in session.addresses if world.can("open") else ():
        with world.acting_as(SECOND_HANDLE):
            world.open(session, address)
            views.history(world, session)
    time.sleep(world.traits.settle)  # a write that a read sets off may be a late one


@action('what reading "{session}" returned is scribbled on', "scribble")
def scribble(world: World, session: Session) -> None:
    take_snapshot(world, session)
    world.call("scribble", handle=world.handle(session, current=True))


@action("an unknown id is read in every way", "get|open|export")
def read_unknown(world: World) -> None:
    """Each read may fail."""
    read_despite_errors(world, views.unknown_id(world))


def read_despite_errors(world: World, id: str | None) -> None:
    for form in world.traits.formats if world.can("export") else ():
        ask(world, "export", id=id, format=form)
    if world.can("list"):
        ask(world, "list")
    if world.can("get"):
        ask(world, "get", id=id)
    if world.can("open") and (handle := open_anyhow(world, ERROR, id=id)) and world.can("history"):
        ask(world, "history", handle=handle)
    time.sleep(world.traits.settle)
