"""Judges a whole store: after a crash, a failed write or a change of release."""

import contextlib
from collections.abc import Collection, Iterator

from sessionspec.checks.conversation import (
    READABLE,
    history_holds_conversation,
    holds_conversation,
    next_turn,
    stays_compacted,
)
from sessionspec.checks.describing import DESCRIBED, keeps_metadata
from sessionspec.checks.listing import agree_on_existence, gone, listed_once
from sessionspec.driver.operations import ERROR, open_anyhow
from sessionspec.driver.session import Handle, Session
from sessionspec.driver.world import World
from sessionspec.errors import AdapterError, CallFailed, Unsupported
from sessionspec.model import texts
from sessionspec.vocabulary import check

REOPENS = f"durable open {READABLE}"


@contextlib.contextmanager
def blaming_the_store() -> Iterator[None]:
    """An adapter that has run on this store before, and now dies on it, has met a store that does not open."""
    try:
        yield
    except AdapterError as error:
        raise CallFailed(f"the store does not open: {error}") from None


@check("every session is whole and can be continued", REOPENS)
def all_whole(world: World) -> None:
    """It is listed once, has its conversation and its title, and takes a turn. One that was deleted is gone."""
    with blaming_the_store():
        require_whole(world, world.sessions)


def require_whole(world: World, continued: Collection[str], unlisted: Collection[str] = ()) -> None:
    """The `continued` sessions take a turn too. The list is not asked about the `unlisted`, whose id is in doubt."""
    for name, session in list(world.sessions.items()):
        if session.deleted:
            _require_gone(world, session)
        elif not session.refused:
            if name not in unlisted:
                _require_described(world, session)
            by_a_turn = name in continued or not world.can("history")
            (holds_conversation if by_a_turn else history_holds_conversation)(world, session)
            if by_a_turn and session.summary and world.can("model"):
                stays_compacted(world, session)
    next_turn(world)
    world.notes.watchers = {}


def _require_gone(world: World, session: Session) -> None:
    """Unless an import has its id now, it was left behind in another store, or no view of this target tells."""
    if not session.turns and not any(each.id in session.ids for each in world.ledger.values() if not each.deleted):
        with contextlib.suppress(Unsupported):
            gone(world, session)


def _require_described(world: World, session: Session) -> None:
    if world.can("list"):
        listed_once(world, session)
    agree_on_existence(world, session)
    if (session.title or session.actor or session.parent) and world.can(DESCRIBED):
        keeps_metadata(world, session)


def require_room_for_a_session(world: World, key: str | None) -> None:
    """A key that an action was cut off with must not stay stuck: it can be opened or created, and takes a turn."""
    handle = open_anyhow(world, ERROR, key=key) if key else None
    if handle is None:
        call = world.begin("create", **({"key": key or world.unique("key")} if world.can("keys") else {}))
        handle = Handle(call.connection, call.result()["handle"])
    world.call("turn", handle=handle, text=texts.prompt().text)
