"""Claims about the id under which a backend knows a session. The backend's own records are the truth."""

from sessionspec.checks.conversation import watch
from sessionspec.driver import views
from sessionspec.driver.operations import Pending
from sessionspec.driver.session import Session
from sessionspec.driver.world import World
from sessionspec.errors import Doubled, Leaked, Lost, Misreported, Unsupported
from sessionspec.ledger.operations import Operation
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
    return list({homes[turn.marker]: None for turn in session.turns if turn.bound and turn.marker in homes})


def _await_record(world: World, session: Session) -> str | None:
    """The one backend id that the session must report. None if it has had no turn that must have made one."""
    due = [turn.marker for turn in session.acknowledged if turn.bound]
    if due and not world.waits.until(lambda: session.backend or _records(world, session), slow=True):
        raise Lost(f"the adapter declares a backend, but none has a record of any turn of {session.name}")
    if not world.can("witness"):
        world.waits.until(lambda: all(marker in world.instance.script.homes for marker in due[-2:]))
    records = list(dict.fromkeys([*filter(None, [session.backend]), *_records(world, session)]))
    if len(records) > 1:
        raise Doubled(f"{session.name} is split across {len(records)} backend conversations", records[:1], records)
    return records[0] if records else None


def _reported(world: World, session: Session) -> Json:
    return views.shown(world, session, "backend") or {"every view": None}


def excuse_unreported_bindings(world: World) -> None:
    """After a process has ended: a binding that no view had reported yet was still in flight, and may be lost."""
    for session in (session for session in world.sessions.values() if session.backend is None):
        world.observe("unbind", session)


def await_binding(world: World, session: Session) -> None:
    """Lets a late id arrive, without judging it."""
    if not (world.can("backend") and world.can("info|get|list")) or session.backend:
        return
    if any(turn.bound for turn in session.acknowledged):
        world.waits.until(lambda: _records(world, session), slow=True)
    records = _records(world, session)
    if records and world.waits.until(lambda: records[0] in _reported(world, session).values()):
        world.observe("bind", session, id=records[0])


@claim('every view reports the backend id of "{session}"', BOUND)
def reports_backend(world: World, session: Session) -> None:
    """Exactly the conversation that has its turns and is no other session's. Before there is one, nothing made up."""
    watch(world, session, _after_next_turn)
    record = _await_record(world, session)
    if record is None:
        _require_nothing_made_up(world, session)
        return

    def all_report_it() -> None:
        reported = _reported(world, session)
        for view in (view for view, backend in reported.items() if backend != record):
            complaint = f"the backend knows {session.name} as {record}, but {view} reports {reported[view] or 'null'}"
            raise Misreported(complaint, [record], [f"{view}: {backend}" for view, backend in reported.items()])

    world.eventually(all_report_it)
    world.observe("bind", session, id=record)
    _require_unshared(world, session, record)


def _after_next_turn(world: World, session: Session) -> None:
    latest, homes = session.turns[-1], world.instance.script.homes
    if not (world.can("witness") or world.waits.until(lambda: latest.marker in homes, slow=True)):
        raise Lost(f"{latest.label} was acknowledged, but reached no backend conversation")
    reports_backend(world, session)


def _require_nothing_made_up(world: World, session: Session) -> None:
    for view, backend in _reported(world, session).items():
        if backend is None:
            continue
        if backend not in (_records(world, session) if world.can("witness") else world.instance.script.minted):
            raise Misreported(
                f"{view} reports the backend id {backend} for {session.name}, which the backend never made"
            )
        _require_unshared(world, session, backend)


def _require_unshared(world: World, session: Session, backend: str) -> None:
    homes = world.instance.script.homes
    if any(homes.get(turn.marker) == backend for turn in session.forgotten):
        raise Leaked(f"{session.name} is still bound to {backend}, from before the reset")
    for other in (other for other in world.sessions.values() if other is not session):
        own = (turn for turn in other.turns + other.forgotten if turn.bound and turn.marker not in session.markers)
        if other.backend == backend or any(homes.get(turn.marker) == backend for turn in own):
            raise Leaked(f"{session.name} and {other.name} share the backend conversation {backend}")


@check('"{session}" is bound when the trait declares', f"{BOUND} binding")
def bound_as_declared(world: World, session: Session) -> None:
    """An eager binding is there when create answers."""
    if world.traits.binding == "eager" and None in _reported(world, session).values():
        raise Misreported(f"the binding is declared eager, but {session.name} was created without a backend id")
    _require_nothing_made_up(world, session)


@action('releasing "{session}" reports its backend id', "backend release")
def release_reports(world: World, session: Session) -> None:
    """Nothing lists or fetches the session before."""
    record = _await_record(world, session)
    world.settle()
    (releasing := Pending(world, Operation("release", session.name), world.handle(session))).finish()
    reported = releasing.result.get("backend")
    del session.handles[world.client]
    if record and reported != record:
        complaint = f"the backend knows {session.name} as {record}, but release reports {reported or 'null'}"
        raise Misreported(complaint, [record], [str(reported)])
    world.observe("bind", session, id=record)


@claim('the backend id of "{session}" has not become its id', BOUND)
def backend_not_adopted(world: World, session: Session) -> None:
    """Unless it never had another."""
    record = _await_record(world, session)
    ids = {"the last operation": session.id} | views.shown(world, session, "id")
    first = [*session.ids, None][0]
    for view in (view for view, id in ids.items() if record and id == record != first):
        raise Misreported(f"{session.name} was {first}, but {view} gives the backend's id {record} as its own")


@check("the backend has no conversation that no session uses", "backend", Reach.STORE)
def no_stray_conversations(world: World) -> None:
    require_scripted_backend(world)
    script = world.instance.script
    used = {_await_record(world, session) for session in world.sessions.values()}

    def none_left() -> None:
        world.settle()
        if strays := [id for id in list(script.conversations) if id not in used]:
            raise Leaked(f"the backend was asked for {strays[0]}, which got no turn and was not deleted", [], strays)

    world.eventually(none_left)
