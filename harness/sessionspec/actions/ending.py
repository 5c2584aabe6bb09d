"""Release, reset and delete."""

from sessionspec.driver import views
from sessionspec.driver.operations import ERROR, ask, run
from sessionspec.driver.session import Session
from sessionspec.driver.world import SECOND_PROCESS, World
from sessionspec.errors import Failed, Refused, Unsupported
from sessionspec.ledger.operations import DONE, REFUSED, Ending
from sessionspec.vocabulary import Reach, action


@action('"{session}" is released', "release open")
def release(world: World, session: Session) -> None:
    run(world, "release", session)
    del session.handles[world.client]


@action('"{session}" is reset', "reset")
def reset(world: World, session: Session) -> None:
    run(world, "reset", session)


@action('"{session}" is deleted', "delete")
def delete(world: World, session: Session) -> None:
    """That may be refused while a fork names it as its parent, since the two may share their storage."""
    has_fork = any(each.parent in session.ids and not each.deleted for each in world.sessions.values())
    if world.traits.deletion == "unlisted" and world.can("release") and world.client in session.handles:
        release(world, session)  # such a delete promises nothing of a session that is open
    if not _delete(world, session, REFUSED if has_fork else DONE):
        raise Unsupported("deleting the parent of a fork")


@action('"{session}" is deleted by its key', "delete keys")
def delete_by_key(world: World, session: Session) -> None:
    _delete(world, session, DONE, key=session.key)


@action('"{session}" is deleted by a second process', "delete shared", Reach.PROCESSES)
def delete_elsewhere(world: World, session: Session) -> None:
    """That may be refused while the first has it open, since a session may be locked by whoever does."""
    with world.acting_as(SECOND_PROCESS):
        if not _delete(world, session, REFUSED if _is_open(session) else DONE):
            raise Unsupported("deleting a session that another process has open")


@action('"{session}" is deleted, unless it is gone already', "delete")
def delete_if_there(world: World, session: Session) -> None:
    run(world, "delete again", session, ERROR)


@action("an unknown id is deleted, which may fail", "delete")
def delete_unknown(world: World) -> None:
    ask(world, "delete", id=views.unknown_id(world))


def _delete(world: World, session: Session, may: Ending, **address: str | None) -> bool:
    """A delete that only unlists may turn down an open session with any error. ACP has no code for such a refusal."""
    may_turn_down = world.traits.deletion == "unlisted" and _is_open(session)
    try:
        return run(world, "delete", session, may, **address)
    except (Refused, Failed):
        if may_turn_down:
            raise Unsupported("deleting a session that is open") from None
        raise


def _is_open(session: Session) -> bool:
    return any(handle.process.alive for handle in session.handles.values())
