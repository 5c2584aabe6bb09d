"""Judges a damaged session by lost content, not by changed bytes."""

from sessionspec.driver.session import Session
from sessionspec.driver.world import World
from sessionspec.errors import Lost, NotExercised
from sessionspec.ledger import markers
from sessionspec.ledger.records import label
from sessionspec.vocabulary import check


def stored_markers(world: World, session: Session) -> set[str]:
    if not world.can("files"):
        return set(markers.find(world.call("salvage", id=session.id)["data"]).direct)
    sandbox = world.instance.sandbox
    files = (path for folder in (sandbox.store, sandbox.home) for path in folder.rglob("*") if path.is_file())
    return {marker for path in files for marker in markers.find(path.read_text("latin-1")).direct}


@check('what survived the damage to "{session}" is still stored', "files|salvage")
def survivors_stay(world: World, session: Session) -> None:
    """Anywhere in the store: a backup counts."""
    if not world.notes.surviving:
        raise NotExercised("nothing legible survived the damage")
    left = stored_markers(world, session) & world.notes.surviving
    if left != world.notes.surviving:
        before, after = (
            [label(world.ledger, marker) for marker in sorted(each)] for each in (world.notes.surviving, left)
        )
        complaint = (
            f"reading the damaged {session.name} destroyed {len(before) - len(after)} of its {len(before)} texts"
        )
        raise Lost(complaint, before, after)
