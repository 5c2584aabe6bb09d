"""Claims about the id under which a backend knows a session. The backend's own records are the truth."""

from sessionspec.checks.conversation import watch
from sessionspec.driver import views
from sessionspec.driver.ledger import Session
from sessionspec.driver.world import World
from sessionspec.errors import Unsupported, Violation
from sessionspec.model.script import Request
from sessionspec.protocol.schema import Json
from sessionspec.vocabulary import Reach, action, check, claim

BOUND = "backend info|get|list"


def require_scripted_backend(world: World) -> None:
    if world.can("witness"):
        raise Unsupported("the scripted backend")


def _records(world: World, session: Session) -> list[str]:
    """The backend conversations that have received this session's turns."""
    if world.can("witness"):
        witnessed = world.call("witness", handle=world.handle(session))["backend"]
        return [witnessed] if witnessed else []
    homes = world.instance.script.homes
    return list({homes[entry.marker]: None for entry in session.entries if entry.traced and entry.marker in homes})


def _await_record(world: World, session: Session) -> str | None:
    """The one backend id that the session must report. None if it has had no turn that must have made one."""
    due = [entry.marker for entry in session.acknowledged if entry.traced]
    if due and not world.wait_for(lambda: session.backend or _records(world, session), world.instance.deadlines.call):
        raise Violation(f"the adapter declares a backend, but none has a record of any turn of {session.name}")
    if not world.can("witness"):
        world.wait_for(lambda: all(marker in world.instance.script.homes for marker in due[-2:]))
    records = list(dict.fromkeys([*filter(None, [session.backend]), *_records(world, session)]))
    if len(records) > 1:
        raise Violation(f"{session.name} is split across {len(records)} backend conversations", records[:1], records)
    return records[0] if records else None


def _reported(infos: dict[str, Json]) -> dict[str, str | None]:
    return {view: info["backend"] for view, info in infos.items() if "backend" in info} or {"every view": None}


def await_binding(world: World, session: Session) -> None:
    """Lets a late id arrive, without judging it."""
    if not (world.can("backend") and world.can("info|get|list")) or session.backend:
        return
    if any(entry.traced for entry in session.acknowledged):
        world.wait_for(lambda: _records(world, session), world.instance.deadlines.call)
    records = _records(world, session)
    if records and world.wait_for(lambda: records[0] in _reported(views.infos(world, session)).values()):
        session.backend = records[0]


@claim('every view reports the backend id of "{session}"', BOUND)
def reports_backend(world: World, session: Session) -> None:
    """Exactly the conversation that has its turns and is no other session's. Before there is one, nothing made up."""
    watch(world, session, _after_next_turn)
    record = _await_record(world, session)
    if record is None:
        _require_nothing_made_up(world, session)
        return

    def all_report_it() -> None:
        reported = _reported(views.infos(world, session))
        for view in (view for view, backend in reported.items() if backend != record):
            complaint = f"the backend knows {session.name} as {record}, but {view} reports {reported[view] or 'null'}"
            raise Violation(complaint, [record], [f"{view}: {backend}" for view, backend in reported.items()])

    world.eventually(all_report_it)
    session.backend = record
    _require_unshared(world, session, record)


def _after_next_turn(world: World, session: Session, _: Request | None) -> None:
    latest, homes = session.entries[-1], world.instance.script.homes
    if not (world.can("witness") or world.wait_for(lambda: latest.marker in homes, world.instance.deadlines.call)):
        raise Violation(f"{latest.label} was acknowledged, but reached no backend conversation")
    reports_backend(world, session)


def _require_nothing_made_up(world: World, session: Session) -> None:
    for view, backend in _reported(views.infos(world, session)).items():
        if backend is None:
            continue
        if backend not in (_records(world, session) if world.can("witness") else world.instance.script.minted):
            raise Violation(f"{view} reports the backend id {backend} for {session.name}, which the backend never made")
        _require_unshared(world, session, backend)


def _require_unshared(world: World, session: Session, backend: str) -> None:
    homes = world.instance.script.homes
    if any(homes.get(entry.marker) == backend for entry in session.forgotten):
        raise Violation(f"{session.name} is still bound to {backend}, from before the reset")
    for other in (other for other in world.sessions.values() if other is not session):
        own = (
            entry for entry in other.entries + other.forgotten if entry.traced and entry.marker not in session.markers
        )
        if other.backend == backend or any(homes.get(entry.marker) == backend for entry in own):
            raise Violation(f"{session.name} and {other.name} share the backend conversation {backend}")


@check('"{session}" is bound when the trait declares', f"{BOUND} binding")
def bound_as_declared(world: World, session: Session) -> None:
    """An eager binding is there when create answers."""
    if world.traits.binding == "eager" and None in _reported(views.infos(world, session)).values():
        raise Violation(f"the binding is declared eager, but {session.name} was created without a backend id")
    _require_nothing_made_up(world, session)


@action('releasing "{session}" reports its backend id', "backend release")
def release_reports(world: World, session: Session) -> None:
    """Nothing lists or fetches the session before."""
    record = _await_record(world, session)
    world.settle()
    reported = world.call("release", handle=world.handle(session)).get("backend")
    del session.handles[world.client]
    session.written()
    if record and reported != record:
        complaint = f"the backend knows {session.name} as {record}, but release reports {reported or 'null'}"
        raise Violation(complaint, [record], [str(reported)])
    session.backend = record


@claim('the backend id of "{session}" has not become its id', BOUND)
def backend_not_adopted(world: World, session: Session) -> None:
    """Unless it never had another."""
    record = _await_record(world, session)
    ids = {"the last operation": session.id} | {view: info["id"] for view, info in views.infos(world, session).items()}
    first = [*session.predecessors, session.id][0]
    for view in (view for view, id in ids.items() if record and id == record != first):
        raise Violation(f"{session.name} was {first}, but {view} gives the backend's id {record} as its own")


@check("the backend has no conversation that no session uses", "backend", Reach.STORE)
def no_stray_conversations(world: World) -> None:
    require_scripted_backend(world)
    script = world.instance.script
    used = {_await_record(world, session) for session in world.sessions.values()}

    def none_left() -> None:
        world.settle()
        if strays := [id for id in list(script.conversations) if id not in used]:
            raise Violation(f"the backend was asked for {strays[0]}, which got no turn and was not deleted", [], strays)

    world.eventually(none_left)
