"""The views of a session that checks compare: its history, and what `info`, `get` and `list` say of it."""

import contextlib

from sessionspec.driver.ledger import Handle, Session
from sessionspec.driver.world import World
from sessionspec.errors import NotFound, Violation
from sessionspec.model.messages import Message
from sessionspec.protocol.schema import Json


def history_through(world: World, handle: Handle) -> list[Message]:
    return [Message.from_history(message) for message in world.call("history", handle=handle)["messages"]]


def history(world: World, session: Session) -> list[Message]:
    return history_through(world, world.handle(session, current=True))


def histories(world: World, session: Session) -> dict[str, list[Message]]:
    """Through the live handle if there is a current one, and else by every address that the session has."""
    live = session.handles.get(world.client)
    if (live and live.process.alive and session.is_current(live)) or len(session.addresses) < 2:
        return {f"the history of {session.name}": history(world, session)}
    return {
        f"the history of {session.name}, opened by its {name}": history_through(world, world.open(session, address))
        for address in session.addresses
        for name in address
    }


def rows_of(session: Session, listing: list[Json]) -> list[Json]:
    return [row for row in listing if row["id"] is not None and row["id"] in (session.id, *session.predecessors)]


def stored_infos(world: World, session: Session) -> dict[str, Json]:
    """What `get` and `list` say, where they know the session."""
    infos = {}
    for address in session.addresses if world.can("get") else ():
        try:
            infos[f"get by {next(iter(address))}"] = world.call("get", **address)
        except NotFound as error:
            if world.exists(session):
                raise Violation(f"{session.name} exists, but by its {next(iter(address))} {error}") from None
    for row in rows_of(session, world.listing(session.scope)) if world.can("list") else ():
        infos["list"] = row
    return infos


def infos(world: World, session: Session) -> dict[str, Json]:
    stored, live = stored_infos(world, session), session.handles.get(world.client)
    if world.can("info") and (world.exists(session) or (live and live.process.alive)):
        return {**stored, "info": world.call("info", handle=world.handle(session, current=True))}
    return stored


def locate(world: World, session: Session, handle: Handle | None) -> str | None:
    """The session's id, after an operation that may have changed it and did not report it."""
    found: list[str | None] = []
    with contextlib.suppress(NotFound):
        if world.can("info") and handle:
            found = [world.call("info", handle=handle)["id"]]
        elif world.can("get") and session.key:
            found = [world.call("get", key=session.key)["id"]]
        elif world.can("list") and session.id not in (listed := [row["id"] for row in world.listing(session.scope)]):
            found = [id for id in listed if id not in world.instance.known_ids]
    return found[0] if len(found) == 1 else None
