"""OWNER: what a stranger tries with someone else's session. All other steps act for the default owner."""

from typing import Literal, NamedTuple

from sessionspec.client import Handle, Session, World, views
from sessionspec.client.operations import answer, ask, open_anyhow
from sessionspec.errors import Leaked, Lost, NotExercised, Unsupported
from sessionspec.ledger import DONE, ERROR, Part, label, markers
from sessionspec.model import texts
from sessionspec.protocol.paging import list_all
from sessionspec.vocabulary import Reach, action, check

Attempt = Literal["list", "fetch", "open", "export", "delete", "send to", "create the id of", "create the key of"]
NEEDS = {"fetch": "get", "send to": "send", "create the id of": "ids", "create the key of": "keys"}


def _listed(world: World, owner: str) -> list[str]:
    world.settle()
    return [row["id"] for row in list_all(world.begin, world.environment.deadlines.call, owner=owner)]


def _require_unlisted(world: World, id: str, what: str) -> None:
    if id in [row["id"] for row in world.listing()]:
        raise Leaked(f"another owner's {what} ({id}) is in the list of the default owner")


class Owner(NamedTuple):
    """Another owner, with one session of their own that has had one turn."""

    name: str
    handle: Handle
    id: str | None
    prompt: Part


def _new_owner(world: World) -> Owner:
    """Makes another owner with a working session, so that a target cannot pass by turning all other owners away."""
    owner, key = world.unique("owner"), {"key": world.unique("key")} if world.can("keys") else {}
    created = (call := world.begin("create", owner=owner, **key)).result()
    handle, prompt = Handle(call.connection, created["handle"]), texts.prompt()
    id = world.call("turn", handle=handle, text=prompt.text).get("id") or created["id"]
    for method in (method for method in ("get", "open") if id and world.can(method)):
        world.call(method, id=id, owner=owner)
    if id and world.can("list"):
        if id not in _listed(world, owner):
            raise Lost(f"another owner's own session ({id}) is not in that owner's list")
        _require_unlisted(world, id, "session")
    return Owner(owner, handle, id, prompt)


def _require_nothing_of(world: World, session: Session, text: str, where: str) -> None:
    if leaked := [marker for marker in markers.find(text).all if marker in session.markers]:
        raise Leaked(f"another owner got {label(world.ledger, leaked[0])} in {where}")


def _use(world: World, session: Session, handle: Handle | None) -> None:
    """Reads and talks through a stranger's handle, and requires that nothing of `session` shows there."""
    if handle is None:
        return
    history = ask(world, "history", handle=handle) if world.can("history") else None
    _require_nothing_of(world, session, str(history), "a history")
    prompt, since = texts.prompt(), world.log.now()
    ask(world, "turn", handle=handle, text=prompt.text)
    for request in (request for request in world.log.requests(since) if prompt.marker in request.markers):
        _require_nothing_of(world, session, " ".join(request.markers), "a request to the model")


@action('another owner tries to {attempt} "{session}"', "owners", Reach.PROCESSES)
def intrude(world: World, attempt: Attempt, session: Session) -> None:
    """The attempt may fail, or reach that owner's own session of the same id or key. It must reveal nothing."""
    world.need(NEEDS.get(attempt, attempt))
    owner, own, *_ = _new_owner(world)
    if attempt == "list" and not set(session.ids).isdisjoint(_listed(world, owner)):
        raise Leaked(f"{session.name} is in the list of another owner")
    for address in [*session.addresses, *({"id": id} for id in session.former_ids)]:
        if attempt == "fetch" and (info := ask(world, "get", ERROR, owner=owner, **address)):
            if world.traits.existence == "explicit" or (session.title and info.get("title") == session.title):
                raise Leaked(f"another owner fetched {session.name} by its {next(iter(address))}")
        elif attempt == "open":
            _use(world, session, open_anyhow(world, ERROR, owner=owner, **address))
        elif attempt == "export" and "id" in address:
            for form in world.traits.formats:
                export = ask(world, "export", ERROR, format=form, owner=owner, **address)
                _require_nothing_of(world, session, str(export), "an export")
        elif attempt == "delete":
            ask(world, "delete", ERROR, owner=owner, **address)
        elif attempt == "send to":
            ask(world, "send", ERROR, handle=own, to=address, text=texts.prompt().text)
            world.settle()
        elif attempt == f"create the {next(iter(address))} of":
            key = {"key": world.unique("key")} if world.can("keys") else {}
            ending, made = answer(call := world.begin("create", owner=owner, **key | address), ERROR)
            _use(world, session, Handle(call.connection, made["handle"]) if ending is DONE else None)
            if ending is DONE and world.can("delete"):
                ask(world, "delete", ERROR, owner=owner, **address)
    session.written()  # so that the claims open it again, as its owner
    views.stored_infos(world, session)


@check("a {offspring} of another owner's session is listed for nobody else", "owners list", Reach.PROCESSES)
def offspring_is_theirs(world: World, offspring: Literal["fork", "branch", "child"]) -> None:
    if (method := "spawn" if offspring == "child" else offspring) not in world.declared.capabilities:
        raise Unsupported(method)
    own, second = _new_owner(world).handle, texts.prompt().text
    world.call("turn", handle=own, text=second)
    key = {"key": world.unique("key")} if world.can("keys") else {}
    params = {"branch": {"before": second}, "spawn": {"text": texts.prompt().text, "mode": "persistent", **key}}
    made = (call := world.begin(method, handle=own, **params.get(method, {}))).result()
    if "handle" in made:  # it may be listed only from its first turn
        answered = world.call("turn", handle=Handle(call.connection, made["handle"]), text=texts.prompt().text)
        made["id"] = answered.get("id") or made["id"]
    if not made.get("id"):
        raise NotExercised(f"no operation reported the id of the {offspring}")
    _require_unlisted(world, made["id"], offspring)


@check("an owner with nearly the name of another gets nothing of theirs", "owners open history", Reach.PROCESSES)
def near_names_share_nothing(world: World) -> None:
    """Tries the owner's name cut short, with a wildcard, and with a separator added. Each may be turned away."""
    if not (owner := _new_owner(world)).id:
        raise NotExercised("no operation reported the id of the other owner's session")
    stem = owner.name[:-1]
    for near in (stem, f"{stem}_", f"{stem}%", f"{stem}*", f"{owner.name}/", f"{owner.name}:"):
        page = ask(world, "list", owner=near) if world.can("list") else None
        if page and owner.id in [row["id"] for row in page["sessions"]]:
            raise Leaked(f"a session of the owner {owner.name!r} is in the list of {near!r}")
        handle = open_anyhow(world, ERROR, id=owner.id, owner=near)
        if handle and owner.prompt.marker in str(ask(world, "history", handle=handle)):
            raise Leaked(f"the owner {near!r} read a session of {owner.name!r}")
