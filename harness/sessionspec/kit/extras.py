"""Examinations of every further capability, and of the shutdown."""

from sessionspec.actions import compacting, creating, damaging, ending, messaging, talking
from sessionspec.checks import backend
from sessionspec.driver import views
from sessionspec.driver.ledger import Session
from sessionspec.driver.turn import take_turn
from sessionspec.driver.world import SECOND_PROCESS, World
from sessionspec.errors import CallFailed, Violation
from sessionspec.kit.examination import ADDRESSED, Examinations, used

examines = Examinations()


def _require_found_again(world: World, session: Session) -> None:
    if world.can("open"):
        handle = world.open(session)
        if world.can("history"):
            shown = {marker for message in views.history_through(world, handle) for marker in message.found.direct}
            if session.entries[0].marker not in shown:
                raise Violation("the session opens, but its history no longer shows its turn")
    elif world.can("get"):
        views.stored_infos(world, session)
    elif world.can("list") and not views.rows_of(session, world.listing()):
        raise Violation("the session is no longer listed")


@examines("ids", advice="With 'ids', create takes an `id`. One that is null or empty asks for a new id.")
def _ids(world: World) -> None:
    for kind in ("a chosen", "a null", "an empty"):
        creating.new_session_with_id(world, f"the session with {kind} id", kind)


@examines("metadata")
def _metadata(world: World) -> None:
    creating.new_session_with_metadata(world, "the session")


@examines("scopes")
def _scopes(world: World) -> None:
    take_turn(world, creating.create(world, Session("the session", scope="x/data")))
    if world.can("list"):
        world.listing("x/data")


@examines("rename")
def _rename(world: World) -> None:
    creating.rename(world, used(world))


@examines("export", after=ADDRESSED, advice="It is called with a `handle`, or with an `id`, and each of `formats`.")
def _export(world: World) -> None:
    session = used(world)
    for form in world.traits.formats:
        for source in ({"handle": world.handle(session)}, {"id": session.id}):
            data = world.call("export", format=form, **source)["data"]
            if form in world.traits.text_formats and session.entries[0].marker not in data:
                raise Violation(f"'{form}' is among the text_formats, but that export lacks the turn's text")


@examines("import", "import export", after=ADDRESSED, advice="It is given an export in the first of `formats`.")
def _import(world: World) -> None:
    session = used(world)
    data = world.call("export", id=session.id, format=world.traits.formats[0])["data"]
    try:
        world.call("import", data=data)
    except CallFailed:
        # While the original exists, an import may be turned down.
        world.need("delete")
        ending.delete(world, session)
        world.call("import", data=data)


@examines("fork")
def _fork(world: World) -> None:
    creating.fork(world, used(world), "the fork")


@examines(
    "compact", advice="A compaction asks the scripted model for a summary: as the model 'summary', or without tools."
)
def _compact(world: World) -> None:
    compacting.compact_without_stalling(world, used(world, turns=5), "on request")


@examines("reset")
def _reset(world: World) -> None:
    ending.reset(world, used(world))


@examines("release")
def _release(world: World) -> None:
    world.call("release", handle=world.handle(used(world)))


@examines("delete", after=ADDRESSED)
def _delete(world: World) -> None:
    ending.delete(world, used(world))
    if world.can("keys"):
        ending.delete_by_key(world, used(world, "another session"))


@examines(
    "tools", "tools model", advice="The trait `tool` names a tool that turns offer, with arguments that it takes."
)
def _tools(world: World) -> None:
    talking.turn_with_tool(world, used(world))


@examines("witness")
def _witness(world: World) -> None:
    world.call("witness", handle=world.handle(used(world)))


@examines("backend", "backend info|get|list", advice="An Info reports the backend's own id as `backend`.")
def _backend(world: World) -> None:
    backend.reports_backend(world, used(world))


@examines("send", messaging.SENDS, after=ADDRESSED)
def _send(world: World) -> None:
    messaging.send(world, used(world, "the sender"), used(world, "the recipient"))


@examines("delivery", "delivery send", after=ADDRESSED)
def _delivery(world: World) -> None:
    _send(world)
    if not (world.sending and world.sending.delivery):
        raise Violation("'delivery' is declared, but send answered with no `delivery` to ask about")
    world.call("delivery", delivery=world.sending.delivery)


@examines("spawn")
def _spawn(world: World) -> None:
    messaging.spawn(world, used(world), "one-shot", "the child")


@examines("background")
def _background(world: World) -> None:
    messaging.background(world, used(world))


@examines("scribble")
def _scribble(world: World) -> None:
    world.call("scribble", handle=world.handle(used(world)))


@examines("files", after=ADDRESSED)
def _files(world: World) -> None:
    session = used(world)
    world.settle()
    damaging.files_of(world, session)


@examines("shared", after=ADDRESSED, advice="A second process is given the same `store`. Keep all data under it.")
def _shared(world: World) -> None:
    session = used(world)
    with world.acting_in(SECOND_PROCESS):
        world.call("ping")
        _require_found_again(world, session)


@examines("durable", after=ADDRESSED, advice="A restart is given the same `store`. Keep all data under it.")
def _durable(world: World) -> None:
    session = used(world)
    world.instance.stop()
    world.call("ping")
    _require_found_again(world, session)


# These spoil the store, so they come last.


@examines("advance")
def _advance(world: World) -> None:
    world.call("advance", seconds=1)


@examines("salvage", after=ADDRESSED)
def _salvage(world: World) -> None:
    world.call("salvage", id=used(world).id)


@examines("damage", after=ADDRESSED)
def _damage(world: World) -> None:
    world.call("damage", id=used(world).id, part="tail")


@examines("shutdown", "", after="", advice="At the end of its input, an adapter ends with all that it started.")
def _shutdown(world: World) -> None:
    world.instance.process()
    if left := world.instance.stop():
        raise Violation(f"the adapter exited and left processes running: {', '.join(left)}")
