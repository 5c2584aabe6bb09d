"""Claims that reading changed nothing, and about what an export holds."""

import json
from dataclasses import replace

from sessionspec.checks.conversation import READABLE, holds_conversation
from sessionspec.driver import views
from sessionspec.driver.session import Session, Snapshot
from sessionspec.driver.world import MAIN, SECOND_HANDLE, World
from sessionspec.errors import Changed, Lost, SetupError
from sessionspec.ledger import markers
from sessionspec.ledger.comparison import View, describe
from sessionspec.ledger.markers import Kind
from sessionspec.ledger.messages import Message
from sessionspec.ledger.records import label
from sessionspec.protocol.schema import Json
from sessionspec.vocabulary import check, claim


def store_version(world: World) -> int:
    """Grows with every write to any session."""
    return sum(1 + session.version for session in world.sessions.values())


def look(world: World, session: Session) -> Snapshot:
    """A session that is not open stays closed, so that what its first open does to the record can be seen."""
    live = session.handles.get(world.client)
    histories = _histories(world, session) if live and live.process.alive else {}
    return Snapshot(store_version(world), world.instance.process(), histories, *_record(world, session))


def _histories(world: World, session: Session) -> dict[str, list[Message]]:
    if not world.can("history"):
        return {}
    histories = {"its handle": views.history(world, session)}
    if world.can("open") and world.client == MAIN:
        with world.acting_as(SECOND_HANDLE):
            histories["a second handle"] = views.history_through(world, world.open(session))
    return histories


def _record(world: World, session: Session) -> tuple[dict[str, Json], list[str]]:
    names = {other.id: name for name, other in world.sessions.items()}
    listing = world.listing(session.scope) if world.can("list") else []
    return views.stored_infos(world, session), [names[row["id"]] for row in listing if row["id"] in names]


def _still_valid(world: World, session: Session) -> Snapshot | None:
    """None once a session has been written to again."""
    if session.snapshot is None:
        raise SetupError(f'no earlier step read "{session.name}"')
    return session.snapshot if session.snapshot.version == store_version(world) else None


@claim('the record of "{session}" is unchanged', "get|list")
def record_unchanged(world: World, session: Session) -> None:
    """What `get` and `list` say, and its place in the list. A title that the implementation derives may appear."""
    world.settle()
    if (snapshot := _still_valid(world, session)) is None:
        return
    infos, order = _record(world, session)
    for view, before in snapshot.infos.items():
        for field in ("id", "key", "actor", "updated", "backend", *(["title"] if session.title else [])):
            was, now = before.get(field), infos.get(view, {}).get(field)
            if was != now:
                raise Changed(f"{view} shows that '{field}' of {session.name} has changed", [str(was)], [str(now)])
    # Sessions with equal times may come in any order.
    if order != snapshot.order and _all_times_differ(world, session):
        raise Changed("the order of the list has changed", snapshot.order, order)


def _all_times_differ(world: World, session: Session) -> bool:
    ids = {other.id for other in world.sessions.values()}
    times = [row["updated"] for row in world.listing(session.scope) if row["id"] in ids and row.get("updated")]
    return len(set(times)) == len(times)


@claim('"{session}" is unchanged', READABLE)
def unchanged(world: World, session: Session) -> None:
    """Its record, its history through either handle, and what the model is sent."""
    record_unchanged(world, session)
    if snapshot := _still_valid(world, session):
        # Another process may word the same conversation differently.
        same_process = world.handle(session).process is snapshot.process
        for view, messages in _histories(world, session).items():
            if same_process and messages != snapshot.histories.get(view, messages):
                complaint = f"through {view}, the history of {session.name} has changed"
                raise Changed(complaint, *_differences(world, snapshot.histories[view], messages))
    holds_conversation(world, session)
    if snapshot and session.snapshot:
        # This look was a read too. What it did is not to be charged to the next.
        infos, order = _record(world, session)
        session.snapshot = replace(session.snapshot, infos=infos, order=order)


def _differences(world: World, before: list[Message], after: list[Message]) -> tuple[list[str], list[str]]:
    if describe(world.ledger, before) != describe(world.ledger, after):
        return describe(world.ledger, before), describe(world.ledger, after)
    was, now = next((was, now) for was, now in zip(before, after, strict=False) if was != now)
    return [was.text], [now.text]


def _conversation_in(data: str) -> list[str]:
    return [marker for marker in markers.find(data).direct if markers.kind_of(marker) in (Kind.USER, Kind.REPLY)]


@check('the exports of "{session}" hold the same conversation', "export text_formats")
def exports_agree(world: World, session: Session) -> None:
    """Any two in one format."""
    first: dict[str, list[str]] = {}
    for form, data in session.exports:
        if first.setdefault(form, held := _conversation_in(data)) != held and form in world.traits.text_formats:
            expected, observed = ([label(world.ledger, marker) for marker in each] for each in (first[form], held))
            raise Changed(f"two {form} exports of {session.name} differ", expected, observed)


@check('the exports of "{session}" are complete', "export text_formats")
def exports_complete(world: World, session: Session) -> None:
    """Every prompt and reply whole, and nothing of another session."""
    for form, data in session.exports:
        view = f"the {form} export of {session.name}"
        if form == "json":
            try:
                json.loads(data)
            except ValueError as error:
                raise Lost(f"{view} does not parse: {error}") from None
        if form in world.traits.text_formats:
            # It may be an export of the context, as long as the summary is in it.
            window = world.traits.window if world.traits.history == "context" else None
            assert session.exported
            views.require(
                world.ledger, session.exported, View(view, [Message("export", data)], window=window, is_export=True)
            )
